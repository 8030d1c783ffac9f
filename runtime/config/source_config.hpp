#pragma once

#include <any>
#include <map>
#include <optional>
#include <string>

#include "config/target_config.hpp"

namespace rh {

class SourceDriver;

enum class Format { Auto, Debezium, Wal2json, Maxwell, Canal, GoldenGate, Flattened };

struct SourceConfig {
    std::string place;
    const SourceDriver* driver = nullptr;
    std::any settings;  ///< Of the driver's own type.
    Scope scope = Scope::Map;
    bool disposes_of_input = false;  ///< It deletes or moves what it has taken. Clear this to make it keep all.
    bool has_schemas = false;        ///< Its tables are in schemas for sure, and not in databases or with owners.

    Format format = Format::Auto;
    std::optional<bool> drop_resent;  ///< Where it is not set, resent changes are dropped if they tell a position.
    std::string unavailable_value = "__debezium_unavailable_value";
    std::string date_order;                           ///< For wal2json under another date style: `dmy` or `mdy`.
    std::string table;                                ///< Of the changes that name none.
    std::map<std::string, std::string> topic_tables;  ///< The same for single topics.
};

}  // namespace rh
