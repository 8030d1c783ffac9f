#include "model/point.hpp"

#include <array>

namespace rh {
namespace {

constexpr std::array<std::string_view, native_point_count> names = {
    "before_clear",         "after_clear",        "before_insert", "after_insert",   "before_update",
    "after_update",         "before_delete",      "after_delete",  "before_refresh", "after_refresh",
    "on_transaction_begin", "on_transaction_end", "before_commit", "on_set_aside"};

}  // namespace

std::string_view name_of(Point point) {
    return names[static_cast<std::size_t>(point) - 1];
}

std::optional<Point> point_named(std::string_view name) {
    for (std::size_t index = 0; index < point_count; ++index) {
        if (names[index] == name) return static_cast<Point>(index + 1);
    }
    return std::nullopt;
}

}  // namespace rh
