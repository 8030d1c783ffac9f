#include "sources/kafka/offsets.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rh::kafka {
namespace {

bool knows_topic(const Bookmarks& stored, const std::string& topic) {
    const std::string lead = topic + "/";
    return std::any_of(stored.begin(), stored.end(), [&](const std::vector<Bookmark>& of_target) {
        return std::any_of(of_target.begin(), of_target.end(),
                           [&](const Bookmark& bookmark) { return bookmark.part.starts_with(lead); });
    });
}

}  // namespace

std::string Extent::part() const {
    return part_name(topic, partition);
}

std::string part_name(std::string_view topic, std::int32_t partition) {
    return fmt::format("{}/{}", topic, partition);
}

const Bookmark* find_part(const std::vector<Bookmark>& bookmarks, std::string_view part) {
    const auto found =
        std::find_if(bookmarks.begin(), bookmarks.end(), [&](const Bookmark& other) { return other.part == part; });
    return found != bookmarks.end() ? &*found : nullptr;
}

std::vector<Bookmark> places_in(const Extent& extent, const Bookmarks& stored, bool start_at_latest) {
    Bookmark first{.part = extent.part(), .offset = extent.low};
    std::vector<Bookmark> known;
    std::uint64_t epoch = 0;
    for (const std::vector<Bookmark>& of_target : stored) {
        const Bookmark* bookmark = find_part(of_target, first.part);
        if (bookmark) epoch = std::max(epoch, known.emplace_back(*bookmark).epoch);
    }
    if (start_at_latest && !known.empty()) {
        first = furthest_behind(known);
    } else if (start_at_latest && !knows_topic(stored, extent.topic)) {
        // A partition that is added to a known topic holds nothing but what came after the start.
        first.offset = extent.high;
    }

    std::vector<Bookmark> places;
    for (const std::vector<Bookmark>& of_target : stored) {
        const Bookmark* bookmark = find_part(of_target, first.part);
        places.emplace_back(bookmark ? *bookmark : first).epoch = epoch;
    }
    if (places.empty()) places.push_back(first);
    return places;
}

const Bookmark& furthest_behind(const std::vector<Bookmark>& places) {
    return *std::min_element(places.begin(), places.end(),
                             [](const Bookmark& a, const Bookmark& b) { return a.offset < b.offset; });
}

std::optional<Failure> out_of_reach(const Extent& extent, const std::vector<Bookmark>& places) {
    if (const std::uint64_t next = furthest_behind(places).offset; next < extent.low) {
        return Failure{Fault::Fatal, code::source,
                       fmt::format("offsets {} to {} of {} fell out of the topic's retention before they were applied",
                                   next, extent.low - 1, extent.part()),
                       "reload the tables with `rowhook refresh` or a new snapshot, and forget the bookmarks with "
                       "`rowhook reset`"};
    }
    for (const Bookmark& place : places) {
        if (place.offset <= extent.high) continue;
        return replaced_topic(fmt::format("the bookmark of {} is at offset {}, beyond the partition's end at {}",
                                          place.part, place.offset, extent.high));
    }
    return std::nullopt;
}

Failure replaced_topic(std::string_view finding) {
    return {Fault::Fatal, code::source,
            fmt::format("{}: the topic was made anew or cut short, or this is another cluster", finding),
            "check `brokers`, or forget the bookmarks with `rowhook reset` to take the topic as it is now"};
}

}  // namespace rh::kafka
