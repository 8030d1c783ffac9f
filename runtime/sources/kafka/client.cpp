#include "sources/kafka/client.hpp"

#include <fmt/core.h>
#include <syslog.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <utility>

#include "clients/common/abandonable.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh::kafka {
namespace {

/// librdkafka repeats a refused login for as long as it lives.
constexpr int wait_for_refusal_ms = 200;
/// Long enough to try each address of a broker, so that a cluster that is down is told from one that is slow.
constexpr int wait_for_each_address_ms = 1'300;
constexpr std::chrono::seconds longest_goodbye(2);

/// Whether a line that differs only in its numbers was logged in the last minute. The memory outlives the clients,
/// since a new one is made after each fault.
bool is_repeat(std::string line) {
    using Clock = std::chrono::steady_clock;
    static std::mutex mutex;
    static std::map<std::string, Clock::time_point> logged;

    line.resize(std::min(line.size(), line.rfind(" (after ")));
    std::erase_if(line, [](char sign) { return sign >= '0' && sign <= '9'; });
    const Clock::time_point now = Clock::now();
    const std::lock_guard lock(mutex);
    std::erase_if(logged, [&](const auto& entry) { return now - entry.second > std::chrono::minutes(1); });
    return !logged.emplace(std::move(line), now).second;
}

void log_line(int level, const std::string& text) {
    const std::string line = "librdkafka: " + text;
    if (level < LOG_DEBUG && is_repeat(line)) return;
    (level <= LOG_WARNING ? log::warning : log::info)(line);
}

/// Nothing for an error that may pass.
const char* cure_for(rd_kafka_resp_err_t error) {
    switch (error) {
        case RD_KAFKA_RESP_ERR__AUTHENTICATION:
        case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
            // Before 2.6.1 it repeats its nonce, which Kafka 4 answers as it does a wrong password.
            return rd_kafka_version() >= 0x02060100
                       ? "check the `sasl.*` settings in `options`"
                       : "check the `sasl.*` settings in `options`; SCRAM with Kafka 4 also needs librdkafka 2.6.1 or "
                         "later, and this one is older";
        case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
            return "grant this user Read on the topics and on the group";
        case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
            return "set `session.timeout.ms` in `options` to a value that the brokers allow";
        case RD_KAFKA_RESP_ERR_INVALID_GROUP_ID:
        case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL: return "give the subscription a `group` of its own";
        case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
        case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
        case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
        case RD_KAFKA_RESP_ERR__BAD_MSG:
            return "check that the topic is sound, and that librdkafka was built with its compression";
        case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE: return "raise `fetch.max.bytes` in `options`";
        case RD_KAFKA_RESP_ERR__FATAL: return "if `group.instance.id` is set, give each runtime its own";
        default: return nullptr;
    }
}

bool is_login(rd_kafka_resp_err_t error) {
    return error == RD_KAFKA_RESP_ERR__AUTHENTICATION || error == RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED ||
           error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
           error == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED;
}

/// librdkafka gives a connection that drops during SASL the code of a wrong password, and its own code in the text.
bool is_login_cut_short(rd_kafka_resp_err_t error, std::string_view reason) {
    const auto has = [&](const char* phrase) { return reason.find(phrase) != std::string_view::npos; };
    return error == RD_KAFKA_RESP_ERR__AUTHENTICATION &&
           std::ranges::any_of(std::array{rd_kafka_err2str(RD_KAFKA_RESP_ERR__TRANSPORT),
                                          rd_kafka_err2str(RD_KAFKA_RESP_ERR__TIMED_OUT),
                                          rd_kafka_err2str(RD_KAFKA_RESP_ERR__SSL), "Disconnected", "Connection reset"},
                               has);
}

}  // namespace

void add_offset(const PartitionList& list, const Extent& extent, std::int64_t offset) {
    rd_kafka_topic_partition_list_add(list.get(), extent.topic.c_str(), extent.partition)->offset = offset;
}

struct Client::Callbacks {
    Secrets secrets;
    OnRebalance on_rebalance;
    std::string last_trouble;
    std::optional<rd_kafka_resp_err_t> refusal;
    bool are_all_down = false;
    std::atomic<bool> is_abandoned = false;  ///< The process may have ended its log.

    void note_error(rd_kafka_resp_err_t error, const char* reason) {
        if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
            are_all_down = true;
        } else if (!refusal) {
            last_trouble = reason;
            if (cure_for(error) && !is_login_cut_short(error, reason)) refusal = error;
        }
    }
};

