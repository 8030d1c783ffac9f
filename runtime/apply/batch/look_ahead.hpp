#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "apply/row/change_applier.hpp"

namespace rh {

/// Shows a table its coming changes, a window at a time, where it can serve them all with one question.
class LookAhead {
public:
    /// Whether the table of the change should be set up first, so that its exits can be shown that change too.
    static bool may_need_table(const Change& change, const ChangeApplier& applier);

    /// Comes before the first of `rest` is applied.
    void show(ChangeApplier& applier, std::span<const Change> rest);
    void show(ChangeApplier& applier, std::span<const Numbered> rest);
    /// The changes that come next are others than were shown.
    void start_afresh() { ++round_; }
    /// Whether it has shown streamed changes to a table for which each question is a round trip.
    [[nodiscard]] bool serves_server() const { return serves_server_; }

private:
    struct Window {
        std::uint64_t round = 0;
        const SourceTable* table = nullptr;
        std::size_t left = 0;
    };

    template <class Item>
    void show_from(ChangeApplier& applier, std::span<const Item> rest);

    std::vector<Window> windows_;  ///< By slot.
    std::uint64_t round_ = 1;
    bool serves_server_ = false;
    std::vector<const Change*> changes_;
    Arena arena_;
};

}  // namespace rh
