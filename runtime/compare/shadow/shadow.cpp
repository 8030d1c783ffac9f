#include "compare/shadow/shadow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "compare/dry_run/pending_changes.hpp"
#include "compare/partitioned_hashes.hpp"
#include "compare/shadow/fields.hpp"
#include "drivers/list.hpp"
#include "mapping/plan.hpp"
#include "model/row_json.hpp"

namespace rh::comparison {
namespace {

/// So many of a table's first changes go through the present side twice, which shows what differs by itself.
constexpr std::uint64_t changes_taken_twice = 2'048;

/// A result's record starts with these, and goes on with names and values in turn.
enum Head : std::size_t { table_at, position_at, operation_at, head_size };

using Fields = std::map<std::string_view, Value>;

/// The input of both sides, with the way in which one of them decodes it.
PipelineConfig reading(const ShadowSide& side, const PipelineConfig& present, const ShadowRequest& request) {
    PipelineConfig pipeline = side.pipeline;
    const SourceConfig& own = *side.pipeline.source;
    SourceConfig& source = pipeline.source.emplace(*present.source);
    if (!request.changes.empty())
        source = file_source(request.changes == "-" ? "-" : std::filesystem::absolute(request.changes), "--changes");
    if (own.driver->traits.decodes_records) source.format = own.format;
    source.drop_resent = own.drop_resent;
    source.unavailable_value = own.unavailable_value;
    source.date_order = own.date_order;

    if (source.driver->rereading(source) == Rereading::Impossible) {
        fail_usage(source.place, "a pipe cannot be read once for each side",
                   "save its changes to a file, and name that with --changes");
    }
    return pipeline;
}

/// A fault that would stop a run at this change is its result too.
const Result& result_of(DryRun& dry_run, const Change& change, Result& stopped) {
    try {
        return dry_run.take(change, DryRun::Manner::WithEffects);
    } catch (const Error& error) {
        if (error.failure().fault != Fault::Fatal) throw;
        return stopped = {.failed = ChangeFailure{error.failure()}};
    }
}

std::string_view shown_name(std::string_view name) {
    return name.substr(name.starts_with(field::column_mark) ? 1 : 0);
}

std::string as_json(const Fields& fields, std::string_view name) {
    const auto found = fields.find(name);
    if (found == fields.end()) return {};
    // It reads {"":VALUE}.
    const std::string object = row_as_json({.columns = {Column()}}, {&found->second, 1});
    return object.substr(4, object.size() - 5);
}

std::vector<std::string_view> differing_names(const Fields& a, const Fields& b) {
    std::vector<std::string_view> names;
    for (const auto& [name, value] : a) {
        if (const auto other = b.find(name); other == b.end() || other->second != value) names.push_back(name);
    }
    for (const auto& [name, value] : b) {
        if (!a.contains(name)) names.push_back(name);
    }
    return names;
}

Fields by_name(const std::vector<NamedValue>& listed) {
    Fields fields;
    for (const NamedValue& named : listed) fields[named.name] = named.value;
    return fields;
}

class Shadowing {
public:
    Shadowing(const ShadowSide& present, const ShadowSide& candidate, const RunOptions& options,
              const ShadowRequest& request)
        : request_(request),
          present_(present, reading(present, present.pipeline, request), options),
          candidate_(candidate, reading(candidate, present.pipeline, request), options),
          twin_(present.config, reading(present, present.pipeline, request), {.stop = options.stop}) {}

