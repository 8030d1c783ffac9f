#include "apply/load/refresh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "apply/commit/lost_tables.hpp"
#include "apply/load/refresh_meter.hpp"
#include "apply/load/refresh_notice.hpp"
#include "apply/stream.hpp"
#include "load/clearing.hpp"
#include "load/loader.hpp"
#include "load/order.hpp"

namespace rh {
namespace {

struct Reload : LoadTarget {
    std::unique_ptr<RefreshRows> rows;
    bool is_linked = false;  ///< By a foreign key that is enforced.
    TableApplier* table = nullptr;
};
using Reloads = std::vector<Reload>;

Reloads open_reloads(ChangeApplier& applier, const TableChoice& is_chosen) {
    Runtime& runtime = applier.runtime();
    Reloads listed;
    for (auto& rows :
         runtime.drivers.open_refresh(applier.pipeline(), is_chosen, runtime.config.limits, applier.catalog())) {
        const TableRule& rule = applier.pipeline().tables[rows->table().rule];
        const std::string name = target_name(rule, rows->table());
        if (const std::string pending = rows->pending_migration(); !pending.empty()) {
            fail_usage(
                rule.place,
                fmt::format("{} {}, which the target has yet to follow", rows->table().qualified_name(), pending),
                fmt::format("run `{}` first", runtime.command("migrate")));
        }
        const TableFacts facts =
            applier.targets()[rule.into]->connection().describe(name).value_or(TableFacts{.is_referenced = false});
        bool is_linked = facts.is_referenced || !facts.references.empty();
        for (const std::string& route : rule.routes) {
            const std::optional<TableFacts> routed = applier.targets()[rule.into]->connection().describe(route);
            is_linked = is_linked || (routed && (routed->is_referenced || !routed->references.empty()));
        }
        listed.push_back({{rule.into, name, facts.references, rule.mapping == MappingKind::ConsolidateMany},
                          std::move(rows),
                          is_linked});
    }
    if (listed.empty())
        fail_usage(applier.pipeline().place, "none of its tables is one of those asked for",
                   "mend the name after --table");
    std::vector<Reload*> unordered;
    for (Reload& reload : listed) unordered.push_back(&reload);
    Reloads ordered;
    for (Reload* reload : parents_first(unordered)) ordered.push_back(std::move(*reload));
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
            require_children(reload);
        }
    }

private:
    [[nodiscard]] bool is_reloaded(const TableRule& rule) const {
        return std::any_of(reloads_.begin(), reloads_.end(),
                           [&](const Reload& reload) { return &reload.table->rule() == &rule; });
    }

    /// A rule with a bare name learns its schema from the stream, whose held changes then claim another name.
    static bool holds_under_a_schema(TargetTransaction& target, const TableApplier& table, const Table& source) {
        if (!source.schema.empty() || target.held_keys().empty()) return false;
        constexpr std::uint64_t page_rows = 64;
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
                   fmt::format("run `{}` first, under the former mask if you have changed one, or `errors discard`",
                               applier_.runtime().command("errors replay")));
    }

    static void require_cleared_sums(const TableRule& rule) {
        if (rule.mapping != MappingKind::Summarize || !rule.suppress.clear) return;
        fail_usage(rule.place, "a refresh that does not clear would add its rows to the sums a second time",
                   "take `clear` out of `suppress` for the refresh");
    }

    void require_own_part(const TableApplier& table) const {
        const auto others = rules_sharing(applier_.runtime().config, pipeline_, table.rule(), table.target_name(),
                                          applier_.catalog().target_tables()[table.rule().into].namespaces);
        if (sharing_with(table.rule(), others) != Sharing::Mixed) return;
        for (const TableRule* other : others) {
            if (is_reloaded(*other)) continue;
            fail_usage(
                table.rule().place,
                fmt::format("clearing {} would also remove what {} has put there", table.target_name(), other->source),
                "refresh both together, or give each a constant column that marks its rows");
        }
    }

    void require_children(const Reload& parent) const {
        const TableRule& rule = parent.table->rule();
        if (rule.mapping != MappingKind::Standard && rule.mapping != MappingKind::Adaptive) return;
        std::vector<FilledTable> reloaded;
        for (const Reload& reload : reloads_) {
            if (reload.into == parent.into) reloaded.push_back({.target = reload.target, .is_reloaded = true});
        }
        require_safe_clear(applier_.targets()[parent.into]->connection(), {parent.target}, reloaded, rule.place);
        for (const std::string& route : rule.routes)
            require_safe_clear(applier_.targets()[parent.into]->connection(), {route}, reloaded, rule.place);
    }

    ChangeApplier& applier_;
    const PipelineConfig& pipeline_;
    const Reloads& reloads_;
};

