#include "apply/commit/lost_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "config/table_names.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh {

bool may_write_to(const PipelineConfig& pipeline, std::size_t target_index, const std::string& table) {
    return std::ranges::any_of(pipeline.tables, [&](const TableRule& rule) {
        if (rule.into != target_index) return false;
        if (is_glob(rule.source) && !has_fixed_target(rule)) return true;
        // A rule with a bare name can mean a table of any schema.
        const std::string name = lower(split_name(target_name(rule, named_by(rule))).name);
        return lower(table) == name || lower(table).ends_with("." + name);
    });
}

void stop_for_lost_tables(const Runtime& runtime, const PipelineConfig& pipeline, Targets& targets) {
    std::optional<LostTable> first;
    for (std::size_t index = 0; index < targets.size(); ++index) {
        TableWatch& watch = targets[index]->table_watch();
        const std::vector<LostTable> findings = watch.look();
        if (findings.empty()) continue;
        targets[index]->connection().begin();
        for (const LostTable& lost : findings) {
            if (!may_write_to(pipeline, index, lost.table)) {
                watch.forget(lost.table);
            } else if (lost.fate == LostTable::Fate::Unsure) {
                log::warning(fmt::format("subscription {}: {}; if it may lack rows, run `{}`", pipeline.name,
                                         describe(lost), runtime.command("refresh")));
                watch.note(lost.table);
            } else {
                watch.note_loss(lost.table);
                if (!first) first = lost;
            }
        }
        targets[index]->connection().commit();
    }
    if (!first) return;
    fail(Fault::Fatal, code::schema, describe(*first),
         fmt::format("reload it with `{}`, or start over with `{}`", runtime.command("refresh"),
                     runtime.command("reset")));
}

void note_lost_tables(Targets& targets) {
    for (const std::unique_ptr<TargetTransaction>& target : targets) {
        std::vector<LostTable> findings = target->table_watch().look();
        std::erase_if(findings, [](const LostTable& lost) { return lost.fate == LostTable::Fate::Unsure; });
        if (findings.empty()) continue;
        target->ensure_begun();
        for (const LostTable& lost : findings) target->table_watch().note_loss(lost.table);
        target->commit();
    }
}

}  // namespace rh