Client::Client(const SourceSettings& config, OnRebalance on_rebalance)
    : config_(config), callbacks_(new Callbacks{Secrets(config), std::move(on_rebalance)}) {
    Problems already_reported;
    ClientConf owned = client_conf(config, already_reported);
    rd_kafka_conf_t* conf = owned.get();
    rd_kafka_conf_set_opaque(conf, callbacks_.get());
    rd_kafka_conf_set_log_cb(conf, [](const rd_kafka_t* handle, int level, const char* /*facility*/, const char* text) {
        const auto* const own = handle ? static_cast<const Callbacks*>(rd_kafka_opaque(handle)) : nullptr;
        if (own && !own->is_abandoned) log_line(level, own->secrets.hidden_in(text));
    });
    rd_kafka_conf_set_error_cb(conf, [](rd_kafka_t* /*handle*/, int error, const char* reason, void* own) {
        static_cast<Callbacks*>(own)->note_error(static_cast<rd_kafka_resp_err_t>(error), reason);
    });
    std::array<char, complaint_size> complaint{};
    if (callbacks_->on_rebalance) {
        rd_kafka_conf_set(conf, "group.id", config.group.c_str(), complaint.data(), complaint.size());
        rd_kafka_conf_set_rebalance_cb(
            conf, [](rd_kafka_t* handle, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* list, void* own) {
                if (const OnRebalance& tell = static_cast<Callbacks*>(own)->on_rebalance) {
                    tell(event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS, *list);
                } else {
                    rd_kafka_assign(handle, nullptr);
                }
                rd_kafka_yield(handle);
            });
        // The group's offsets are only information, so a commit that fails is not worth a line.
        rd_kafka_conf_set_offset_commit_cb(
            conf, [](rd_kafka_t*, rd_kafka_resp_err_t, rd_kafka_topic_partition_list_t*, void*) {});
    }
    rd_kafka_t* const made = rd_kafka_new(RD_KAFKA_CONSUMER, conf, complaint.data(), complaint.size());
    if (!made) {
        fail_usage(config.place, "librdkafka refuses the `options`: " + callbacks_->secrets.hidden_in(complaint.data()),
                   "see librdkafka's CONFIGURATION.md");
    }
    // The handle owns the settings from here on.
    static_cast<void>(owned.release());
    handle_.reset(made, [kept = callbacks_](rd_kafka_t* ended) { rd_kafka_destroy(ended); });
}

Client::~Client() {
    if (callbacks_->on_rebalance) callbacks_->on_rebalance = nullptr;
    try {
        clients::call_abandonably(
            [last = std::move(handle_)]() mutable { return std::exchange(last, nullptr) != nullptr; }, longest_goodbye);
    } catch (const std::exception&) {
        // With no thread to be had, the handle has been ended on this one.
    }
    callbacks_->is_abandoned = true;
}

void Client::close() {
    callbacks_->on_rebalance = nullptr;
    try {
        clients::call_abandonably([kept = handle_] { return rd_kafka_consumer_close(kept.get()); }, longest_goodbye);
    } catch (const std::exception&) {
        // With no thread to be had, the end of the handle leaves the group.
    }
}

void Client::take_errors() {
    rd_kafka_poll(handle(), 0);
    if (const auto refusal = callbacks_->refusal)
        fail_to("use the brokers " + config_.brokers, *refusal, callbacks_->last_trouble);
}

void Client::watch() {
    take_errors();
    if (callbacks_->are_all_down) metadata();
}

void Client::fail_to(std::string_view subject, rd_kafka_resp_err_t error, std::string_view detail) const {
    const std::string cause =
        fmt::format("cannot {}: {}", subject,
                    detail.empty() ? rd_kafka_err2str(error) : callbacks_->secrets.hidden_in(std::string(detail)));
    const char* cure = is_login_cut_short(error, detail) ? nullptr : cure_for(error);
    throw Error({.fault = cure ? Fault::Fatal : Fault::Transient,
                 .code = cure ? code::source : code::connection,
                 .cause = cause,
                 .advice = cure ? cure : "check that the brokers are up, and `security.protocol` in `options`",
                 .driver_code = error,
                 .outage = cure && is_login(error) ? Outage::Login : Outage::None});
}

int Client::longest_wait_ms() const {
    return static_cast<int>(std::min<Duration::rep>(config_.peer_timeout.count() / 4, INT_MAX));
}