/// Gives a refresh's changes ids of their own, and cuts its rows into the bursts that `fetch_unit` asks for.
class RefreshReader {
public:
    RefreshReader(Loader loader, std::int64_t timestamp, std::uint64_t fetch_unit)
        : loader_(std::move(loader)), timestamp_(timestamp), fetch_unit_(fetch_unit) {}

    Source::State read(Batch& batch) {
        bool has_more = false;
        try {
            has_more = loader_.read(batch);
        } catch (const Error&) {
            // What it has read until then is still applied.
            prepare(batch);
            throw;
        }
        prepare(batch);
        if (has_more) return Source::State::More;
        batch.boundaries.push_back({.end = static_cast<std::uint32_t>(batch.changes.size())});
        return Source::State::End;
    }

private:
    void prepare(Batch& batch) {
        constexpr std::uint64_t odd_multiplier = 0x9E3779B97F4A7C15;
        for (std::uint32_t index = 0; index < batch.changes.size(); ++index) {
            Origin& origin = batch.changes[index].origin;
            origin.digest += (static_cast<std::uint64_t>(timestamp_) + loader_.current()) * odd_multiplier;
            if (origin.timestamp == 0) origin.timestamp = timestamp_;
            if (fetch_unit_ == 0 || !is_record(batch.changes[index])) continue;
            if (rows_ > 0 && rows_ % fetch_unit_ == 0)
                batch.boundaries.push_back({.end = index, .chunk = Chunk::Uncommitted});
            ++rows_;
        }
    }

    Loader loader_;
    std::int64_t timestamp_;
    std::uint64_t fetch_unit_;
    std::uint64_t rows_ = 0;
};

void lock_alone(Targets& targets) {
    for (const std::unique_ptr<TargetTransaction>& target : targets) {
        if (target->is_closed()) continue;
        target->write_lock().make_exclusive();
        target->ensure_begun();
        target->queue().wait();
        target->write_lock().take();
    }
}

/// An enforced foreign key ties a table to the moment of the others, and a pipe could not wait for a table.
bool can_run_beside_stream(ChangeApplier& applier, const Reloads& reloads) {
    const std::optional<SourceConfig>& source = applier.pipeline().source;
    return source && source->driver->rereading(*source) != Rereading::Impossible &&
           std::ranges::none_of(reloads, &Reload::is_linked) &&
           std::ranges::all_of(applier.targets(), [](const auto& target) { return target->traits().is_server; });
}

/// Lets lost tables be set up, which notes them anew.
void forget_lost(const PipelineConfig& pipeline, Targets& targets, const Reloads& reloads) {
    for (const Reload& reload : reloads) {
        TargetTransaction& target = *targets[reload.into];
        target.ensure_begun();
        if (target.table_watch().look(reload.target)) target.table_watch().forget(reload.target);
        for (const std::string& route : pipeline.tables[reload.rows->table().rule].routes) {
            if (target.table_watch().look(route)) target.table_watch().forget(route);
        }
    }
}

