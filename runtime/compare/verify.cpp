#include "compare/verify.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compare/pairing.hpp"
#include "compare/repair.hpp"
#include "config/words.hpp"
#include "model/conform.hpp"
#include "target/open.hpp"
#include "wiring/drivers.hpp"

namespace rh::comparison {
namespace {

bool is_glob(const TableConfig& entry) {
    return entry.source.find_first_of("*?[") != std::string::npos;
}

/// Why an entry's target is not what a refresh would leave; empty where it is.
std::string why_not_judged(const TableConfig& entry) {
    using Rule = ConflictRule::Kind;
    if (entry.mapping == MappingKind::Audit) return "an audit table holds past changes, which the source no longer has";
    if (entry.suppress.insert || entry.suppress.update) return "`suppress` leaves out its inserts or updates";
    if (entry.suppress.remove && entry.mapping == MappingKind::Summarize)
        return "`suppress` keeps deleted rows in its sums";
    if (entry.conflict.kind != Rule::None && entry.conflict.kind != Rule::SourceWins)
        return fmt::format("under `conflict: {}` the target may rightly differ", name_of(entry.conflict.kind));
    return {};
}

/// A table that the stream loads has a bookmark of its own once it is loaded; one with a line has lapsed.
bool awaits_load(const MapConfig& map, const RefreshRows& rows, const Bookmarks& bookmarks) {
    const std::optional<Bookmark> own = rows.bookmark();
    if (!own || !map.source->initial_refresh) return false;
    const std::vector<Bookmark>& stored = bookmarks[map.tables[rows.table().entry].into];
    return std::none_of(stored.begin(), stored.end(),
                        [&](const Bookmark& bookmark) { return bookmark.part == own->part && bookmark.line == 0; });
}

class Verification {
public:
    Verification(const Config& config, const MapConfig& map, const RunOptions& options, const VerifyRequest& request,
                 std::vector<VerifiedTable>& reports)
        : config_(config),
          map_(map),
          options_(options),
          request_(request),
          reports_(reports),
          rehearsal_(config, map, options),
          excuser_(rehearsal_),
          scanners_(map.targets.size()) {}

    void run() {
        std::vector<std::unique_ptr<RefreshRows>> sources =
            BuiltInDrivers().open_refresh(rehearsal_.map(), request_.is_chosen, config_.limits, rehearsal_.catalog());
        std::stable_sort(sources.begin(), sources.end(),
                         [](const auto& a, const auto& b) { return a->table().entry < b->table().entry; });
        // Findings point to their reports.
        reports_.reserve(sources.size() + map_.tables.size());
        for (const std::unique_ptr<RefreshRows>& rows : sources) {
            const TableConfig& entry = map_.tables[rows->table().entry];
            add_report(entry, rows->table()).why_not_judged =
                awaits_load(map_, *rows, excuser_.bookmarks()) ? "it has not been loaded yet" : why_not_judged(entry);
        }
        add_entries_without_rows(sources);
        for (std::size_t index = 0; index < sources.size(); ++index) {
            if (reports_[index].why_not_judged.empty()) compare(*sources[index], reports_[index]);
        }
        sources.clear();

        excuser_.catch_up(tables_);
        std::vector<Tally> differences;
        for (Findings& table : tables_) differences.push_back(table.judge(request_.most_examples));
        if (request_.repairs) repair(config_, map_, options_, excuser_, tables_, std::move(differences));
    }

private:
    VerifiedTable& add_report(const TableConfig& entry, const Table& source) {
        return reports_.emplace_back(
            VerifiedTable{source.qualified_name(), target_name(entry, source), map_.targets[entry.into].name});
    }

    void add_entries_without_rows(const std::vector<std::unique_ptr<RefreshRows>>& sources) {
        std::vector<bool> has_rows(map_.tables.size());
        for (const std::unique_ptr<RefreshRows>& rows : sources) has_rows[rows->table().entry] = true;
        for (std::size_t index = 0; index < has_rows.size(); ++index) {
            const TableConfig& entry = map_.tables[index];
            if (has_rows[index] || !request_.is_chosen(entry, named_by(entry))) continue;
            add_report(entry, named_by(entry)).why_not_judged = map_.source->kind == SourceKind::Postgres
                                                                    ? "the publication has no such table"
                                                                    : "it has no `refresh` to be compared with";
        }
    }

