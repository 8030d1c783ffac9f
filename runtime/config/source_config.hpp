#pragma once

#include <string>
#include <utility>
#include <vector>

#include "config/target_config.hpp"

namespace rh {

enum class SourceKind { File, Spool, Postgres, Kafka };
enum class Format { Auto, Debezium, Wal2json, Maxwell, Canal, GoldenGate };
enum class OnSuccess { Keep, Delete, Move };
enum class Existing { Refuse, Replace, Keep };

struct SourceConfig {
    std::string place;
    SourceKind kind = SourceKind::File;
    Scope scope = Scope::Map;  ///< The default of PostgreSQL and Kafka is Burst.
    Format format = Format::Auto;
    bool drop_resent = false;
    std::string unavailable_value = "__debezium_unavailable_value";
    std::string date_order;  ///< For wal2json under another date style: `dmy` or `mdy`.

    std::string path;  ///< `-` for standard input.
    std::string pattern = "*";
    OnSuccess on_success = OnSuccess::Keep;
    std::string move_to;

    std::string url;
    std::string publication;
    std::string slot;
    bool initial_refresh = true;
    Existing existing = Existing::Refuse;

    std::string brokers;
    std::vector<std::string> topics;
    std::string group;
    bool start_at_latest = false;
    std::vector<std::pair<std::string, std::string>> options;
};

}  // namespace rh
