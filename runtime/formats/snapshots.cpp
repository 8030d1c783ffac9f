#include "formats/snapshots.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace rh {
namespace {

using Mark = SnapshotMark;

constexpr std::pair<Mark, std::string_view> saved_marks[] = {
    {Mark::Unmarked, "unmarked"}, {Mark::Row, "row"}, {Mark::First, "first"}, {Mark::BootstrapStart, "bootstrap"}};

}  // namespace

template <class Predicate>
std::vector<Snapshots::Open> Snapshots::take_where(Predicate ends) {
    std::vector<Open> ended;
    std::copy_if(open_.begin(), open_.end(), std::back_inserter(ended), ends);
    if (std::erase_if(open_, ends) != 0) is_changed_ = true;
    return ended;
}

void Snapshots::set_running(const Open* running) {
    for (Open& open : open_) {
        if (std::exchange(open.is_running, &open == running) != (&open == running)) is_changed_ = true;
    }
}

Snapshots::Step Snapshots::follow(const Event& event, bool is_left_out) {
    const auto is_own = [&](const Open& open) {
        return open.table == event.change.table && open.schema == event.change.schema;
    };
    const Mark mark = event.snapshot;
    Step step;
    if (is_left_out || event.change.table.empty()) {
        set_running(nullptr);
        return step;
    }
    if (mark == Mark::None || mark == Mark::BootstrapEnd) {
        set_running(nullptr);
        step.end_before = take_where([&](const Open& open) {
            if (mark == Mark::BootstrapEnd || open.opened_by == Mark::First) return is_own(open);
            return open.opened_by != Mark::BootstrapStart;
        });
        return step;
    }

    auto own = std::find_if(open_.begin(), open_.end(), is_own);
    if (own == open_.end()) {
        step.begins = true;
        own = open_.insert(own, {std::string(event.change.schema), std::string(event.change.table),
                                 mark == Mark::BootstrapRow ? Mark::BootstrapStart : mark});
    }
    // A snapshot that was interrupted starts over.
    if (step.begins || mark == Mark::First || mark == Mark::BootstrapStart) {
        own->rows = 0;
        is_changed_ = true;
    }
    set_running(mark == Mark::BootstrapStart ? nullptr : &*own);
    if (mark != Mark::BootstrapStart) step.record_number = ++own->rows;
    if (mark == Mark::LastOfTable) step.end_after = take_where(is_own);
    if (mark == Mark::Last) step.end_after = take_where([](const Open& /*open*/) { return true; });
    return step;
}

bool Snapshots::has_unmarked() const {
    return std::any_of(open_.begin(), open_.end(), [](const Open& open) { return open.opened_by == Mark::Unmarked; });
}

std::vector<Snapshots::Open> Snapshots::end_unmarked() {
    return take_where([](const Open& open) { return open.opened_by == Mark::Unmarked; });
}

std::vector<JsonObject> Snapshots::save(std::uint64_t sequence) const {
    std::vector<JsonObject> saved;
    for (const Open& open : open_) {
        std::string_view opened_by;
        for (const auto& [mark, name] : saved_marks) {
            if (mark == open.opened_by) opened_by = name;
        }
        JsonObject& item = saved.emplace_back().add("schema", open.schema).add("table", open.table);
        item.add("opened_by", opened_by);
        item.add(open.is_running ? "after" : "rows", open.is_running ? sequence - open.rows : open.rows);
    }
    return saved;
}

void Snapshots::load(const Json& saved, std::uint64_t sequence) {
    open_.clear();
    for (const Json& item : saved) {
        Open& open = open_.emplace_back(Open{std::string(item["schema"].text), std::string(item["table"].text)});
        for (const auto& [mark, name] : saved_marks) {
            if (name == item["opened_by"].text) open.opened_by = mark;
        }
        open.is_running = item["after"].exists();
        open.rows =
            open.is_running ? sequence - item["after"].number<std::uint64_t>() : item["rows"].number<std::uint64_t>();
    }
}

}  // namespace rh
