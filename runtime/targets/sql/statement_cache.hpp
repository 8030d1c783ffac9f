#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_map>

namespace rh::sql {

/// Keeps the entries that were used last. An entry stays where it is until a miss or `clear`.
template <class Entry>
class StatementCache {
public:
    template <class Make>
    Entry& get(const std::string& key, Make make) {
        if (last_ != nullptr && last_->first == key) return last_->second.entry;
        auto found = slots_.find(key);
        if (found == slots_.end()) {
            last_ = nullptr;
            if (slots_.size() >= capacity) drop_oldest();
            found = slots_.emplace(key, Slot{make()}).first;
        }
        found->second.used = ++clock_;
        last_ = &*found;
        return found->second.entry;
    }

    void clear() {
        last_ = nullptr;
        slots_.clear();
    }

private:
    static constexpr std::size_t capacity = 64;

    struct Slot {
        Entry entry;
        std::uint64_t used = 0;
    };

    void drop_oldest() {
        slots_.erase(std::min_element(slots_.begin(), slots_.end(),
                                      [](const auto& a, const auto& b) { return a.second.used < b.second.used; }));
    }

    std::unordered_map<std::string, Slot> slots_;
    std::pair<const std::string, Slot>* last_ = nullptr;
    std::uint64_t clock_ = 0;
};

}  // namespace rh::sql
