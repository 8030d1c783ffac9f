#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rh {

/// The entry points. The numbers are public.
enum class Point : std::int32_t {
    BeforeClear = 1,
    AfterClear,
    BeforeInsert,
    AfterInsert,
    BeforeUpdate,
    AfterUpdate,
    BeforeDelete,
    AfterDelete,
    BeforeRefresh,
    AfterRefresh,
    // These come with an `Occasion`, to native exits alone.
    TransactionBegin,
    TransactionEnd,
    BeforeCommit,
    SetAside,
};
/// Those that `points:` can name, and all.
constexpr int point_count = 10;
constexpr int native_point_count = 14;

/// Bit N stands for the point with the code N.
using PointSet = std::uint32_t;
constexpr PointSet bit_of(Point point) {
    return PointSet{1} << static_cast<int>(point);
}
constexpr PointSet before_points = 0b01010101010;
constexpr PointSet after_points = 0b10101010100;
constexpr PointSet all_points = before_points | after_points;
constexpr PointSet transaction_points = bit_of(Point::TransactionBegin) | bit_of(Point::TransactionEnd);

/// Such as `before_insert`; NUL-terminated.
std::string_view name_of(Point point);
std::optional<Point> point_named(std::string_view name);

}  // namespace rh