    std::vector<ShadowedTable> run() {
        Bookmarks bookmarks = request_.changes.empty() ? stored_bookmarks(present_.dry_run) : Bookmarks(1);
        // What a table's load has included depends on its target, and both sides must get the same changes.
        if (source_traits(present_.dry_run.pipeline()).can_load) {
            for (std::vector<Bookmark>& of_target : bookmarks)
                std::erase_if(of_target, [](const Bookmark& bookmark) { return !bookmark.part.empty(); });
        }
        for (const Clock::time_point end = Clock::now() + request_.wait; Clock::now() < end;) {
            twin_.require_no_stop();
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
        }
        present_.pending.start(bookmarks);
        present_.pending.read([&](const Batch& batch) {
            for (const Boundary& boundary : batch.boundaries)
                ends_[std::string(boundary.bookmark.part)] = boundary.bookmark.sequence;
            for (std::span rest = batch.changes; !rest.empty(); rest = rest.subspan(1)) take_first(present_, rest);
        });
        candidate_.pending.start(bookmarks);
        candidate_.pending.read([&](const Batch& batch) {
            for (std::span rest = batch.changes; !rest.empty(); rest = rest.subspan(1)) {
                const Change& change = rest.front();
                // More may have come since the present side ended.
                const auto end = ends_.find(std::string_view(change.origin.part));
                if (end != ends_.end() && change.origin.sequence <= end->second) take_first(candidate_, rest);
            }
        });
        PartitionedHashes::pair_unequal(
            present_.hashes, candidate_.hashes, [&](PartitionedHashes::Group a, PartitionedHashes::Group b) {
                twin_.require_no_stop();
                for (std::size_t at = 0; at < std::max(a.size(), b.size()); ++at)
                    compare(at < a.size() ? a[at].place : 0, at < b.size() ? b[at].place : 0);
            });
        for (ShadowedTable& table : tables_) std::sort_heap(table.examples.begin(), table.examples.end(), is_earlier);
        return std::move(tables_);
    }

private:
    /// What is known of one source table on one side.
    struct Slot {
        std::optional<std::size_t> table;  ///< In `tables_`; nothing where it is not chosen.
        std::uint64_t changes = 0;
        bool has_noted_exits = false;
    };

    struct Side {
        Side(const ShadowSide& side, const PipelineConfig& reading, const RunOptions& options)
            : written(side.pipeline), dry_run(side.config, reading, options), pending(dry_run) {
            dry_run.prepare_declared();
        }

        const PipelineConfig& written;
        DryRun dry_run;
        PendingChanges pending;
        std::map<std::size_t, Slot> slots;
        Spill records;
        PartitionedHashes hashes{records};
        std::uint64_t changes = 0;
        SpiltRow storage;
    };

    static bool is_earlier(const DifferentChange& a, const DifferentChange& b) { return a.order < b.order; }

    Slot& slot_of(Side& side, const SourceTable* source) {
        const auto [slot, is_new] = side.slots.try_emplace(source != nullptr ? source->slot + 1 : 0);
        if (!is_new) return slot->second;
        ShadowedTable table{.source = "(unreadable)"};
        if (source != nullptr) {
            const TableRule& rule = side.written.tables[source->rule];
            if (!request_.is_chosen(rule, *source)) return slot->second;
            table = {.source = source->qualified_name(), .target = target_name(rule, *source)};
        }
        const auto [index, is_first] = indexes_.try_emplace({table.source, table.target}, tables_.size());
        if (is_first) tables_.push_back(std::move(table));
        slot->second.table = index->second;
        return slot->second;
    }

    void take_first(Side& side, std::span<const Change> rest) {
        const Change& change = rest.front();
        Slot& slot = slot_of(side, change.table);
        if (!slot.table) return;
        ShadowedTable& table = tables_[*slot.table];
        const TableRule* const rule = change.table != nullptr ? &side.written.tables[change.table->rule] : nullptr;
        side.dry_run.look_ahead(rest);
        const Result& result = result_of(side.dry_run, change, stopped_);
        arena_.clear();
        list_fields(change, result, rule, arena_, fields_);
        note_caveats(side, slot, change, result);
        if (&side == &present_ && ++slot.changes <= changes_taken_twice) {
            std::vector<NamedValue> again;
            list_fields(change, result_of(twin_, change, stopped_), rule, arena_, again);
            for (const std::string_view name : differing_names(by_name(fields_), by_name(again)))
                table.unstable_fields.emplace(shown_name(name));
        }
        // A change that both sides list is counted on the present one.
        if (&side == &present_ && is_record(change)) ++table.changes;

        record_ = {Value::integer(static_cast<std::int64_t>(*slot.table)), Value::text(change.origin.position),
                   Value::integer(static_cast<std::int64_t>(change.operation))};
        std::uint64_t key = hash_value(Value::text(change.origin.part), 0);
        key = hash_value(Value::integer(static_cast<std::int64_t>(change.origin.sequence)), key);
        key = hash_value(record_[operation_at], hash_value(record_[table_at], key));
        std::uint64_t digest = 0;
        for (const NamedValue& named : fields_) {
            record_.insert(record_.end(), {Value::text(named.name), named.value});
            digest += hash_value(named.value, hash_value(Value::text(named.name), key));
        }
        side.hashes.add({key, digest, side.records.add(record_, ++side.changes)});
    }

