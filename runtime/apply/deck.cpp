#include "apply/deck.hpp"

#include <fmt/core.h>

#include <utility>

#include "mapping/plan.hpp"
#include "support/log.hpp"

namespace rh {

Deck open_deck(Runtime& runtime, const MapConfig& map, Marks& marks, Summary& summary) {
    Deck deck;
    for (const TargetConfig& target : map.targets) {
        deck.push_back(std::make_unique<Card>(runtime.drivers.open_target(target), map, target, marks, summary));
    }
    return deck;
}

std::map<std::string, Table> tables_that_give_types(const MapConfig& map, std::size_t target_index, Target& target) {
    std::vector<std::string> names;
    for (const TableConfig& entry : map.tables) {
        if (entry.into != target_index) continue;
        const std::string own_name = target_name(entry, named_by(entry));
        if (!entry.target.empty() || own_name.find_first_of("*?[") == std::string::npos) {
            names.push_back(own_name);
        } else {
            for (std::string& name : target.table_names()) names.push_back(std::move(name));
        }
    }
    std::map<std::string, Table> tables;
    for (const std::string& name : names) {
        if (tables.contains(name) || name.starts_with("rowhook_")) continue;
        try {
            if (std::optional<TableFacts> facts = target.describe(name)) tables[name] = std::move(facts->table);
        } catch (const Error& error) {
            // A table that cannot be a target is refused when a change for it comes, and none may.
            if (error.failure().fault != Fault::Usage) throw;
        }
    }
    return tables;
}

void lock_stream(Runtime& runtime, const MapConfig& map, const std::vector<Target*>& targets) {
    constexpr std::chrono::milliseconds between_tries(50);
    const Clock::time_point deadline = Clock::now() + map.stream_lock_timeout;
    bool has_said_so = false;
    for (Target* target : targets) {
        while (!target->try_lock_stream(map.name)) {
            if (runtime.is_stopping() || Clock::now() >= deadline) {
                fail(Fault::Fatal, code::locked, "another runtime is already streaming this subscription",
                     "stop that one first, or raise the subscription's `lock_timeout`");
            }
            if (!std::exchange(has_said_so, true)) {
                log::info(fmt::format("subscription {}: waiting for another runtime to let go of it", map.name));
            }
            runtime.sleep_until(Clock::now() + between_tries);
        }
    }
}

}  // namespace rh
