#pragma once

#include <functional>
#include <memory>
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
    ~Client();
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;

    [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }

    /// Every partition of the source's topics, in the order of their bookmarks' names.
    std::vector<Extent> fetch_extents();
    /// Asks each partition's leader for its `high` anew.
    void fetch_ends(std::vector<Extent>& extents);
    /// Sends a request to the leader of each assigned partition, and hardly waits for the answers.
    void wake_leaders();
    /// Leaves the group, but does not wait long for brokers that are silent. `on_rebalance` is not called again.
    void close();
    /// Throws where the brokers have become unreachable or have refused the login.
    void watch();

    /// `subject` is what was being done, such as `read orders/3`.
    [[noreturn]] void fail_to(std::string_view subject, rd_kafka_resp_err_t error, std::string_view detail = {}) const;

private:
    using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

    struct Callbacks;

    Metadata metadata();
    [[nodiscard]] int longest_wait_ms() const;
    std::vector<Extent> partitions();
    void measure(std::vector<Extent>& extents, std::int64_t edge, std::uint64_t Extent::*member);
    void take_errors();

    const SourceSettings& config_;
    std::shared_ptr<Callbacks> callbacks_;
    /// It keeps the callbacks alive, and a call that was abandoned keeps both.
    std::shared_ptr<rd_kafka_t> handle_;
};

}  // namespace rh::kafka
