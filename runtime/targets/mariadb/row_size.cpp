#include "targets/mariadb/row_size.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "support/text.hpp"

namespace rh::mariadb {
namespace {

/// The most bytes that columns can take.
struct Size {
    std::size_t in_row = 0;
    std::size_t in_page = 0;

    Size& operator+=(const Size& other) {
        in_row += other.in_row;
        in_page += other.in_page;
        return *this;
    }
};

/// Short of the limits, 65,535 and 8,126, so that columns can be added later.
constexpr Size room{60'000, 7'000};
/// InnoDB leaves a value of up to 40 bytes in the page.
constexpr Size long_string{12, 41};
constexpr std::size_t longest_kept_in_page = 255;

/// `type` is SQL in lower case. A character is taken to have four bytes.
Size size_of(std::string_view type) {
    const std::string_view name = type.substr(0, type.find_first_of(" ("));
    const std::size_t length =
        type.substr(name.size()).starts_with('(') ? std::strtoul(&type[name.size() + 1], nullptr, 10) : 1;
    if (name.ends_with("char") || name.ends_with("binary")) {
        const std::size_t bytes = name.ends_with("char") ? length * 4 : length;
        return {bytes + 2, bytes > longest_kept_in_page ? long_string.in_page : bytes + 1};
    }
    if (name.ends_with("text") || name.ends_with("blob") || name == "json") return long_string;
    const std::size_t bytes = name == "decimal"                                      ? length / 2 + 2
                              : name == "boolean" || name == "tinyint"               ? 1
                              : name == "int" || name == "integer" || name == "date" ? 4
                                                                                     : 8;
    return {bytes, bytes};
}

/// The bytes that a long string in a column's place would save, by the limit that the row is over.
std::size_t gain(const Size& row, const Size& column) {
    if (row.in_page > room.in_page && column.in_page > long_string.in_page) return column.in_page - long_string.in_page;
    if (row.in_row > room.in_row && column.in_row > long_string.in_row) return column.in_row - long_string.in_row;
    return 0;
}

bool can_be_long(const std::string& declared) {
    return declared.starts_with("VARCHAR") || declared.starts_with("VARBINARY");
}

}  // namespace

std::vector<std::string> declare_row(const Table& table, Flavor flavor) {
    std::vector<std::string> types;
    std::vector<Size> sizes;
    std::vector<std::size_t> movable;
    for (const Column& column : table.columns) {
        const bool in_key = std::ranges::count(table.key, column.name) > 0;
        types.push_back(declare(column.type, in_key ? table.key.size() : 0, flavor));
        sizes.push_back(size_of(lower(types.back())));
        // The last of equal columns goes first.
        if (!in_key && can_be_long(types.back())) movable.insert(movable.begin(), types.size() - 1);
    }
    while (true) {
        Size row;
        for (const Size& size : sizes) row += size;
        const auto best = std::ranges::max_element(movable, {}, [&](std::size_t at) { return gain(row, sizes[at]); });
        if (best == movable.end() || gain(row, sizes[*best]) == 0) return types;
        types[*best] = declare_long(table.columns[*best].type, flavor);
        sizes[*best] = long_string;
    }
}

std::string declare_beside(const Column& column, const std::vector<CatalogColumn>& present, Flavor flavor) {
    const std::string type = declare(column.type, 0, flavor);
    const Size own = size_of(lower(type));
    Size row = own;
    for (const CatalogColumn& other : present) {
        if (!equal_ignoring_case(other.name, column.name)) row += size_of(other.column_type);
    }
    return can_be_long(type) && gain(row, own) > 0 ? declare_long(column.type, flavor) : type;
}

}  // namespace rh::mariadb
