#include "sources/kafka/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace rh::kafka {
namespace {

using Setting = std::pair<const char*, const char*>;

constexpr Setting defaults[] = {
    {"client.id", "rowhook"},
    // How long the partitions of a runtime that was killed lie idle.
    {"session.timeout.ms", "10000"},
    {"heartbeat.interval.ms", "1000"},
    // With a topic of one partition for each table, `range` would give them all to one runtime.
    {"partition.assignment.strategy", "roundrobin"},
    {"fetch.wait.max.ms", "100"},
    // rowhook has its own read-ahead. `Consumer::keep_fetching` goes by these two.
    {"queued.max.messages.kbytes", "4096"},
    {"queued.min.messages", "8192"},
    // A fetch is unpacked whole, and JSON with its schemas can grow thirtyfold.
    {"max.partition.fetch.bytes", "262144"},
    // From 2.2 on librdkafka knows this, and would else pause for a second each time its queue is full.
    {"fetch.queue.backoff.ms", "10"},
    {"log.connection.close", "false"},
    // Without it, a batch that was damaged on a broker's disk would be applied as it came.
    {"check.crcs", "true"},
};

constexpr Setting fixed[] = {
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"enable.partition.eof", "true"},
    {"allow.auto.create.topics", "false"},
    // The most that is allowed: while exits are slow nothing is polled, and that must not cost the membership.
    {"max.poll.interval.ms", "86400000"},
};

/// Options, and the key of the source that stands for each.
constexpr Setting replaced[] = {
    {"bootstrap.servers", "brokers"}, {"metadata.broker.list", "brokers"},  {"group.id", "group"},
    {"auto.offset.reset", "start"},   {"topic.auto.offset.reset", "start"},
};

template <std::size_t size>
const char* value_in(const Setting (&conf)[size], std::string_view name) {
    for (const Setting& setting : conf) {
        if (name == setting.first) return setting.second;
    }
    return nullptr;
}

bool is_secret(std::string_view option) {
    constexpr std::string_view signs[] = {"password", "passphrase", "secret", "key.pem", "jaas", "oauthbearer.config"};
    return std::any_of(std::begin(signs), std::end(signs),
                       [&](std::string_view sign) { return option.find(sign) != std::string_view::npos; });
}

/// What librdkafka has against the setting; empty where it is taken.
std::string set(const ClientConf& conf, const char* name, const char* value) {
    std::array<char, complaint_size> complaint{};
    rd_kafka_conf_set(conf.get(), name, value, complaint.data(), complaint.size());
    return complaint.data();
}

Failure problem(const SourceSettings& config, std::string cause, std::string advice) {
    return {Fault::Usage, code::config, std::move(cause), std::move(advice), config.place};
}

void take_option(const SourceSettings& config, const ClientConf& conf, const std::string& name,
                 const std::string& value, Problems& problems) {
    const auto refuse = [&](std::string_view why, std::string advice) {
        problems.errors.push_back(problem(config, fmt::format("the option `{}` {}", name, why), std::move(advice)));
    };
    if (const char* key = value_in(replaced, name)) {
        refuse("cannot be set", fmt::format("use the source's `{}`", key));
    } else if (const char* kept = value_in(fixed, name)) {
        if (value == kept) return;
        problems.warnings.push_back(
            problem(config, fmt::format("the option `{}` has no effect: it is always {}", name, kept), "remove it"));
    } else if ((name == "partition.assignment.strategy" && value.find("cooperative") != std::string::npos) ||
               (name == "group.protocol" && value != "classic")) {
        refuse("asks for incremental rebalancing, which is not supported", "remove it");
    } else if (const std::string complaint = set(conf, name.c_str(), value.c_str()); !complaint.empty()) {
        refuse("is refused: " + Secrets(config).hidden_in(complaint), "see librdkafka's CONFIGURATION.md");
    }
}

}  // namespace

Secrets::Secrets(const SourceSettings& config) {
    for (const auto& [name, value] : config.options) {
        if (!is_secret(name) || value.empty()) continue;
        secrets_.push_back(value);
        if (!name.ends_with(".config")) continue;
        // A message about such a list quotes it from the word at fault.
        std::istringstream words(value);
        for (std::string word; words >> word;) secrets_.push_back(word);
    }
    std::sort(secrets_.begin(), secrets_.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
}

std::string Secrets::hidden_in(std::string text) const {
    constexpr std::string_view mask = "***";
    for (const std::string& secret : secrets_) {
        for (std::size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + mask.size())) {
            text.replace(at, secret.size(), mask);
        }
    }
    return text;
}

ClientConf client_conf(const SourceSettings& config, Problems& problems) {
    ClientConf conf(rd_kafka_conf_new());
    for (const Setting& setting : defaults) set(conf, setting.first, setting.second);
    for (const auto& option : config.options) take_option(config, conf, option.first, option.second, problems);
    for (const Setting& setting : fixed) set(conf, setting.first, setting.second);
    set(conf, "auto.offset.reset", "error");
    if (config.brokers.find('@') == std::string::npos) {
        set(conf, "bootstrap.servers", config.brokers.c_str());
    } else {
        problems.errors.push_back(
            problem(config, "`brokers` holds a user or a password",
                    "give only HOST:PORT, and set `sasl.username` and `sasl.password` in `options`"));
    }
    return conf;
}

}  // namespace rh::kafka
