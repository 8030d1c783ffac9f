#include "compare/verify/verify.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/check/placement_guard.hpp"
#include "compare/verify/pairing.hpp"
#include "compare/verify/repair.hpp"
#include "compare/verify/stale_rows.hpp"
#include "config/table_names.hpp"
#include "config/words.hpp"
#include "drivers/drivers.hpp"
#include "drivers/list.hpp"
#include "model/types/conform.hpp"
#include "support/log.hpp"

namespace rh::comparison {
namespace {

/// Why a rule's target is not what a refresh would leave; empty where it is.
std::string why_not_judged(const TableRule& rule) {
    using Rule = ConflictRule::Kind;
    if (rule.mapping == MappingKind::Audit) return "an audit table holds past changes, which the source no longer has";
    if (rule.suppress.insert || rule.suppress.update) return "`suppress` leaves out its inserts or updates";
    if (rule.suppress.remove && rule.mapping == MappingKind::Summarize)
        return "`suppress` keeps deleted rows in its sums";
    if (rule.conflict.kind != Rule::None && rule.conflict.kind != Rule::SourceWins)
        return fmt::format("under `conflict: {}` the target may rightly differ", name_of(rule.conflict.kind));
    return {};
}

class Verification {
public:
    Verification(const Config& config, const PipelineConfig& pipeline, const RunOptions& options,
                 const VerifyRequest& request, std::vector<VerifiedTable>& reports)
        : config_(config),
          pipeline_(pipeline),
          options_(options),
          request_(request),
          reports_(reports),
          dry_run_(config, pipeline, options),
          in_flight_(dry_run_),
          scanners_(pipeline.targets.size()) {}

    void run() {
        RefreshTables sources =
            BuiltInDrivers().open_refresh(dry_run_.pipeline(), request_.is_chosen, config_.limits, dry_run_.catalog());
        std::stable_sort(sources.begin(), sources.end(),
                         [](const auto& a, const auto& b) { return a->table().rule < b->table().rule; });
        require_same_places(sources);
        // Findings point to their reports.
        reports_.reserve(sources.size() + pipeline_.tables.size());
        for (const std::unique_ptr<RefreshRows>& rows : sources) {
            const TableRule& rule = pipeline_.tables[rows->table().rule];
            const std::vector<Bookmark>& stored = in_flight_.bookmarks()[rule.into];
            VerifiedTable& report = add_report(rule, rows->table());
            report.why_not_judged = why_not_judged(rule);
            report.is_incomplete =
                rows->is_being_loaded(stored) || (report.why_not_judged.empty() && rows->awaits_load(stored));
            if (rows->awaits_load(stored)) report.why_not_judged = "it has not been loaded yet";
            if (const std::string pending = rows->pending_migration(); !pending.empty()) {
                if (request_.repairs) report.why_not_judged = "it is not repaired before `rowhook migrate`";
                report.note(fmt::format("it {}, which the target has yet to follow", pending));
                report.is_incomplete = true;
            }
        }
        add_rules_without_rows(sources);
        for (std::size_t index = 0; index < sources.size(); ++index) {
            VerifiedTable& report = reports_[index];
            try {
                if (report.why_not_judged.empty()) compare(*sources[index], report);
            } catch (const Error& error) {
                if (error.failure().code != code::new_column || !source_traits(pipeline_).can_load) throw;
                report.why_not_judged = "its columns have changed, and `rowhook check` tells how to go on";
                report.is_incomplete = true;
            }
        }
        sources.clear();

        if (request_.repairs) excuse_stale_rows(dry_run_, in_flight_.bookmarks(), tables_);
        in_flight_.catch_up(tables_);
        std::vector<PartitionedHashes> differences;
        for (Findings& table : tables_) differences.push_back(table.judge(request_.most_examples));
        if (request_.repairs) repair(config_, pipeline_, options_, in_flight_, tables_, std::move(differences));
    }

private:
    /// A repair would else start a second copy. The dry run's targets hide the runtime's own tables.
    void require_same_places(const RefreshTables& sources) const {
        for (std::size_t into = 0; into < pipeline_.targets.size(); ++into) {
            const std::unique_ptr<Target> target = open_target(pipeline_.targets[into], Access::ReadOnly);
            PlacementGuard guard(pipeline_, *target);
            for (const std::unique_ptr<RefreshRows>& rows : sources) {
                if (pipeline_.tables[rows->table().rule].into == into) guard.check(rows->table());
            }
        }
    }

    VerifiedTable& add_report(const TableRule& rule, const Table& source) {
        return reports_.emplace_back(
            VerifiedTable{source.qualified_name(), target_name(rule, source), pipeline_.targets[rule.into].name});
    }

    void add_rules_without_rows(const RefreshTables& sources) {
        std::vector<bool> has_rows(pipeline_.tables.size());
        for (const std::unique_ptr<RefreshRows>& rows : sources) has_rows[rows->table().rule] = true;
        for (std::size_t index = 0; index < has_rows.size(); ++index) {
            const TableRule& rule = pipeline_.tables[index];
            if (has_rows[index] || !request_.is_chosen(rule, named_by(rule))) continue;
            VerifiedTable& report = add_report(rule, named_by(rule));
            report.why_not_judged = source_traits(pipeline_).why_no_rows;
            report.is_incomplete =
                source_traits(pipeline_).can_load && !is_glob(rule.source) && why_not_judged(rule).empty();
        }
    }

