#pragma once

#include <rowhook/abi.h>

#include <bit>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "config/exit_config.hpp"
#include "model/arena.hpp"
#include "model/change.hpp"

/// The runtime's objects as the public C structs show them.
namespace rh::exits {

// An exit reads the pipeline's rows in place. A test holds the two layouts together member by member.
static_assert(sizeof(Value) == sizeof(rh_value) && alignof(Value) == alignof(rh_value));

inline const rh_value* view_of(Row row) {
    return row.empty() ? nullptr : reinterpret_cast<const rh_value*>(row.data());
}

inline rh_value view_of(Value value) {
    return std::bit_cast<rh_value>(value);
}

/// Within a pass, values with the same bits have the same text.
inline bool have_same_bits(Row a, Row b) {
    return a.size() == b.size() &&
           (a.empty() || std::memcmp(std::as_bytes(a).data(), std::as_bytes(b).data(), a.size_bytes()) == 0);
}

/// A value that an exit made. It points to the exit's text.
Value value_from(const rh_value& raw);

std::optional<double> nearest_double(std::string_view text);

const rh_param_node* view_of(const Param& params, Arena& arena);
const rh_table* view_of(const Table& table, Arena& arena);

/// The headers before revision 3 search a table by themselves, and know of one name for a column.
constexpr std::uint32_t first_revision_with_former_names = 3;

/// The versions of one table. A column that stays the same keeps its `rh_column`, by which handles know it.
class TableViews {
public:
    /// `sole_namer` is the exit where it knows of one name for a column, and else null. It is shown the name that its
    /// params have, or else the oldest.
    explicit TableViews(const ExitConfig* sole_namer) : sole_namer_(sole_namer) {}

    const rh_table* of(const Table& table);

private:
    struct Version {
        Table table;
        const rh_table* view;
    };

    const ExitConfig* sole_namer_;
    Arena arena_;
    std::vector<Version> versions_;
    const rh_table* view_ = nullptr;
};

}  // namespace rh::exits
