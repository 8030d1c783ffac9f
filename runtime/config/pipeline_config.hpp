#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/source_config.hpp"
#include "config/table_rule.hpp"

namespace rh {

struct BurstConfig {
    enum class Unit { Auto, All, Exact };

    Unit unit = Unit::Auto;
    std::uint64_t fetch_unit = 0;
    std::optional<Duration> latency;
    double rate = 0;  ///< Changes a second; 0 for no cap.
};

/// A subscription, or an item of the top-level `maps:`.
struct PipelineConfig {
    std::string place;
    std::string name;
    bool is_nested = false;  ///< An item of `maps:`, which exits run.
    std::string source_id;
    std::optional<SourceConfig> source;  ///< Only a nested map can be without.
    std::vector<TargetConfig> targets;
    std::vector<TableRule> tables;
    BurstConfig burst;
    OnError on_error = OnError::Stop;  ///< For a record whose table cannot be told.
    RetryConfig retry;
    bool whole_transactions = false;  ///< `error_unit: transaction`.
    std::uint64_t error_limit = 10'000;
    std::optional<std::string> error_key;  ///< The secret itself; empty for `none`.
    bool is_privacy_strict = false;        ///< `privacy: strict`.
    std::optional<NotifyConfig> notify;
    Duration stream_lock_timeout{30'000};  ///< How long a second runtime waits for the first.
    Duration patience{20'000};       ///< How long a command that ends tries again after a lock or a lost connection.
    Duration stall_timeout{60'000};  ///< How long it may have work and make no progress, and still be healthy.
    Duration login_retry{60'000};    ///< The pause after a refused login.
    /// Of its settings as they are written, whatever their lines and comments. It is only good within one process.
    std::size_t digest = 0;
};

}  // namespace rh
