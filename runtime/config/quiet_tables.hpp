#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "model/reaction.hpp"

namespace rh {

/// What a target's `triggers` setting has come to, table by table. Names are those of `Target::identify`.
struct QuietTables {
    struct Entry {
        Quiet quiet;
        /// The foreign keys that still bind its writes.
        std::set<std::string> parents;
        bool is_referenced = false;

        bool operator==(const Entry&) const = default;
    };

    std::map<std::string, Entry> tables;
    /// Tables with any reaction. The others can be written either way, which saves switching.
    std::set<std::string> reacting;

    bool operator==(const QuietTables&) const = default;
};

/// Hands the newest `QuietTables` to connections that are opened later, on any thread.
class SharedQuietTables {
public:
    [[nodiscard]] std::shared_ptr<const QuietTables> get() const {
        const std::lock_guard lock(mutex_);
        return tables_;
    }
    void set(std::shared_ptr<const QuietTables> tables) {
        const std::lock_guard lock(mutex_);
        tables_ = std::move(tables);
    }

private:
    mutable std::mutex mutex_;
    std::shared_ptr<const QuietTables> tables_ = std::make_shared<QuietTables>();
};

}  // namespace rh
