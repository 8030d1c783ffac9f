#include "apply/services/statement_plans.hpp"

#include <utility>

namespace rh {

const StatementPlan& StatementPlans::of(std::string_view statement) {
    // An exit that writes its values into the text has no end of statements.
    constexpr std::size_t most_remembered = 256;
    if (std::exchange(batch_, target_.queue().batch()) != batch_ && plans_.size() > most_remembered) plans_.clear();
    const auto known = plans_.find(statement);
    return known != plans_.end() ? known->second : plans_.emplace(statement, make(statement)).first->second;
}

StatementPlan StatementPlans::make(std::string_view statement) {
    const StatementTables tables = target_.connection().tables_of(statement);
    StatementPlan plan{.text = std::string(statement), .changes_schema = tables.changes_schema};
    if (!tables.is_plain) return plan;
    plan.may_replace_rows = !tables.written.empty() && !tables.only_inserts;
    Footprint& footprint = plan.footprint;
    if (!tables.written.empty()) {
        KnownTable* const written = table(tables.written);
        if (written == nullptr || written->buffered.buffer.has_triggers()) return plan;
        // A table of SQLite can declare that an insert replaces a row.
        const bool keeps_rows = tables.only_inserts && target_.traits().is_server;
        if (!keeps_rows && (written->buffered.cascades_updates || written->buffered.cascades_deletes)) return plan;
        footprint.written = &written->buffered;
    }
    footprint.writes_any = false;

    const std::optional<std::vector<std::string>>& read = tables.read ? tables.read : exit_.reads;
    if (!read) return plan;
    for (const std::string& name : *read) {
        KnownTable* const known = table(name);
        if (known == nullptr || !known->has_own_rows) return plan;
        if (footprint.written == nullptr || &known->buffered.use != &footprint.written->use)
            footprint.read.push_back(&known->buffered.use);
    }
    footprint.reads_any = false;
    return plan;
}

StatementPlans::KnownTable* StatementPlans::table(const std::string& name) {
    auto known = tables_.find(name);
    if (known == tables_.end()) {
        WriteQueue& queue = target_.queue();
        queue.free_connection();
        const std::optional<TableFacts> facts = target_.connection().describe(name);
        known = tables_.try_emplace(name).first;
        if (facts)
            known->second.emplace(
                KnownTable{{queue.use_of(name), {.name = name}, *facts, ApplyMode::Batch}, facts->has_own_rows});
    }
    return known->second ? &*known->second : nullptr;
}

}  // namespace rh
