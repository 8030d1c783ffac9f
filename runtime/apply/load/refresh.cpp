#include "apply/load/refresh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <utility>

#include "apply/stream.hpp"

namespace rh {
namespace {

struct Reload {
    std::unique_ptr<RefreshRows> rows;
    TableApplier* table = nullptr;
};
using Reloads = std::vector<Reload>;

bool references(const std::optional<TableFacts>& child, const std::string& parent) {
    return child && child->table.name != parent &&
           std::count(child->references.begin(), child->references.end(), parent) > 0;
}

/// `consolidate_many` makes no rows, so it needs those of the table's other sources.
bool fills_rows_of(const TableApplier& filler, const TableApplier& maker) {
    return filler.rule().mapping == MappingKind::ConsolidateMany &&
           maker.rule().mapping != MappingKind::ConsolidateMany && filler.target_name() == maker.target_name();
}

/// Parents before their children, rows before what fills them, and otherwise as listed.
Reloads in_loading_order(Reloads unordered) {
    Reloads ordered;
    while (!unordered.empty()) {
        auto next = std::find_if(unordered.begin(), unordered.end(), [&](const Reload& child) {
            return std::none_of(unordered.begin(), unordered.end(), [&](const Reload& parent) {
                return references(child.table->plan().existing, parent.table->target_name()) ||
                       fills_rows_of(*child.table, *parent.table);
            });
        });
        if (next == unordered.end()) next = unordered.begin();
        ordered.push_back(std::move(*next));
        unordered.erase(next);
    }
    return ordered;
}

/// Refuses a reload that would lose what is not its own.
class Checks {
public:
    Checks(ChangeApplier& applier, const Reloads& reloads)
        : applier_(applier), pipeline_(applier.pipeline()), reloads_(reloads) {}

    void run() const {
        for (const Reload& reload : reloads_) {
            require_nothing_held(*reload.table, reload.rows->table());
            require_cleared_sums(reload.table->rule());
            require_own_part(*reload.table);
        }
        for (std::size_t into = 0; into < applier_.targets().size(); ++into) require_children(into);
    }

private:
    [[nodiscard]] bool is_reloaded(const TableRule& rule) const {
        return std::any_of(reloads_.begin(), reloads_.end(),
                           [&](const Reload& reload) { return &reload.table->rule() == &rule; });
    }

    /// A rule with a bare name learns its schema from the stream, whose held changes then claim another name.
    static bool holds_under_a_schema(TargetTransaction& target, const TableApplier& table, const Table& source) {
        if (!source.schema.empty() || target.held_keys().empty()) return false;
        constexpr std::uint64_t page_rows = 500;
        const auto is_its = [&](const state::ErrorRow& row) {
            return row.target_table == table.target_name() && row.table_name.ends_with("." + source.name);
        };
        for (auto rows = target.quarantine().table().page(0, page_rows, true); !rows.empty();
             rows = target.quarantine().table().page(rows.back().id, page_rows, true)) {
            if (std::any_of(rows.begin(), rows.end(), is_its)) return true;
        }
        return false;
    }

    void require_nothing_held(const TableApplier& table, const Table& source) const {
        TargetTransaction& target = *applier_.targets()[table.rule().into];
        const state::HeldKey whole_table =
            table.held_key_maker().held_key({.operation = Operation::Clear}, applier_.cipher());
        if (!target.held_keys().blocks(whole_table) && !holds_under_a_schema(target, table, source)) return;
        fail_usage(table.rule().place,
                   fmt::format("changes to {} are held, and would undo the refresh when replayed", table.target_name()),
                   fmt::format("run `{}` or `errors discard` first", applier_.runtime().command("errors replay")));
    }

    static void require_cleared_sums(const TableRule& rule) {
        if (rule.mapping != MappingKind::Summarize || !rule.suppress.clear) return;
        fail_usage(rule.place, "a refresh that does not clear would add its rows to the sums a second time",
                   "take `clear` out of `suppress` for the refresh");
    }

    void require_own_part(const TableApplier& table) const {
        const auto others = rules_sharing(applier_.runtime().config, pipeline_, table.rule(), table.target_name());
        if (sharing_with(table.rule(), others) != Sharing::Mixed) return;
        for (const TableRule* other : others) {
            if (is_reloaded(*other)) continue;
            fail_usage(
                table.rule().place,
                fmt::format("clearing {} would also remove what {} has put there", table.target_name(), other->source),
                "refresh both together, or give each a constant column that marks its rows");
        }
    }

    /// A foreign key would either refuse the clear or cascade it.
    void require_children(std::size_t into) const {
        std::set<std::string> reloaded;
        std::map<std::string, const TableApplier*> cleared;
        for (const Reload& reload : reloads_) {
            const TableRule& rule = reload.table->rule();
            if (rule.into != into) continue;
            reloaded.insert(reload.table->target_name());
            if (rule.mapping == MappingKind::Standard || rule.mapping == MappingKind::Adaptive)
                cleared.emplace(reload.table->target_name(), reload.table);
        }
        if (cleared.empty()) return;
        Target& connection = applier_.targets()[into]->connection();
        for (const auto& [name, definition] : tables_that_give_types(pipeline_, into, connection)) {
            if (reloaded.contains(name)) continue;
            const TableFacts facts = connection.describe(name).value_or(TableFacts());
            for (const std::string& referenced : facts.references) {
                const auto parent = cleared.find(referenced);
                if (parent == cleared.end()) continue;
                if (connection.open_table(definition)->count(std::vector<Value>(definition.columns.size())) == 0) break;
                fail_usage(
                    parent->second->rule().place,
                    fmt::format("rows of {} have a foreign key to {}, which the refresh clears", name, referenced),
                    "refresh both together");
            }
        }
    }

