#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "sources/kafka/client.hpp"

namespace rh::kafka {

using Message = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;

/// A client that fetches messages. A rebalance stays open, with nothing fetched, until it is answered.
class Consumer {
public:
    struct Rebalance {
        bool assigns = false;  ///< Else it takes every partition back.
        std::set<std::string> parts;
    };

    explicit Consumer(const SourceSettings& config);
    ~Consumer();

    Client& client() { return client_; }

    void join_group();
    /// Gives up every partition at once.
    void leave_group();
    [[nodiscard]] const std::optional<Rebalance>& rebalance() const { return rebalance_; }
    /// Fetches from these offsets and nothing else. It also answers a rebalance that assigns.
    void assign(const PartitionList& offsets);
    /// Answers a rebalance that takes the partitions back.
    void release();

    /// A message, or the end of a partition; null when nothing has come.
    Message poll(std::chrono::milliseconds wait);
    /// Does not wait, and tells of no failure.
    void commit(const PartitionList& offsets);

private:
    void keep_fetching(const rd_kafka_message_t& taken);
    void note_rebalance(bool assigns, const rd_kafka_topic_partition_list_t& list);

    const SourceSettings& config_;
    std::optional<Rebalance> rebalance_;
    std::size_t taken_bytes_ = 0;
    bool has_left_ = false;
    Client client_;
};

}  // namespace rh::kafka