    void note_caveats(const Side& side, Slot& slot, const Change& change, const Result& result) {
        std::set<std::string>& caveats = tables_[*slot.table].caveats;
        if (result.has_read_target && !result.is_doubtful)
            caveats.emplace("an exit's queries see the target as it is now, without the changes before");
        if (result.is_doubtful)
            caveats.emplace("an exit's `run`, or `sql` that writes, is compared as asked for, and not carried out");
        if (change.table == nullptr || result.failed || std::exchange(slot.has_noted_exits, true)) return;
        const std::vector<ExitConfig>& exits = side.written.tables[change.table->rule].exits;
        for (std::size_t exit = 0; exit < exits.size(); ++exit) {
            if ((side.dry_run.points_of(change.table->rule, exit) & after_points) != 0)
                caveats.insert(fmt::format("the after points of {} are not called", exits[exit].name));
        }
    }

    /// With no place, the fields of a change that the side does not list.
    static Fields read(Side& side, std::uint64_t place, Row& head, std::uint64_t& order) {
        if (place == 0) return {{field::result, Value::text("not listed")}};
        head = side.storage.read(side.records, place);
        order = side.storage.number();
        Fields fields;
        for (std::size_t at = head_size; at < head.size(); at += 2) fields[head[at].as_string()] = head[at + 1];
        return fields;
    }

    [[nodiscard]] bool is_left_out(const ShadowedTable& table, std::string_view name) const {
        const std::string shown(shown_name(name));
        const auto is_named = [&](const std::string& ignored) {
            return shown == ignored || shown == "old " + ignored || table.target + "." + shown == ignored ||
                   shown == "emit " + ignored;
        };
        return table.unstable_fields.contains(shown) ||
               (name != shown &&
                std::any_of(request_.ignored_columns.begin(), request_.ignored_columns.end(), is_named));
    }

    void compare(std::uint64_t present_place, std::uint64_t candidate_place) {
        Row head;
        DifferentChange example;
        const Fields candidate = read(candidate_, candidate_place, head, example.order);
        const Fields present = read(present_, present_place, head, example.order);
        ShadowedTable& table = tables_[static_cast<std::size_t>(head[table_at].as_integer())];
        const auto operation = static_cast<Operation>(head[operation_at].as_integer());
        if (operation > Operation::Clear && (present_place == 0 || candidate_place == 0)) return;
        if (present_place == 0) ++table.changes;

        std::vector<std::string_view> names = {field::result};
        if (present.at(field::result) == candidate.at(field::result)) names = differing_names(present, candidate);
        std::erase_if(names, [&](std::string_view name) { return is_left_out(table, name); });
        if (names.empty()) return;
        ++table.differing;
        for (const std::string_view name : names) ++table.differing_fields[std::string(shown_name(name))];

        std::vector<DifferentChange>& examples = table.examples;
        if (examples.size() >= request_.most_examples) {
            if (examples.empty() || !is_earlier(example, examples.front())) return;
            std::pop_heap(examples.begin(), examples.end(), is_earlier);
            examples.pop_back();
        }
        example.position = head[position_at].as_string();
        example.operation = name_of(operation);
        for (const std::string_view name : names) {
            example.fields.push_back({std::string(shown_name(name)), as_json(present, name), as_json(candidate, name),
                                      name != shown_name(name)});
        }
        examples.push_back(std::move(example));
        std::push_heap(examples.begin(), examples.end(), is_earlier);
    }

    const ShadowRequest& request_;
    Side present_;
    Side candidate_;
    DryRun twin_;
    std::map<std::string, std::uint64_t, std::less<>> ends_;
    std::vector<ShadowedTable> tables_;
    std::map<std::pair<std::string, std::string>, std::size_t> indexes_;

    Result stopped_;
    Arena arena_;
    std::vector<NamedValue> fields_;
    std::vector<Value> record_;
};

}  // namespace

std::vector<ShadowedTable> shadow(const ShadowSide& present, const ShadowSide& candidate, const RunOptions& options,
                                  const ShadowRequest& request) {
    return Shadowing(present, candidate, options, request).run();
}

}  // namespace rh::comparison