    ChangeApplier& applier_;
    const PipelineConfig& pipeline_;
    const Reloads& reloads_;
};

/// The changes of a refresh: each table's begin and clear, children first; then each table's rows and end.
class Script {
public:
    Script(const Reloads& reloads, std::int64_t timestamp) : reloads_(reloads), timestamp_(timestamp) {}

    Source::State read(Batch& batch) {
        if (!std::exchange(has_cleared_, true)) {
            for (auto reload = reloads_.rbegin(); reload != reloads_.rend(); ++reload) {
                add_step(batch, *reload, Operation::RefreshBegin);
                add_step(batch, *reload, Operation::Clear);
            }
            return Source::State::More;
        }
        const Reload& reload = reloads_[loading_];
        const bool has_more = reload.rows->read(batch);
        for (Change& change : batch.changes) stamp(change.origin);
        rows_ += batch.changes.size();
        const std::optional<double> part = has_more ? reload.rows->progress() : 1;
        fraction_ = part ? (static_cast<double>(loading_) + *part) / static_cast<double>(reloads_.size()) : -1;
        if (has_more) return Source::State::More;
        add_step(batch, reload, Operation::RefreshEnd);
        if (++loading_ < reloads_.size()) return Source::State::More;
        batch.boundaries.push_back({.end = static_cast<std::uint32_t>(batch.changes.size())});
        return Source::State::End;
    }

    /// Safe on the applying thread.
    [[nodiscard]] RefreshProgress progress() const {
        const double fraction = fraction_;
        return {rows_, fraction < 0 ? std::nullopt : std::optional(fraction)};
    }

private:
    void add_step(Batch& batch, const Reload& reload, Operation operation) const {
        Change change{.operation = operation, .delivery = Delivery::Refresh, .table = &reload.rows->table()};
        change.origin.position = "refresh";
        change.origin.digest = change.table->slot << 8 | static_cast<std::uint64_t>(operation);
        stamp(change.origin);
        batch.changes.push_back(change);
    }

    void stamp(Origin& origin) const {
        constexpr std::uint64_t odd_multiplier = 0x9E3779B97F4A7C15;
        origin.digest += (static_cast<std::uint64_t>(timestamp_) + loading_) * odd_multiplier;
        if (origin.timestamp == 0) origin.timestamp = timestamp_;
    }

    const Reloads& reloads_;
    std::int64_t timestamp_;
    bool has_cleared_ = false;
    std::size_t loading_ = 0;
    std::atomic<std::uint64_t> rows_ = 0;
    std::atomic<double> fraction_ = 0;
};

/// Saves the places at which tables that came from the stream's own source join it.
void save_bookmarks(ChangeApplier& applier, const Reloads& reloads) {
    BookmarkProgress progress(applier.targets(), applier.pipeline().name);
    bool has_any = false;
    for (const Reload& reload : reloads) {
        const std::optional<Bookmark> at = reload.rows->bookmark();
        if (at) progress.reach({at->part, at->sequence, at->offset, at->line, at->digest, at->epoch, at->state});
        has_any = has_any || at;
    }
    for (std::size_t target = 0; has_any && target < applier.targets().size(); ++target) {
        if (applier.targets()[target]->is_closed()) continue;
        progress.save(target);
        applier.targets()[target]->write_lock().publish_new_bookmarks();
    }
}

}  // namespace

bool refresh(const ApplyContext& context, const RefreshRequest& request) {
    ChangeApplier& applier = context.applier;
    Runtime& runtime = applier.runtime();
    runtime.drivers.prepare_refresh(applier.pipeline());
    for (const std::unique_ptr<TargetTransaction>& target : applier.targets()) {
        target->write_lock().make_exclusive();
        target->ensure_begun();
    }
    Reloads reloads;
    for (auto& rows : runtime.drivers.open_refresh(applier.pipeline(), request.is_chosen, runtime.config.limits,
                                                   applier.catalog())) {
        TableApplier& table = applier.table_for(rows->table());
        reloads.push_back({std::move(rows), &table});
    }
    if (reloads.empty())
        fail_usage(applier.pipeline().place, "none of its tables is one of those asked for",
                   "mend the name after --table");
    reloads = in_loading_order(std::move(reloads));
    Checks(applier, reloads).run();

    const BurstConfig one_burst{.unit = BurstConfig::Unit::All, .rate = applier.pipeline().burst.rate};
    Progress none;
    BurstRunner bursts(context, one_burst, none);
    Script script(reloads, request.timestamp);
    ReadAhead reader([&](Batch& batch) { return script.read(batch); }, runtime.config.limits.read_ahead);
    const bool has_ended = feed(bursts, reader, runtime, [&](const Batch* /*batch*/) {
        if (request.on_progress) request.on_progress(script.progress());
    });
    if (!has_ended) return false;
    save_bookmarks(applier, reloads);
    bursts.finish(true);
    return true;
}

}  // namespace rh
