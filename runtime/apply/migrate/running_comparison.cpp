#include "apply/migrate/running_comparison.hpp"

#include <algorithm>

#include "config/table_names.hpp"
#include "support/log_setup.hpp"

namespace rh {

RunningComparison::RunningComparison(Runtime& runtime, const PipelineConfig& pipeline,
                                     std::vector<TableIdentity> tables)
    : runtime_(runtime), pipeline_(pipeline), tables_(std::move(tables)) {
    results_ = std::async(std::launch::async, [this] {
        struct NotesEnd {
            std::atomic<bool>& is_over;
            ~NotesEnd() { is_over = true; }
        } const on_any_end{is_over_};
        log::set_subject(pipeline_.name);
        const Compare& compare = runtime_.options.compare;
        const auto choice = [this](const TableRule& rule, const Table& table) { return is_chosen(rule, table); };
        return compare ? compare(runtime_.config, pipeline_, {.stop = &stop_}, choice) : std::vector<ComparedTable>();
    });
}

bool RunningComparison::is_chosen(const TableRule& rule, const Table& table) const {
    return std::ranges::any_of(tables_, [&](const TableIdentity& chosen) {
        return chosen.schema == table.schema && chosen.name == table.name &&
               chosen.into == pipeline_.targets[rule.into].name &&
               may_have_placed(rule, {table.schema, table.name}, chosen.target);
    });
}

bool RunningComparison::covers(const TableIdentity& table) const {
    return std::ranges::any_of(
        tables_, [&](const TableIdentity& own) { return own.part == table.part && own.due == table.due; });
}

std::vector<ComparedTable> RunningComparison::results() {
    while (results_.wait_for(Duration(50)) != std::future_status::ready) {
        if (runtime_.options.observer != nullptr) runtime_.options.observer->pausing();
        stop_ = runtime_.is_stopping();
    }
    return results_.get();
}

}  // namespace rh
