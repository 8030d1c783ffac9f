#include "apply/row/services.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <xxhash.h>

#include <utility>

#include "mapping/target_mapping.hpp"
#include "model/types/conform.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

std::string hint(std::string_view word, std::span<const std::string> known, std::string otherwise) {
    const std::string near = nearest(word, known);
    return near.empty() ? std::move(otherwise) : fmt::format("did you mean {}?", near);
}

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
    is_used_ = true;
    rethrow();
    try {
        return service();
    } catch (const Error& error) {
        failure_ = error.failure();
        throw;
    }
}

void CallServices::declare(const Table& table) {
    declared_[table.name] = table;
    emit_tables_.erase(table.name);
}

void CallServices::emit(std::string_view table, std::span<const NamedValue> row, WriteKind /*kind*/) {
    serve([&] {
        EmitTable& into = emit_table(table);
        const std::vector<Column>& columns = into.definition.columns;
        Arena& arena = *call_.arena;
        const MutableRow values(arena.make_array<Value>(columns.size()), columns.size());
        for (const NamedValue& named : row) {
            const std::optional<std::size_t> index = find_as_target_does(into.definition, named.name, target_.traits());
            if (!index) {
                fail(Fault::Row, code::misuse, fmt::format("emit: the table {} has no column {}", table, named.name),
                     hint(named.name, into.definition.column_names(), "add it to the table"));
            }
            const bool is_typeless = columns[*index].type == Type{.kind = TypeKind::Other};
            const Value kept = copy_into(arena, named.value);
            values[*index] = is_typeless ? kept : conform(kept, columns[*index], arena);
        }
        emitted_.push_back({&into, values, caller_});
    });
}

CallServices::EmitTable& CallServices::emit_table(std::string_view name) {
    if (emitted_.empty() && !target_.queue().is_taking() &&
        std::exchange(tables_version_, target_.tables_version()) != target_.tables_version())
        emit_tables_.clear();
    if (const auto known = emit_tables_.find(name); known != emit_tables_.end()) return known->second;

    // A queued write that has failed on a server leaves the connection unable to answer.
    if (target_.queue().is_taking() && !target_.queue().flush()) catch_up();
    std::optional<TableFacts> facts = target_.connection().describe(std::string(name));
    if (!facts) {
        fail(
            Fault::Row, code::misuse, fmt::format("emit: the target has no table {}", name),
            hint(name, target_.connection().table_names(), "create it, or have the exit declare it when it is set up"));
    }
    Table& definition = facts->table;
    definition.name = name;
    if (const auto declared = declared_.find(name); declared != declared_.end() && !target_.traits().enforces_types) {
        for (const Column& column : declared->second.columns) {
            const std::optional<std::size_t> index = find_as_target_does(definition, column.name, target_.traits());
            if (index) definition.columns[*index].type = column.type;
        }
    }
    TableWriteBuffer buffer({.name = definition.name}, *facts, ApplyMode::Batch);
    std::unique_ptr<TargetTable> opened = target_.connection().open_table(definition);
    return emit_tables_.emplace(name, EmitTable{std::move(definition), std::move(opened), std::move(buffer)})
        .first->second;
}

/// Where the target cannot be shown as `row` mode has it, the exit's call is broken off, and its batch is redone.
void CallServices::catch_up() {
    if (!target_.queue().catch_up())
        fail(Fault::Transient, code::restart, "the changes before this one are applied again, one by one");
}

void CallServices::write_emitted() {
    if (emitted_.empty()) return;
    target_.savepoints().ensure();
    const std::size_t running = caller_;
    for (const Emitted& emitted : emitted_) {
        caller_ = emitted.caller;
        try {
            EmitTable& into = *emitted.into;
            if (target_.queue().is_taking()) {
                target_.queue().add(into.buffer, {.table = into.table.get(), .values = emitted.row});
            } else {
                into.table->insert(emitted.row);
            }
        } catch (const Error& error) {
            Failure failure = error.failure();
            failure.cause = fmt::format("a row emitted to {}: {}", emitted.into->definition.name, failure.cause);
            if (failure.code == code::duplicate) failure.advice = "emit each key once";
            throw Error(std::move(failure));
        }
        if (runtime_.options.tracer != nullptr)
            runtime_.options.tracer->emitted(emitted.into->definition, emitted.row, WriteKind::Insert);
    }
    caller_ = running;
    emitted_.clear();
}

std::uint64_t CallServices::sql(std::string_view statement, Row parameters, RowSink* rows) {
    return serve([&] {
        has_asked_target_ = true;
        catch_up();
        write_emitted();
        target_.savepoints().ensure();
        return target_.connection().execute(statement, parameters, rows);
    });
}

std::optional<Failure> CallServices::run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) {
    return serve([&] {
        require_stack_room();
        has_asked_target_ = true;
        catch_up();
        // Ordinals count for each pipeline and table, so a call keeps its id when an exit gains calls to other
        // pipelines.
        const std::string place = fmt::format("{} {} {} {} {}", pipeline, target_.config().name, call_.target->name,
                                              name_of(call_.change->operation), ++runs_[std::string(pipeline)]);
        Origin origin = call_.change->origin;
        origin.digest = XXH3_64bits_withSeed(place.data(), place.size(), origin.digest);
        return nested_.run(pipeline, row, origin);
    });
}

void CallServices::put(std::string_view path, std::string_view bytes) {
    serve([&] {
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
    is_used_ = false;
    failure_.reset();
    emitted_.clear();
    counted_.clear();
    runs_.clear();
}

}  // namespace rh
