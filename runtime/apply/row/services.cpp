#include "apply/row/services.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "model/types/conform.hpp"

namespace rh {
namespace {

/// The lowest address that this thread's stack can grow to; 0 where that is not known.
std::uintptr_t stack_floor() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<std::uintptr_t>(lowest);
}

/// Each nested run takes some of the stack, and a high `run_depth` can allow more than there is.
void require_stack_room() {
    constexpr std::uintptr_t room_for_one_more = std::uintptr_t{512} * 1024;
    thread_local const std::uintptr_t floor = stack_floor();
    if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - floor >= room_for_one_more) return;
    fail(Fault::Row, code::limit, "run: maps are nested deeper than the stack allows, short of `limits.run_depth`",
         "see that the exits stop running each other, or raise `ulimit -s`");
}

}  // namespace

template <class Service>
auto CallServices::serve(Service service) {
    follow_tables();
    is_used_ = true;
    rethrow();
    try {
        return service();
    } catch (const Error& error) {
        failure_ = error.failure();
        throw;
    }
}

template <class Service>
auto CallServices::serve_write(const char* name, Service service) {
    return serve([&] {
        if (is_looking_ahead_)
            fail(Fault::Row, code::misuse, fmt::format("{} does not work in on_upcoming", name), "call it at a point");
        has_left_work_ = true;
        return service();
    });
}

/// While it looks ahead there is no change to fail, so whatever the statement does is undone at once.
template <class Read>
auto CallServices::read_directly(const Footprint& footprint, Read read) {
    if (!is_looking_ahead_) {
        has_left_work_ = true;
        target_.queue().make_way(footprint);
        target_.savepoints().ensure();
        return read();
    }
    const bool may_write = footprint.writes_any || footprint.written != nullptr;
    target_.queue().make_way(
        {.reads_any = footprint.reads_any || may_write, .writes_any = false, .read = footprint.read});
    Target& connection = target_.connection();
    connection.savepoint();
    std::optional<decltype(read())> result;
    try {
        result.emplace(read());
    } catch (const Error& error) {
        if (error.failure().fault == Fault::Row) connection.undo();
        throw;
    }
    may_write ? connection.undo() : connection.release();
    return *result;
}

/// Tables change only between batches, so nothing that is queued points into what is dropped here.
void CallServices::follow_tables() {
    if (is_used_ || std::exchange(tables_version_, target_.tables_version()) == target_.tables_version()) return;
    emit_tables_.clear();
    exit_tables_.clear();
}

void CallServices::note_use_of_target() {
    needs_calls_in_step_ = needs_calls_in_step_ || (!is_looking_ahead_ && has_after_row_point(*exits_[caller_]));
}

void CallServices::declare(const Table& table) {
    declared_[table.name] = table;
    emit_tables_.erase(table.name);
}

void CallServices::begin_looking_ahead(std::size_t exit) {
    begin_change();
    follow_tables();
    is_looking_ahead_ = true;
    caller_ = exit;
    for (auto& [index, lookup] : exit_tables_[exit].lookups) lookup.begin_expecting();
}

void CallServices::end_looking_ahead() {
    is_looking_ahead_ = false;
    begin_change();
}

void CallServices::emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) {
    serve_write("emit", [&] {
        if (kind != WriteKind::Insert) note_use_of_target();
        EmitTable& into = emit_table(table);
        emitted_.push_back({&into, into.row_of(row, kind, *call_.arena), kind, caller_, call_.point});
    });
}

EmitTable& CallServices::emit_table(std::string_view name) {
    if (const auto known = emit_tables_.find(name); known != emit_tables_.end()) return known->second;
    const auto declared = declared_.find(name);
    const std::string own(name);
    return emit_tables_.try_emplace(own, target_, own, declared != declared_.end() ? &declared->second : nullptr)
        .first->second;
}

void CallServices::write_emitted() {
    if (emitted_.empty()) return;
    target_.savepoints().ensure();
    const std::size_t running = caller_;
    for (const Emitted& emitted : emitted_) {
        caller_ = emitted.caller;
        const Table& table = emitted.into->definition();
        try {
            emitted.into->write(emitted.row, emitted.kind, *call_.arena);
        } catch (const Error& error) {
            failed_point_ = emitted.point;
            Failure failure = error.failure();
            failure.cause = fmt::format("a row emitted to {}: {}", table.name, failure.cause);
            if (failure.code == code::duplicate) failure.advice = "emit each key once";
            throw Error(std::move(failure));
        }
        if (runtime_.options.tracer != nullptr) runtime_.options.tracer->emitted(table, emitted.row, emitted.kind);
    }
    caller_ = running;
    emitted_.clear();
}