    /// As `sharing_with`, also for several tables that one entry's pattern takes.
    [[nodiscard]] Sharing sharing_of(const TableConfig& entry, const VerifiedTable& report) const {
        std::vector<const TableConfig*> others = entries_sharing(config_, map_, entry, report.target);
        std::erase_if(others, [](const TableConfig* other) { return other->mapping == MappingKind::ConsolidateMany; });
        const Sharing sharing = sharing_with(entry, others);
        if (!is_glob(entry)) return sharing;
        const bool has_twin = std::any_of(reports_.begin(), reports_.end(), [&](const VerifiedTable& other) {
            return other.source != report.source && other.target == report.target && other.into == report.into;
        });
        return has_twin || !entry.target.empty() ? Sharing::Mixed : sharing;
    }

    /// The constants that mark this source's rows, and all else absent.
    static std::vector<Value> own_rows(const Yardstick& yardstick, Sharing sharing, Arena& arena) {
        std::vector<Value> own(yardstick.table().columns.size());
        for (std::size_t index = 0; index < own.size(); ++index) {
            const PlannedColumn* const fill = yardstick.fill_of(index);
            if (fill == nullptr || fill->from != PlannedColumn::From::Constant) continue;
            if (sharing != Sharing::ByRows && !yardstick.is_in_key(index)) continue;
            const Value constant = fill->constant ? Value::text(*fill->constant) : Value::null();
            own[index] = conform(constant, yardstick.table().columns[index], arena);
        }
        return own;
    }

    void compare(RefreshRows& rows, VerifiedTable& report) {
        const SourceTable& source = rows.table();
        const TableConfig& entry = map_.tables[source.entry];
        const Sharing sharing = sharing_of(entry, report);
        if (entry.mapping == MappingKind::Summarize) {
            if (sharing == Sharing::Mixed) return void(report.why_not_judged = "other sources add to the same sums");
            rehearsal_.target(entry.into).begin_keeping(report.target);
        }
        Findings& findings = tables_.emplace_back(rehearsal_, source, request_.ignored_columns, report, spill_);
        std::unique_ptr<Target>& scanner = scanners_[entry.into];
        if (!scanner) scanner = open_target(map_.targets[entry.into], Access::ReadOnly);

        Arena arena;
        Sides sides{.found = FoundRows(*scanner, findings.yardstick, own_rows(findings.yardstick, sharing, arena))};
        read_sides(rehearsal_, rows, findings, sides, request_);
        if (!report.why_not_judged.empty()) return;
        findings.yardstick.note_unfilled();
        note_bypassed_exits(source.entry, report);
        if (!findings.yardstick.existing()) report.note("the target has no such table yet");

        std::string why_extras_may_stay;
        if (sharing == Sharing::Mixed) why_extras_may_stay = "other sources write to it too";
        if (entry.suppress.remove || entry.suppress.clear) why_extras_may_stay = "`suppress` keeps them";
        if (sides.has_unknown_keys) why_extras_may_stay = "some of the source's rows do not tell their key";
        pair_rows(rehearsal_, source, sides, why_extras_may_stay, findings);
        findings.rest();
    }

    void note_bypassed_exits(std::size_t entry, VerifiedTable& report) const {
        const std::vector<ExitConfig>& exits = map_.tables[entry].exits;
        constexpr PointSet shaping = bit_of(Point::BeforeInsert) | bit_of(Point::BeforeUpdate);
        for (std::size_t exit = 0; exit < exits.size(); ++exit) {
            if (exits[exit].bypass_refresh && (rehearsal_.points_of(entry, exit) & shaping) != 0)
                report.note(fmt::format("what {} does to a row, since it has `on_refresh: bypass`", exits[exit].name));
        }
    }

    const Config& config_;
    const MapConfig& map_;
    const RunOptions& options_;
    const VerifyRequest& request_;
    std::vector<VerifiedTable>& reports_;
    Rehearsal rehearsal_;
    Excuser excuser_;
    std::vector<std::unique_ptr<Target>> scanners_;
    Spill spill_;
    std::deque<Findings> tables_;
};

}  // namespace

void VerifiedTable::note(const std::string& reason, const std::string& column) {
    const auto is_it = [&](const Caveat& caveat) { return caveat.column == column && caveat.reason == reason; };
    if (std::none_of(caveats.begin(), caveats.end(), is_it)) caveats.push_back({column, reason});
}

void verify(const Config& config, const MapConfig& map, const RunOptions& options, const VerifyRequest& request,
            std::vector<VerifiedTable>& tables) {
    Verification(config, map, options, request, tables).run();
}

}  // namespace rh::comparison
