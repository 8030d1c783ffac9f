#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "state/spill.hpp"

namespace rh {

/// Rows that are kept in order until a transaction ends, of which the latest can be taken back. Memory stays flat.
class UndoLog {
public:
    [[nodiscard]] bool empty() const { return kept_.empty(); }
    /// The place of the next row. It only grows until `clear`.
    [[nodiscard]] std::uint64_t end() const { return spill_ ? spill_->end() : 0; }

    void add(Row values, std::uint64_t number) {
        constexpr std::size_t most_in_memory = std::size_t{16} << 20;
        if (!spill_) spill_ = std::make_unique<Spill>(most_in_memory);
        const std::uint64_t place = spill_->add(values, number);
        if (kept_.empty() || kept_.back().end != place) kept_.push_back({place});
        kept_.back().end = spill_->end();
    }

    /// False where there was no row from that place on.
    bool drop_from(std::uint64_t place) noexcept {
        if (kept_.empty() || kept_.back().end <= place) return false;
        while (!kept_.empty() && kept_.back().begin >= place) kept_.pop_back();
        if (!kept_.empty()) kept_.back().end = std::min(kept_.back().end, place);
        return true;
    }

    /// `take` gets the values and the number of each row from a place on.
    template <class Take>
    void read(std::uint64_t from, Take take) const {
        SpiltRow row;
        const auto is_before = [from](const Span& span) { return span.end <= from; };
        for (auto span = std::partition_point(kept_.begin(), kept_.end(), is_before); span != kept_.end(); ++span) {
            for (std::uint64_t place = std::max(span->begin, from); place < span->end; place = row.next_place()) {
                const MutableRow values = row.read(*spill_, place);
                take(values, row.number());
            }
        }
    }

    void clear() noexcept {
        kept_.clear();
        if (spill_) spill_->clear();
    }

private:
    struct Span {
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
    };

    std::unique_ptr<Spill> spill_;
    std::vector<Span> kept_;
};

}  // namespace rh
