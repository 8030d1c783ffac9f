#include "apply/errors/error_cursor.hpp"

#include <utility>

namespace rh {

void ErrorCursor::begin_turn(bool tracks_units) {
    ahead_.clear();
    payloads_.clear();
    has_read_all_ = false;
    if (tracks_units) units_ahead_ = target_.quarantine().table().open_units(last_taken_);
}

const state::ErrorRow* ErrorCursor::peek() {
    constexpr std::uint64_t rows_a_page = 64;
    if (ahead_.empty() && !has_read_all_) {
        for (state::ErrorRow& row : target_.quarantine().table().page(last_taken_, rows_a_page, true)) {
            std::string payload;
            payload.swap(row.payload);
            ahead_.push_back({std::move(row), payloads_.add(payload)});
        }
        has_read_all_ = ahead_.size() < rows_a_page;
    }
    return ahead_.empty() ? nullptr : &ahead_.front();
}

ErrorCursor::Unit ErrorCursor::take() {
    Unit unit;
    while (const state::ErrorRow* const next = peek()) {
        if (!unit.empty() && (next->unit == 0 || next->unit != unit.front().unit)) break;
        last_taken_ = next->id;
        units_ahead_.erase(next->unit);
        unit.push_back(std::move(ahead_.front()));
        ahead_.pop_front();
    }
    return unit;
}

std::string ErrorCursor::payload_of(const Entry& entry) const {
    std::string payload;
    payloads_.read(entry.payload_place, payload);
    return payload;
}

}  // namespace rh
