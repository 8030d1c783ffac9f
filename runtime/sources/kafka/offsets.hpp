#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/batch.hpp"

/// Where each target stands in a partition. In a bookmark `offset` is the next one to read, `line` is one more than
/// that of the last message taken, and `digest` is a hash of that message.
namespace rh::kafka {

/// The offsets that a partition holds: from `low` up to, but without, `high`.
struct Extent {
    std::string topic;
    std::int32_t partition = 0;
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    [[nodiscard]] std::string part() const;
};

/// The name of a partition's bookmark, such as `orders/3`.
std::string part_name(std::string_view topic, std::int32_t partition);

const Bookmark* find_part(const std::vector<Bookmark>& bookmarks, std::string_view part);

/// A bookmark for each target, all with the highest epoch among them. One that a target lacks is made as `start` says.
std::vector<Bookmark> places_in(const Extent& extent, const Bookmarks& stored, bool start_at_latest);

const Bookmark& furthest_behind(const std::vector<Bookmark>& places);

/// The failure where the partition no longer holds what a target needs next.
std::optional<Failure> out_of_reach(const Extent& extent, const std::vector<Bookmark>& places);

/// The failure for a partition that is not the one that the bookmarks were made on.
Failure replaced_topic(std::string_view finding);

}  // namespace rh::kafka
