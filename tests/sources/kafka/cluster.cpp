#include "cluster.hpp"

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <unistd.h>

#include <array>
#include <map>
#include <utility>

namespace kafka_test {
namespace {

constexpr int wait_ms = 30'000;

rd_kafka_t* new_client(rd_kafka_type_t type, std::map<std::string, std::string> settings) {
    settings["log_level"] = "0";
    std::array<char, 256> complaint{};
    rd_kafka_conf_t* conf = rd_kafka_conf_new();
    for (const auto& [name, value] : settings) {
        rd_kafka_conf_set(conf, name.c_str(), value.c_str(), complaint.data(), complaint.size());
    }
    rd_kafka_t* client = rd_kafka_new(type, conf, complaint.data(), complaint.size());
    REQUIRE_MESSAGE(client, complaint.data());
    return client;
}

rd_kafka_t* new_producer(const std::string& brokers) {
    return new_client(RD_KAFKA_PRODUCER, {{"bootstrap.servers", brokers}, {"max.in.flight", "1"}});
}

std::string big_endian(std::int64_t number, int bytes) {
    std::string out;
    while (bytes-- > 0) out += static_cast<char>(number >> (8 * bytes));
    return out;
}

std::string sized(const std::string& bytes, int width) {
    return big_endian(static_cast<std::int64_t>(bytes.size()), width) + bytes;
}

/// A record batch with the control flag, and one record whose key says "commit".
std::string marker_batch() {
    const std::string record("\x20\0\0\0\x08\0\0\0\x01\x0c\0\0\0\0\0\0\0", 17);
    const std::string epoch_magic_checksum = big_endian(0, 4) + big_endian(2, 1) + big_endian(0, 4);
    const std::string flags_delta_times = big_endian(0x20, 2) + big_endian(0, 4) + std::string(16, '\0');
    const std::string no_producer(14, '\xff');
    return big_endian(0, 8) +
           sized(epoch_magic_checksum + flags_delta_times + no_producer + big_endian(1, 4) + record, 4);
}

}  // namespace

Cluster::Cluster() : host_(new_client(RD_KAFKA_PRODUCER, {})), mock_(rd_kafka_mock_cluster_new(host_, 1)) {
    REQUIRE(mock_);
    producer_ = new_producer(brokers());
}

Cluster::~Cluster() {
    rd_kafka_destroy(producer_);
    rd_kafka_mock_cluster_destroy(mock_);
    rd_kafka_destroy(host_);
}

std::string Cluster::brokers() const {
    return rd_kafka_mock_cluster_bootstraps(mock_);
}

void Cluster::create(const std::string& topic, int partitions) {
    REQUIRE(rd_kafka_mock_topic_create(mock_, topic.c_str(), partitions, 1) == RD_KAFKA_RESP_ERR_NO_ERROR);
    // Else the producer can take a second to learn of the topic.
    rd_kafka_topic_t* known = rd_kafka_topic_new(producer_, topic.c_str(), nullptr);
    const rd_kafka_metadata_t* metadata = nullptr;
    REQUIRE(rd_kafka_metadata(producer_, 0, known, &metadata, wait_ms) == RD_KAFKA_RESP_ERR_NO_ERROR);
    rd_kafka_metadata_destroy(metadata);
    rd_kafka_topic_destroy(known);
}

void Cluster::send(const std::string& topic, int partition, const std::optional<std::string>& value,
                   const std::string& key) {
    rd_kafka_topic_t* known = rd_kafka_topic_new(producer_, topic.c_str(), nullptr);
    const int result =
        rd_kafka_produce(known, partition, RD_KAFKA_MSG_F_COPY, value ? const_cast<char*>(value->data()) : nullptr,
                         value ? value->size() : 0, key.empty() ? nullptr : key.data(), key.size(), nullptr);
    rd_kafka_topic_destroy(known);
    REQUIRE(result == 0);
}

void Cluster::send_with_header(const std::string& topic, int partition, const std::string& value,
                               const std::string& key, const char* header) {
    const rd_kafka_resp_err_t error = rd_kafka_producev(
        producer_, RD_KAFKA_VTYPE_TOPIC, topic.c_str(), RD_KAFKA_VTYPE_PARTITION, partition, RD_KAFKA_VTYPE_MSGFLAGS,
        RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_VALUE, value.data(), value.size(), RD_KAFKA_VTYPE_KEY, key.data(),
        key.size(), RD_KAFKA_VTYPE_HEADER, header, key.data(), std::ssize(key), RD_KAFKA_VTYPE_END);
    REQUIRE(error == RD_KAFKA_RESP_ERR_NO_ERROR);
}

void Cluster::flush() {
    REQUIRE(rd_kafka_flush(producer_, wait_ms) == RD_KAFKA_RESP_ERR_NO_ERROR);
}

// A real broker writes markers itself and the mock does not, so this one is sent as a Produce request, version 3.
void Cluster::send_marker(const std::string& topic, int partition) {
    flush();
    const std::string header = big_endian(0, 2) + big_endian(3, 2) + big_endian(1, 4) + sized("test", 2);
    const std::string no_transaction_acks_timeout = big_endian(-1, 2) + big_endian(1, 2) + big_endian(wait_ms, 4);
    const std::string request = sized(header + no_transaction_acks_timeout + big_endian(1, 4) + sized(topic, 2) +
                                          big_endian(1, 4) + big_endian(partition, 4) + sized(marker_batch(), 4),
                                      4);
    const auto port = static_cast<std::uint16_t>(std::stoi(brokers().substr(brokers().rfind(':') + 1)));
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    const int link = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(connect(link, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    REQUIRE(write(link, request.data(), request.size()) == static_cast<ssize_t>(request.size()));
    std::array<char, 256> reply{};
    REQUIRE(read(link, reply.data(), reply.size()) > 0);
    close(link);
}

void Cluster::set_up(bool is_up) {
    (is_up ? rd_kafka_mock_broker_set_up : rd_kafka_mock_broker_set_down)(mock_, 1);
    // A producer that has lived through the outage can be slow to find the broker again.
    if (is_up) rd_kafka_destroy(std::exchange(producer_, new_producer(brokers())));
}

void Cluster::refuse_next_fetch(rd_kafka_resp_err_t error) {
    constexpr std::int16_t fetch_request = 1;
    rd_kafka_mock_push_request_errors_array(mock_, fetch_request, 1, &error);
}

std::int64_t Cluster::group_offset(const std::string& group, const std::string& topic, int partition) const {
    rd_kafka_t* consumer = new_client(RD_KAFKA_CONSUMER, {{"bootstrap.servers", brokers()}, {"group.id", group}});
    rd_kafka_topic_partition_list_t* list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic.c_str(), partition);
    CHECK(rd_kafka_committed(consumer, list, wait_ms) == RD_KAFKA_RESP_ERR_NO_ERROR);
    const std::int64_t offset = list->elems[0].offset;
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_destroy(consumer);
    return offset;
}

}  // namespace kafka_test
