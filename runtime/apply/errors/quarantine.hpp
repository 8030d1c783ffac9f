#pragma once

#include <utility>

#include "apply/errors/held_keys.hpp"

namespace rh {

/// A pipeline's dead letters in one target: its rows of the error table, and the keys that those hold back.
class Quarantine {
public:
    Quarantine(Target& connection, const std::string& pipeline) : table_(connection, pipeline) {}

    state::ErrorTable& table() { return table_; }
    [[nodiscard]] const HeldKeys& held_keys() const { return held_keys_; }
    /// The changes that are held or waiting.
    [[nodiscard]] std::uint64_t size() const { return size_; }

    void hold(const state::ErrorRow& row) {
        table_.add(row);
        held_keys_.add(row.held_key);
        ++size_;
    }

    void invalidate() { is_stale_ = true; }
    void read_if_stale() {
        if (!std::exchange(is_stale_, false)) return;
        held_keys_ = {};
        size_ = 0;
        if (!tracks_keys_) return;
        table_.scan_held_keys([&](const state::HeldKey& key) {
            held_keys_.add(key);
            ++size_;
        });
    }
    /// Whoever edits the error table walks it for itself, and would otherwise read all of it at every turn.
    void stop_tracking_keys() { tracks_keys_ = false; }

private:
    state::ErrorTable table_;
    HeldKeys held_keys_;
    std::uint64_t size_ = 0;
    bool is_stale_ = true;
    bool tracks_keys_ = true;
};

}  // namespace rh
