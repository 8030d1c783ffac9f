#pragma once

#include <librdkafka/rdkafka.h>
// It must come after rdkafka.h.
#include <librdkafka/rdkafka_mock.h>

#include <cstdint>
#include <optional>
#include <string>

namespace kafka_test {

/// librdkafka's mock cluster with one broker on loopback, and a producer for it.
class Cluster {
public:
    Cluster();
    ~Cluster();
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;

    [[nodiscard]] std::string brokers() const;
    void create(const std::string& topic, int partitions);
    /// Queues a message, which is a tombstone where it has no value.
    void send(const std::string& topic, int partition, const std::optional<std::string>& value,
              const std::string& key = {});
    void send_with_header(const std::string& topic, int partition, const std::string& value, const std::string& key,
                          const char* header);
    void flush();
    /// Appends a transaction's commit marker, which takes an offset and is no message.
    void send_marker(const std::string& topic, int partition);

    void set_up(bool is_up);
    void refuse_next_fetch(rd_kafka_resp_err_t error);
    /// Negative where the group has committed none.
    [[nodiscard]] std::int64_t group_offset(const std::string& group, const std::string& topic, int partition) const;

private:
    rd_kafka_t* host_ = nullptr;
    rd_kafka_mock_cluster_t* mock_ = nullptr;
    rd_kafka_t* producer_ = nullptr;
};

}  // namespace kafka_test