    /// As `sharing_with`, also for several tables that one rule's pattern takes.
    [[nodiscard]] Sharing sharing_of(const TableRule& rule, const VerifiedTable& report) {
        std::vector<const TableRule*> others =
            rules_sharing(config_, pipeline_, rule, report.target, dry_run_.target(rule.into).namespaces());
        std::erase_if(others, [](const TableRule* other) { return other->mapping == MappingKind::ConsolidateMany; });
        const Sharing sharing = sharing_with(rule, others);
        if (!is_glob(rule.source)) return sharing;
        const bool has_twin = std::any_of(reports_.begin(), reports_.end(), [&](const VerifiedTable& other) {
            return other.source != report.source && other.target == report.target && other.into == report.into;
        });
        return has_twin || has_fixed_target(rule) ? Sharing::Mixed : sharing;
    }

    /// The constants that mark this source's rows, and all else absent.
    static std::vector<Value> own_rows(const RowComparator& comparator, Sharing sharing, Arena& arena) {
        std::vector<Value> own(comparator.table().columns.size());
        for (std::size_t index = 0; index < own.size(); ++index) {
            const PlannedColumn* const fill = comparator.fill_of(index);
            if (fill == nullptr || fill->from != PlannedColumn::From::Constant) continue;
            if (sharing != Sharing::ByRows && !comparator.is_in_key(index)) continue;
            const Value constant = fill->constant ? Value::text(*fill->constant) : Value::null();
            own[index] = conform(constant, comparator.table().columns[index], arena);
        }
        return own;
    }

    void compare(RefreshRows& rows, VerifiedTable& report) {
        const SourceTable& source = rows.table();
        const TableRule& rule = pipeline_.tables[source.rule];
        const Sharing sharing = sharing_of(rule, report);
        if (rule.mapping == MappingKind::Summarize) {
            if (sharing == Sharing::Mixed) return void(report.why_not_judged = "other sources add to the same sums");
            dry_run_.target(rule.into).begin_keeping(report.target);
        }
        Findings& findings = tables_.emplace_back(dry_run_, source, request_.ignored_columns, report, spill_);
        std::unique_ptr<Target>& scanner = scanners_[rule.into];
        if (!scanner) scanner = open_target(pipeline_.targets[rule.into], Access::ReadOnly);

        Arena arena;
        Sides sides{.found = FoundRows(*scanner, findings.comparator, own_rows(findings.comparator, sharing, arena))};
        read_sides(dry_run_, rows, findings, sides, request_);
        report.has_exit_that_posts = dry_run_.has_exit_that_posts(source.rule);
        if (!report.why_not_judged.empty()) return;
        findings.comparator.note_unfilled();
        note_bypassed_exits(source.rule, report);
        if (!findings.comparator.existing()) report.note("the target has no such table yet");

        std::string why_extras_may_stay;
        if (sharing == Sharing::Mixed) why_extras_may_stay = "other sources write to it too";
        if (rule.suppress.remove || rule.suppress.clear) why_extras_may_stay = "`suppress` keeps them";
        if (rule.keeps_dropped_partitions) why_extras_may_stay = "`dropped_partitions` keeps them";
        if (sides.has_unknown_keys) why_extras_may_stay = "some of the source's rows do not tell their key";
        pair_rows(dry_run_, source, sides, why_extras_may_stay, findings);
        findings.rest();
    }

    void note_bypassed_exits(std::size_t rule, VerifiedTable& report) const {
        const std::vector<ExitConfig>& exits = pipeline_.tables[rule].exits;
        constexpr PointSet shaping = bit_of(Point::BeforeInsert) | bit_of(Point::BeforeUpdate);
        for (std::size_t exit = 0; exit < exits.size(); ++exit) {
            if (exits[exit].bypass_refresh && (dry_run_.points_of(rule, exit) & shaping) != 0)
                report.note(fmt::format("what {} does to a row, since it has `on_refresh: bypass`", exits[exit].name));
        }
    }

    const Config& config_;
    const PipelineConfig& pipeline_;
    const RunOptions& options_;
    const VerifyRequest& request_;
    std::vector<VerifiedTable>& reports_;
    DryRun dry_run_;
    InFlightKeys in_flight_;
    std::vector<std::unique_ptr<Target>> scanners_;
    Spill spill_;
    std::deque<Findings> tables_;
};

}  // namespace

void VerifiedTable::note(const std::string& reason, const std::string& column) {
    const auto is_it = [&](const Caveat& caveat) { return caveat.column == column && caveat.reason == reason; };
    if (std::none_of(caveats.begin(), caveats.end(), is_it)) caveats.push_back({column, reason});
}

void verify(const Config& config, const PipelineConfig& pipeline, const RunOptions& options,
            const VerifyRequest& request, std::vector<VerifiedTable>& tables) {
    Verification(config, pipeline, options, request, tables).run();
}

std::vector<ComparedTable> compare_tables(const Config& config, const PipelineConfig& pipeline,
                                          const RunOptions& options, const TableChoice& is_chosen) {
    using Outcome = ComparedTable::Result;
    std::vector<VerifiedTable> reports;
    try {
        verify(config, pipeline, options, {.is_chosen = is_chosen}, reports);
    } catch (const Error& error) {
        if (error.failure().fault == Fault::Transient) throw;
        if (options.stop != nullptr && *options.stop) fail(Fault::Transient, code::restart, error.failure().cause);
        log::warning(fmt::format("subscription {}: a comparison has failed: {}", pipeline.name, error.what()));
        return {};
    }
    std::vector<ComparedTable> tables;
    for (const VerifiedTable& report : reports) {
        const bool is_judged = report.why_not_judged.empty();
        const Outcome outcome = is_judged && report.differences() > 0  ? Outcome::Differs
                                : is_judged && report.unexplained == 0 ? Outcome::Equal
                                                                       : Outcome::Unknown;
        tables.push_back(
            {report.source, report.into, report.target, outcome, report.in_flight > 0, report.has_exit_that_posts});
    }
    return tables;
}

}  // namespace rh::comparison
