#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/types/type.hpp"

namespace rh {

/// How a stream without types spells a column's values, where that cannot be told from a value.
enum class Encoding : std::uint8_t { Unset, Digits, Base64, Hex, Text, Days, Seconds, Millis, Micros, Nanos };

enum class Generated : std::uint8_t {
    No,
    Identity,  ///< Numbered by the target where an insert leaves it absent. A given value is kept.
    Computed,  ///< Never written.
};

struct Column {
    std::string name;
    Type type;
    bool nullable = true;
    std::uint32_t max_bytes = 0;  ///< The room in a classic image; 0 for the type's default.
    Encoding encoding = Encoding::Unset;
    Generated generated = Generated::No;
    bool undeclared = false;  ///< The stream brought it, and the rule's `schema` does not have it.
    /// What it was called before a migration that has been followed, oldest first. Rules and exits still find it so.
    std::vector<std::string> former_names;
    bool rounds = false;  ///< The rule's `round` names it, so a value with too many digits is rounded and not refused.

    [[nodiscard]] bool is_called(std::string_view any_name) const;
    bool operator==(const Column&) const = default;
};

struct Table {
    std::string schema;  ///< Empty where there is none, or for the connection's default.
    std::string name;
    std::vector<Column> columns;
    std::vector<std::string> key;
    bool keeps_schema = false;  ///< Of a source table: in the target it is in a schema of the same name.
    /// Of a source table: the target's table that it goes into, where that name differs in case from the one it asks
    /// for.
    std::string found_as;
    /// Of a source table: its qualified names before followed renames, oldest first. Exits' tables follow by them.
    std::vector<std::string> former_names;

    bool operator==(const Table&) const = default;

    /// By its name, or else by a former one.
    [[nodiscard]] std::optional<std::size_t> find(std::string_view column) const;
    [[nodiscard]] std::vector<std::string> column_names() const;
    /// `schema.name`, or `name` alone.
    [[nodiscard]] std::string qualified_name() const;
};

/// One version of a source table as one rule of `tables:` sees it. A version never changes, and a later one only
/// appends columns or changes types, so a column keeps its index.
struct SourceTable : Table {
    std::size_t rule = 0;  ///< Its index in `tables:`.
    std::size_t slot = 0;  ///< Numbers the pairs of rule and table from 0; the same in all versions.
};

}  // namespace rh
