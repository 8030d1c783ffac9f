#include "formats/resends/released_marks.hpp"

#include <xxhash.h>

#include <algorithm>

namespace rh::resends {

ReleasedMarks::ReleasedMarks(const Json& logs) : text_(logs.text) {
    const auto place_in = [](const Json& list) {
        return Place{list.at(0).number<std::uint64_t>(), list.at(1).number<std::uint64_t>(),
                     list.at(2).number<std::uint64_t>()};
    };
    for (const Json& item : logs) {
        const std::string_view system = item["system"].text;
        Log& log = logs_.emplace_back(Log{XXH3_64bits(system.data(), system.size()), place_in(item["highest"]),
                                          place_in(item["last"]), item["latest"].number()});
        for (const Json& content : item["contents"]) log.contents.push_back(content.number<std::uint64_t>());
        for (const Json& recent : item["recent"]) log.transactions.push_back(recent.at(0).number<std::uint64_t>());
        if (const Json& time = item["forgotten_until"]; time.exists()) log.forgotten_until = time.number();
    }
}

std::int64_t ReleasedMarks::latest() const {
    return logs_.empty() ? 0 : std::ranges::max_element(logs_, {}, &Log::latest)->latest;
}

bool ReleasedMarks::covers(std::uint64_t system, const Sighting& seen) const {
    const auto log = std::ranges::find(logs_, system, &Log::system);
    const LogPosition& position = seen.position;
    if (log == logs_.end() || seen.time > log->latest || position.kind == LogPosition::Kind::None ||
        position.kind == LogPosition::Kind::Commit || position.kind == LogPosition::Kind::Journal)
        return false;
    const Place place{position.place[0], position.place[1], position.place[2] + position.row};
    if (place == log->highest) return std::ranges::count(log->contents, seen.content) > 0;
    if (place > log->highest) return false;
    if (log->highest[0] != 0 || log->transactions.empty()) return true;
    if (position.transaction == log->transactions.back()) return place <= log->last;
    return std::ranges::count(log->transactions, position.transaction) > 0 ||
           (log->forgotten_until && seen.time <= *log->forgotten_until);
}

}  // namespace rh::resends
