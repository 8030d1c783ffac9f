#include "apply/commit/table_watch.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace rh {
namespace {

/// A table that is known to be lost has its number negated. It can still come back, as from another name.
std::optional<LostTable::Fate> fate_of(TableMark noted, TableMark now) {
    if (now.number == 0) return LostTable::Fate::Missing;
    if (now == TableMark{noted.era, std::abs(noted.number)}) return std::nullopt;
    const bool is_later = now.era == noted.era && now.number > noted.number;
    return is_later || noted.number < 0 ? LostTable::Fate::Replaced : LostTable::Fate::Unsure;
}

}  // namespace

std::string describe(const LostTable& lost) {
    const std::string table = "the target's table " + lost.table;
    if (lost.fate == LostTable::Fate::Missing) return table + " is missing, with the rows that were written to it";
    if (lost.fate == LostTable::Fate::Unsure) return table + " has been altered, restored or made anew";
    return table + " has been made anew, truncated or emptied by a crash, and may lack rows that were written to it";
}

TableWatch::TableWatch(Target& target, std::string subscription, bool is_wanted)
    : target_(target), marks_(target, std::move(subscription)), is_on_(is_wanted && target.has_marks()) {}

std::vector<LostTable> TableWatch::compare(const std::map<std::string, TableMark>& noted) {
    if (noted.empty()) return {};
    std::vector<std::string> tables;
    tables.reserve(noted.size());
    for (const auto& entry : noted) tables.push_back(entry.first);
    const std::vector<TableMark> now = target_.marks_of(tables);
    std::vector<LostTable> lost;
    for (std::size_t at = 0; const auto& [table, mark] : noted) {
        const TableMark present = now.at(at++);
        if (const auto fate = fate_of(mark, present)) lost.push_back({table, *fate, mark.number == present.number});
    }
    return lost;
}

std::vector<LostTable> TableWatch::look() {
    // Another process can commit a new table with its mark between the two queries, so a finding is looked at twice.
    if (!is_on_ || compare(marks_.load()).empty()) return {};
    return compare(marks_.load());
}

std::optional<LostTable> TableWatch::look(const std::string& table) {
    const std::optional<TableMark> noted = is_on_ ? marks_.find(table) : std::nullopt;
    const auto fate = noted ? fate_of(*noted, target_.marks_of({table}).at(0)) : std::nullopt;
    if (!fate) return std::nullopt;
    return LostTable{table, *fate};
}

bool TableWatch::has_mark(const std::string& table) {
    return is_on_ && marks_.find(table);
}

bool TableWatch::is_noted(const std::string& table) {
    if (!is_on_) return true;
    const std::optional<TableMark> noted = marks_.find(table);
    return noted && *noted == target_.marks_of({table}).at(0);
}

void TableWatch::note(const std::string& table) {
    if (!is_on_) return;
    const TableMark now = target_.marks_of({table}).at(0);
    if (now.number == 0) return forget(table);
    marks_.save(table, now);
    target_.reserve_marks();
}

void TableWatch::forget(const std::string& table) {
    if (is_on_) marks_.forget(table);
}

void TableWatch::note_loss(const std::string& table) {
    const std::optional<TableMark> noted = is_on_ ? marks_.find(table) : std::nullopt;
    if (noted && noted->number > 0) marks_.save(table, {noted->era, -noted->number});
}

void TableWatch::react_to(const LostTable& lost) const {
    if (restarts_) fail(Fault::Transient, code::restart, describe(lost));
    if (lost.fate != LostTable::Fate::Unsure)
        fail(Fault::Fatal, code::schema, describe(lost), "reload it with `rowhook refresh`");
}

void TableWatch::keep_watch(std::chrono::milliseconds at_most_every) {
    constexpr int rest_to_work = 50;
    target_.require_in_place();
    const auto began = std::chrono::steady_clock::now();
    if (began - last_look_ < at_most_every || began - last_look_ < last_cost_ * rest_to_work) return;
    for (const LostTable& lost : look()) react_to(lost);
    last_look_ = std::chrono::steady_clock::now();
    last_cost_ = last_look_ - began;
}

}  // namespace rh