const StatementPlan& CallServices::plan_of(std::string_view statement) {
    static const StatementPlan unknown;
    if (!target_.queue().is_taking() && !is_looking_ahead_) return unknown;
    std::optional<StatementPlans>& plans = exit_tables_[caller_].statements;
    if (!plans) plans.emplace(target_, exits_[caller_]->traits());
    const StatementPlan& plan = plans->of(statement);
    if (plan.may_replace_rows && !is_looking_ahead_) target_.queue().count_replacing_statement();
    return plan;
}

std::uint64_t CallServices::sql(std::string_view statement, Row parameters, RowSink* rows) {
    return serve([&] {
        note_use_of_target();
        write_emitted();
        return read_directly(plan_of(statement).footprint,
                             [&] { return target_.connection().execute(statement, parameters, rows); });
    });
}

void CallServices::execute(std::string_view statement, Row parameters) {
    serve_write("a statement whose result is not read", [&] {
        note_use_of_target();
        write_emitted();
        const StatementPlan& plan = plan_of(statement);
        if (!target_.queue().is_taking() || plan.changes_schema) {
            read_directly(plan.footprint, [&] { return target_.connection().execute(statement, parameters, nullptr); });
            return;
        }
        target_.queue().add(plan.footprint, plan.text, copy_row_with_text(parameters, *call_.arena));
    });
}

TableLookup& CallServices::table_lookup(std::size_t lookup) {
    const Lookup& declared = exits_[caller_]->traits().lookups.at(lookup);
    return exit_tables_[caller_].lookups.try_emplace(lookup, target_, declared).first->second;
}

std::optional<Row> CallServices::look_up(std::size_t lookup, Row key) {
    return serve([&]() -> std::optional<Row> {
        write_emitted();
        TableLookup& table = table_lookup(lookup);
        if (!table.take_key(key)) return std::nullopt;
        return table.is_cached() ? table.find() : read_directly(table.footprint(), [&] { return table.find(); });
    });
}

void CallServices::expect(std::size_t lookup, Row key) {
    serve([&] {
        TableLookup& table = table_lookup(lookup);
        if (std::ranges::all_of(key, &Value::has_value) && table.take_key(key)) table.expect();
    });
}

std::optional<Failure> CallServices::run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) {
    return serve_write("run", [&] {
        require_stack_room();
        const std::uint64_t ordinal = ++runs_[std::string(pipeline)];
        target_.queue().hand_over();
        // Ordinals count for each pipeline and table, so a call keeps its id when an exit gains calls to other
        // pipelines.
        const std::string place = fmt::format("{} {} {} {} {}", pipeline, target_.config().name, call_.target->name,
                                              name_of(call_.change->operation), ordinal);
        Origin origin = call_.change->origin;
        origin.digest = XXH3_64bits_withSeed(place.data(), place.size(), origin.digest);
        return nested_.run(pipeline, row, origin);
    });
}

void CallServices::put(std::string_view path, std::string_view bytes) {
    serve_write("put", [&] {
        if (path.empty() || path.find('\0') != std::string_view::npos) {
            fail(Fault::Row, code::misuse, "put: the path is empty or has a NUL in it", "name a file");
        }
        const bool stands_alone = path.starts_with('/') || runtime_.config.folder.empty();
        target_.savepoints().ensure();
        target_.effects().put({stands_alone ? std::string(path) : fmt::format("{}/{}", runtime_.config.folder, path),
                               std::string(bytes)});
    });
}

void CallServices::count(std::string_view counter, std::int64_t amount) {
    is_used_ = true;
    counted_.emplace_back(call_.arena->copy(counter), amount);
}

void CallServices::stop() {
    const Change& change = *call_.change;
    const PipelineConfig& pipeline = target_.pipeline();
    const bool is_streamed = !pipeline.is_nested && change.delivery != Delivery::Refresh;
    const std::uint64_t sequence = is_streamed ? change.origin.sequence : 0;
    // A batch calls the after exits late, so an earlier change can ask later.
    std::optional<StopRequest>& request = runtime_.stop_request;
    if (request && (request->is_due || (request->is_new && request->sequence <= sequence))) return;
    request = {
        fmt::format("{} {}, table {}, exit {} at {}{}{}", pipeline.is_nested ? "map" : "subscription", pipeline.name,
                    change.table->qualified_name(), pipeline.tables[change.table->rule].exits[caller_].name,
                    name_of(call_.point), *change.origin.position != '\0' ? ", " : "", change.origin.position),
        change.origin.part, sequence};
}

void CallServices::add_counters_to(Counts& counts) const {
    for (const auto& [name, amount] : counted_) {
        auto counter = counts.counters.find(name);
        if (counter == counts.counters.end()) counter = counts.counters.emplace(name, 0).first;
        counter->second += amount;
    }
}

void CallServices::throw_failure() const {
    throw Error(*failure_);
}

void CallServices::forget_change() {
    is_used_ = has_left_work_ = false;
    failure_.reset();
    failed_point_.reset();
    emitted_.clear();
    counted_.clear();
    runs_.clear();
}

}  // namespace rh