// Asking for every topic, and not for ours by name, cannot make a broker create one.
Client::Metadata Client::metadata() {
    rd_kafka_resp_err_t error{};
    for (const int wait : {wait_for_refusal_ms, wait_for_each_address_ms, longest_wait_ms()}) {
        auto answer = clients::call_abandonably([kept = handle_, wait] {
            const rd_kafka_metadata_t* found = nullptr;
            const rd_kafka_resp_err_t result = rd_kafka_metadata(kept.get(), 1, nullptr, &found, wait);
            return std::pair(result, Metadata(found));
        });
        error = answer ? answer->first : RD_KAFKA_RESP_ERR__TIMED_OUT;
        take_errors();
        if (!answer) break;
        if (!answer->second && wait == wait_for_refusal_ms) continue;
        const bool were_all_down = std::exchange(callbacks_->are_all_down, false);
        if (answer->second) return std::move(answer->second);
        if (were_all_down && error == RD_KAFKA_RESP_ERR__TRANSPORT) break;
    }
    fail_to("reach the brokers " + config_.brokers, error, callbacks_->last_trouble);
}

std::vector<Extent> Client::partitions() {
    const Metadata cluster = metadata();
    std::set<std::string> missing(config_.topics.begin(), config_.topics.end());
    std::vector<std::string> others;
    std::vector<Extent> extents;
    for (const rd_kafka_metadata_topic& topic : std::span(cluster->topics, cluster->topic_cnt)) {
        if (topic.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
        if (missing.erase(topic.topic) == 0) {
            others.emplace_back(topic.topic);
            continue;
        }
        if (topic.err) fail_to(fmt::format("read the topic {}", topic.topic), topic.err);
        for (const auto& partition : std::span(topic.partitions, topic.partition_cnt)) {
            extents.push_back({topic.topic, partition.id});
        }
    }
    if (!missing.empty()) {
        const std::string meant = nearest(*missing.begin(), others);
        fail_usage(config_.place,
                   fmt::format("the brokers have no topic {} that this user may see",
                               join(std::vector(missing.begin(), missing.end()), " or ")),
                   meant.empty() ? "create it, or correct `topics`" : fmt::format("did you mean {}?", meant));
    }
    std::sort(extents.begin(), extents.end(), [](const Extent& a, const Extent& b) { return a.part() < b.part(); });
    return extents;
}

/// Given in place of a time, an edge asks each broker for the first or the end offsets of all its partitions at once.
void Client::measure(std::vector<Extent>& extents, std::int64_t edge, std::uint64_t Extent::*member) {
    const auto list = std::make_shared<PartitionList>(new_partition_list());
    for (const Extent& extent : extents) add_offset(*list, extent, edge);
    const auto ask = [kept = handle_, list, wait = longest_wait_ms()] {
        return rd_kafka_offsets_for_times(kept.get(), list->get(), wait);
    };
    if (const auto error = clients::call_abandonably(ask).value_or(RD_KAFKA_RESP_ERR__TIMED_OUT)) {
        fail_to("learn the offsets of " + join(config_.topics), error);
    }
    for (Extent& extent : extents) {
        const auto* found = rd_kafka_topic_partition_list_find(list->get(), extent.topic.c_str(), extent.partition);
        if (found->err || found->offset < 0) {
            fail_to("learn the offsets of " + extent.part(),
                    found->err ? found->err : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);
        }
        extent.*member = static_cast<std::uint64_t>(found->offset);
    }
}

void Client::fetch_ends(std::vector<Extent>& extents) {
    measure(extents, RD_KAFKA_OFFSET_END, &Extent::high);
}

void Client::wake_leaders() {
    constexpr int wait_ms = 2;
    rd_kafka_topic_partition_list_t* assigned = nullptr;
    if (rd_kafka_assignment(handle(), &assigned) != RD_KAFKA_RESP_ERR_NO_ERROR) return;
    const PartitionList list(assigned);
    for (rd_kafka_topic_partition_t& item : std::span(list->elems, list->cnt)) item.offset = RD_KAFKA_OFFSET_END;
    rd_kafka_offsets_for_times(handle(), list.get(), wait_ms);
}

std::vector<Extent> Client::fetch_extents() {
    std::vector<Extent> extents = partitions();
    measure(extents, RD_KAFKA_OFFSET_BEGINNING, &Extent::low);
    fetch_ends(extents);
    return extents;
}

}  // namespace rh::kafka
