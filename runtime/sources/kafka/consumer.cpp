#include "sources/kafka/consumer.hpp"

#include <span>
#include <utility>

namespace rh::kafka {

Consumer::Consumer(const SourceSettings& config)
    : config_(config), client_(config, [this](bool assigns, const rd_kafka_topic_partition_list_t& list) {
          note_rebalance(assigns, list);
      }) {}

Consumer::~Consumer() {
    leave_group();
}

void Consumer::join_group() {
    const PartitionList topics = new_partition_list();
    for (const std::string& topic : config_.topics) {
        rd_kafka_topic_partition_list_add(topics.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
    }
    if (const auto error = rd_kafka_subscribe(client_.handle(), topics.get())) {
        client_.fail_to("join the group " + config_.group, error);
    }
}

void Consumer::leave_group() {
    if (std::exchange(has_left_, true)) return;
    if (rebalance_) release();
    client_.close();
}

void Consumer::note_rebalance(bool assigns, const rd_kafka_topic_partition_list_t& list) {
    rebalance_ = Rebalance{assigns};
    for (const rd_kafka_topic_partition_t& item : std::span(list.elems, list.cnt)) {
        rebalance_->parts.insert(part_name(item.topic, item.partition));
    }
}

void Consumer::assign(const PartitionList& offsets) {
    rebalance_.reset();
    if (const auto error = rd_kafka_assign(client_.handle(), offsets.get())) client_.fail_to("begin to fetch", error);
}

void Consumer::release() {
    rebalance_.reset();
    rd_kafka_assign(client_.handle(), nullptr);
}

Message Consumer::poll(std::chrono::milliseconds wait) {
    Message message(rd_kafka_consumer_poll(client_.handle(), static_cast<int>(wait.count())));
    if (message && !message->err) keep_fetching(*message);
    if (!message || !message->err || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) return message;
    // librdkafka would go on past what it could not read. A new start reads it again, or finds out why it is gone.
    const std::string subject = message->rkt ? part_name(rd_kafka_topic_name(message->rkt), message->partition)
                                             : "in the group " + config_.group;
    client_.fail_to("read " + subject, message->err, rd_kafka_message_errstr(message.get()));
}

/// Before 2.2, a broker's thread that has found the queue full sleeps for a second unless it has a request to send.
void Consumer::keep_fetching(const rd_kafka_message_t& taken) {
    constexpr int first_with_backoff = 0x02020000;
    constexpr std::size_t quarter_of_queue = std::size_t{1} << 20;
    constexpr std::size_t least_share = 512;
    taken_bytes_ += std::max(taken.len, least_share);
    if (taken_bytes_ < quarter_of_queue) return;
    taken_bytes_ = 0;
    if (rd_kafka_version() < first_with_backoff) client_.wake_leaders();
}

void Consumer::commit(const PartitionList& offsets) {
    if (offsets->cnt > 0 && !has_left_) rd_kafka_commit(client_.handle(), offsets.get(), 1);
}

}  // namespace rh::kafka
