#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sources/kafka/offsets.hpp"
#include "sources/kafka/options.hpp"

namespace rh::kafka {

using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

inline PartitionList new_partition_list() {
    return PartitionList(rd_kafka_topic_partition_list_new(0));
}
void add_offset(const PartitionList& list, const Extent& extent, std::int64_t offset);

/// A connection to the cluster. One thread uses it at a time.
class Client {
public:
    /// Told, during a poll of the consumer, that the group assigns partitions or takes them all back.
    using OnRebalance = std::function<void(bool assigns, const rd_kafka_topic_partition_list_t&)>;

    /// Without `on_rebalance` it knows of no group, and can only look at the cluster.
    explicit Client(const SourceSettings& config, OnRebalance on_rebalance = {});
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;

    [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }

    /// Every partition of the source's topics, in the order of their bookmarks' names.
    std::vector<Extent> fetch_extents();
    /// Throws where the brokers have become unreachable or have refused the login.
    void watch();

    /// `subject` is what was being done, such as `read orders/3`.
    [[noreturn]] void fail_to(std::string_view subject, rd_kafka_resp_err_t error, std::string_view detail = {}) const;

private:
    using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

    Metadata metadata();
    std::vector<Extent> partitions();
    void measure(std::vector<Extent>& extents, std::int64_t edge, std::uint64_t Extent::*member);
    void take_errors();
    void note_error(rd_kafka_resp_err_t error, const char* reason);

    const SourceSettings& config_;
    Secrets secrets_;
    OnRebalance on_rebalance_;
    std::string last_trouble_;
    std::optional<rd_kafka_resp_err_t> refusal_;
    bool are_all_down_ = false;
    /// Last, because its threads log through the members above until it ends.
    Owned<rd_kafka_t, rd_kafka_destroy> handle_;
};

}  // namespace rh::kafka