/// Saves the places at which tables that came from the stream's own source join it.
void save_bookmarks(ChangeApplier& applier, const Reloads& reloads) {
    BookmarkProgress progress(applier.targets(), applier.pipeline().name);
    bool has_any = false;
    for (const Reload& reload : reloads) {
        const std::optional<Bookmark> at = reload.rows->bookmark(progress.loaded()[reload.into]);
        if (at) progress.reach(*at);
        has_any = has_any || at;
    }
    for (std::size_t index = 0; has_any && index < applier.targets().size(); ++index) {
        TargetTransaction& target = *applier.targets()[index];
        if (target.is_closed()) continue;
        progress.save(index);
        target.write_lock().publish_new_bookmarks();
    }
}

}  // namespace

bool refresh(const ApplyContext& context, const RefreshRequest& request) {
    ChangeApplier& applier = context.applier;
    const PipelineConfig& pipeline = applier.pipeline();
    Targets& targets = applier.targets();
    Runtime& runtime = applier.runtime();
    runtime.drivers.prepare_refresh(pipeline);
    if (!std::ranges::all_of(targets, &TargetTransaction::try_to_refresh))
        fail(Fault::Transient, code::locked, "another refresh of this subscription is running", "wait for it to end");
    note_lost_tables(targets);
    lock_alone(targets);
    Reloads reloads = open_reloads(applier, request.is_chosen);

    RefreshNotice notice(targets, pipeline.name);
    for (const Reload& reload : reloads) notice.add(reload.into, reload.target, reload.rows->table().qualified_name());
    const bool is_beside_stream = can_run_beside_stream(applier, reloads);
    bool is_alone = !is_beside_stream;
    if (is_beside_stream) {
        notice.post();
        for (const std::unique_ptr<TargetTransaction>& target : targets) {
            target->write_lock().publish_error_edits();
            target->commit();
            target->write_lock().make_shared();
        }
    }
    std::vector<Loader::Table> tables;
    forget_lost(pipeline, targets, reloads);
    for (Reload& reload : reloads) {
        reload.table = &applier.table_for(reload.rows->table());
        tables.push_back({reload.rows.get()});
    }
    Checks(applier, reloads).run();

    const BurstConfig one_commit{.unit = BurstConfig::Unit::All, .rate = pipeline.burst.rate};
    Progress none;
    BurstRunner bursts(context, one_commit, none);
    RefreshReader rows(Loader(std::move(tables), 0), request.timestamp,
                       pipeline.burst.unit == BurstConfig::Unit::Exact ? pipeline.burst.fetch_unit : 0);
    ReadAhead reader([&](Batch& batch) { return rows.read(batch); }, runtime.config.limits.read_ahead);
    RefreshMeter meter(bursts);
    const bool has_ended = feed(bursts, reader, runtime, [&](const Batch* batch) {
        // Exits that use other tables could hold rows that the stream waits for, while this waits for the stream.
        if (has_load_effects(targets) && !std::exchange(is_alone, true)) {
            bursts.let_go_of_batches();
            lock_alone(targets);
        }
        if (batch == nullptr) return;
        if (const std::optional<LoadProgress> written = meter.before(*batch)) {
            notice.update(*written);
            if (request.on_progress) request.on_progress(*written);
        }
    });
    if (!has_ended) return false;
    lock_alone(targets);
    notice.withdraw();
    for (const std::unique_ptr<TargetTransaction>& target : targets) {
        if (is_beside_stream && !target->is_closed()) target->write_lock().publish_error_edits();
    }
    save_bookmarks(applier, reloads);
    for (const Reload& reload : reloads) {
        TargetTransaction& target = *targets[reload.into];
        // One that was set up before the refresh began has not been noted again.
        if (!target.is_closed() && !target.table_watch().has_mark(reload.target))
            target.table_watch().note(reload.target);
    }
    applier.privacy().announce_new_rules();
    bursts.finish(true);
    context.commit_hooks.after_checkpoint(true);
    return true;
}

}  // namespace rh
