#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "exit_host/loader/float_mode.hpp"
#include "exit_host/native/exit_setup_view.hpp"
#include "exit_host/native/journal_header.hpp"
#include "exit_host/toolkit/toolkit.hpp"
#include "model/types/conform.hpp"
#include "model/types/time.hpp"
#include "support/text.hpp"

/// What exits call. No exception may leave these functions, since C code is on the stack.
namespace rh::exits {
namespace {

constexpr std::int32_t failed = -1;

std::string_view text_at(const char* text) {
    return text != nullptr ? text : "";
}

rh_problem problem_from(const Failure& failure, Arena& arena) {
    const std::string message = failure.advice.empty() ? failure.cause : failure.cause + "; " + failure.advice;
    return {arena.copy(failure.code).data(), arena.copy(message).data()};
}

/// Runs `action`. Its failure becomes the change's, or is described in `problem` where the exit gave one.
template <class Result, class Action>
Result attempt(rh_call* call, Result on_failure, rh_problem* problem, Action action) noexcept {
    Frame& frame = Frame::of(call);
    const DefaultFloatMode float_mode;
    try {
        return action(frame);
    } catch (const Error& error) {
        if (problem == nullptr) frame.keep_failure();
        if (problem != nullptr) *problem = problem_from(error.failure(), frame.scratch());
    } catch (...) {
        frame.keep_failure();
    }
    return on_failure;
}

/// The same for an action with an effect, which a change that has failed may not have.
template <class Action>
std::int32_t serve(rh_call* call, Action action) noexcept {
    return attempt(call, failed, nullptr, [&](Frame& frame) {
        if (frame.failure()) return failed;
        action(frame, frame.pipeline_call());
        return 0;
    });
}

/// The same for one that must wait for its change's turn.
template <class Action>
std::int32_t serve_in_turn(rh_call* raw, const char* service, Action action) noexcept {
    return serve(raw, [&](Frame& frame, Call& call) {
        if (frame.shows_upcoming())
            fail_misuse(fmt::format("{} does not work in on_upcoming", service),
                        "call it when the change has its turn");
        action(frame, call);
    });
}

template <class Action>
std::int32_t declare(rh_setup* setup, Action action) noexcept {
    auto& binding = *static_cast<ExitSetupView*>(setup);
    try {
        return action(binding);
    } catch (const Error& error) {
        binding.refuse(error.failure().cause);
    }
    return failed;
}

void refuse(rh_setup* setup, const char* message) noexcept {
    static_cast<ExitSetupView*>(setup)->refuse(text_at(message));
}

std::int32_t add_column(rh_setup* setup, const rh_column_spec* column) noexcept {
    return declare(setup, [&](ExitSetupView& binding) { return binding.add_column(*column); });
}

std::int32_t add_table(rh_setup* setup, const char* name, const rh_column_spec* columns, std::size_t column_count,
                       const char* const* key, std::size_t key_count) noexcept {
    return declare(setup, [&](ExitSetupView& binding) {
        binding.add_table(name, {columns, column_count}, {key, key_count});
        return 0;
    });
}

void log_line(const rh_setup* setup, std::int32_t level, const char* text, std::size_t length) noexcept {
    log_sink(level,
             fmt::format("{}: {}", static_cast<const ExitSetupView*>(setup)->label(), std::string_view(text, length)));
}

void fail_change(rh_call* call, const char* message_id, const char* message) noexcept {
    serve(call, [&](Frame&, Call&) {
        const std::string_view id = trim(text_at(message_id));
        const std::string_view cause = text_at(message).empty() ? "the exit failed the change" : message;
        fail(Fault::Row, id.empty() ? code::misuse : printable(id), std::string(cause));
    });
}

rh_problem failure_of(rh_call* call) noexcept {
    rh_problem problem = {"", ""};
    attempt(call, 0, &problem, [](Frame& frame) {
        frame.throw_failure();
        return 0;
    });
    return problem;
}

const char* image_name(const rh_image* image) {
    const rh_call& call = *image->call;
    if (image == call.before) return "the before image";
    if (image == call.after) return "the after image";
    if (image == call.final) return "the final image";
    if (image == call.old_final) return "the old final image";
    if (Frame::of(image->call).is_of_upcoming(image)) return "an image of an upcoming change";
    return image == call.current ? "the target's row" : "the result of the query";
}

const rh_column& column_at(const rh_image* image, std::uint32_t index) {
    if (index >= image->table->column_count) fail_misuse(fmt::format("{} has no column {}", image_name(image), index));
    return *image->table->columns[index];
}

std::int32_t find(const rh_image* image, const char* name, std::size_t length, rh_problem* problem) noexcept {
    const std::string_view wanted(name, length);
    const std::span<const rh_column* const> columns(image->table->columns, image->table->column_count);
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (wanted == std::string_view(columns[i]->name, columns[i]->name_length)) return static_cast<std::int32_t>(i);
    }
    return attempt(image->call, failed, problem, [&](Frame&) -> std::int32_t {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const std::span<const char* const> former(columns[i]->former_names, columns[i]->former_name_count);
            if (std::find(former.begin(), former.end(), wanted) != former.end()) return static_cast<std::int32_t>(i);
        }
        std::vector<std::string> known;
        for (const rh_column* column : columns) known.emplace_back(column->name);
        const std::string near = nearest(wanted, known);
        std::string advice = near.empty() ? "it has " + join(known) : fmt::format("did you mean {}?", near);
        if (near.empty() && image->table == image->call->final->table) advice += "; `add_columns` adds one";
        fail_misuse(fmt::format("{} has no column {}", image_name(image), wanted), advice);
    });
}

Value converted(Value value, const char* column, std::uint32_t kind, Arena& arena) {
    if (kind == RH_TEXT) return Value::text(arena.copy(text_of(value, arena)));
    if (kind != RH_INTEGER && kind != RH_REAL) fail_misuse("a column can be read as RH_INTEGER, RH_REAL or RH_TEXT");
    if (static_cast<std::uint32_t>(value.kind()) == kind) return value;
    // Whoever asks for a double accepts the nearest one, which `conform` would not give.
    if (kind == RH_REAL) {
        if (const std::optional<double> number = nearest_double(text_of(value, arena))) return Value::real(*number);
    }
    const Column wanted{.name = column, .type = {.kind = kind == RH_INTEGER ? TypeKind::BigInt : TypeKind::Double}};
    return conform(value, wanted, arena);
}

std::int32_t read(const rh_image* image, std::uint32_t index, std::uint32_t kind, rh_value* out,
                  rh_problem* problem) noexcept {
    return attempt(image->call, failed, problem, [&](Frame& frame) {
        const char* column = column_at(image, index).name;
        const Value value = image->values != nullptr ? value_from(image->values[index]) : Value();
        if (value.is_absent()) {
            fail(Fault::Row, code::absent,
                 fmt::format("the exit reads the column {}, which is absent from {}", column, image_name(image)),
                 "have the exit ask `has` first, or have the source send full images");
        }
        *out = view_of(value.is_null() ? value : converted(value, column, kind, frame.scratch()));
        return 0;
    });
}

MutableRow writable_row(const rh_image* image, const Frame& frame) {
    const Call& call = frame.pipeline_call();
    if (image != frame.final && image != frame.old_final) {
        fail_misuse(fmt::format("the exit writes to {}, which is read-only", image_name(image)),
                    "write to the final image");
    }
    if (!frame.can_write()) {
        fail_misuse(fmt::format("the exit writes to {} after the row was written", image_name(image)),
                    "write to it at a before point");
    }
    const MutableRow row = image == frame.final ? call.final : call.old_final;
    if (row.empty()) {
        fail_misuse(fmt::format("the exit writes to {}, which this change does not have", image_name(image)));
    }
    return row;
}

std::int32_t set(const rh_image* image, std::uint32_t index, const rh_value* value) noexcept {
    return serve_in_turn(image->call, "set", [&](Frame& frame, Call& call) {
        const MutableRow row = writable_row(image, frame);
        column_at(image, index);
        row[index] = conform(copy_into(*call.arena, value_from(*value)), call.target->columns[index], *call.arena);
    });
}

std::int32_t changed(rh_call* call, std::uint32_t index) noexcept {
    return attempt(call, failed, nullptr, [&](Frame& frame) -> std::int32_t {
        column_at(call->after, index);
        const Change& change = *frame.pipeline_call().change;
        const Value before = change.before.empty() ? Value() : change.before[index];
        const Value after = change.after.empty() ? Value() : change.after[index];
        if (change.operation == Operation::Delete) return !before.is_absent();
        return !after.is_absent() && !(before == after);
    });
}

std::int32_t write_as(rh_call* raw, std::int32_t write) noexcept {
    return serve_in_turn(raw, "write_as", [&](Frame& frame, Call& call) {
        if (!frame.can_write() || !is_about_a_row(call.change->operation)) {
            fail_misuse("write_as works only before an insert, an update or a delete");
        }
        if (write < RH_WRITE_MAPPED || write > RH_WRITE_DELETE_IF_PRESENT) fail_misuse("write_as got no known write");
        call.write_as = static_cast<WriteKind>(write);
        frame.write_as = write;
    });
}

std::int32_t route_to(rh_call* raw, const char* table, std::size_t length, const char* from,
                      std::size_t from_length) noexcept {
    return serve_in_turn(raw, "route_to", [&](Frame& frame, Call& call) {
        if (!frame.can_write() || !is_about_a_row(call.change->operation))
            fail_misuse("a write can be routed only before an insert, an update or a delete");
        const auto& binding = *static_cast<const ExitSetupView*>(raw->setup);
        const std::string_view old_route = binding.route_called({from, from_length});
        call.route = binding.route_called({table, length});
        call.old_route = call.change->operation == Operation::Update ? old_route : call.route;
        frame.route = call.route.data();
    });
}

const rh_journal_header* journal(rh_call* call) noexcept {
    Frame& frame = Frame::of(call);
    if (frame.header != nullptr) return frame.header;
    const Change& change = *frame.pipeline_call().change;
    const Side side = change.operation == Operation::Delete ? Side::Before : Side::After;
    const Row row = side == Side::Before ? change.before : change.after;
    auto* absent = frame.scratch().make_array<std::uint8_t>(change.table->columns.size());
    for (std::size_t i = 0; i < row.size(); ++i) absent[i] = row[i].is_absent();
    auto* header = frame.scratch().make_array<rh_journal_header>(1);
    *header = journal_header(change, side, absent, call);
    return frame.header = header;
}

const char* id_of_change(rh_call* call) noexcept {
    const Frame& frame = Frame::of(call);
    return frame.scratch().copy(change_id(call->setup->source_id, frame.pipeline_call().change->origin)).data();
}

const char* changed_at(rh_call* call) noexcept {
    return attempt<const char*>(call, nullptr, nullptr, [](Frame& frame) -> const char* {
        const std::int64_t micros = frame.pipeline_call().change->origin.timestamp;
        if (micros == 0) return nullptr;
        return frame.scratch().copy(time::timestamp_from_ticks(micros, time::micros, true, frame.scratch())).data();
    });
}

std::span<const NamedValue> row_from(const rh_field* fields, std::size_t count, Arena& arena) {
    auto* row = arena.make_array<NamedValue>(count);
    for (std::size_t i = 0; i < count; ++i) row[i] = {text_at(fields[i].name), value_from(fields[i].value)};
    return {row, count};
}

std::int32_t emit_as(rh_call* raw, const char* table, std::size_t length, const rh_field* fields, std::size_t count,
                     std::int32_t write) noexcept {
    return serve_in_turn(raw, "emit", [&](Frame& frame, Call&) {
        if (write < RH_WRITE_INSERT || write > RH_WRITE_ADD)
            fail_misuse("emit got no known write", "use an insert, an update, an upsert or a delete");
        frame.requests().emit({table, length}, row_from(fields, count, frame.scratch()), static_cast<WriteKind>(write));
    });
}

std::int32_t emit(rh_call* raw, const char* table, const rh_field* fields, std::size_t count) noexcept {
    return emit_as(raw, table, text_at(table).size(), fields, count, RH_WRITE_INSERT);
}

Row values_from(const rh_value* given, std::size_t count, Arena& arena) {
    auto* values = arena.make_array<Value>(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = value_from(given[i]);
    return {values, count};
}

/// `what` has a place for the number of the value.
Row all_present(Row values, const char* what) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!values[i].is_absent()) continue;
        fail(Fault::Row, code::absent, fmt::format(fmt::runtime(what), i + 1) + " is absent",
             "have the exit ask `has` first, or have the source send full images");
    }
    return values;
}

Row parameters_from(const rh_value* given, std::size_t count, const Frame& frame) {
    return all_present(values_from(given, count, frame.scratch()), "parameter {} of the exit's statement");
}

const rh_rows* sql(rh_call* raw, const char* statement, std::size_t length, const rh_value* parameters,
                   std::size_t count) noexcept {
    const rh_rows* rows = nullptr;
    serve(raw, [&](Frame& frame, Call&) {
        rows = frame.requests().query({statement, length}, parameters_from(parameters, count, frame));
    });
    return rows;
}

std::int32_t execute(rh_call* raw, const char* statement, std::size_t length, const rh_value* parameters,
                     std::size_t count) noexcept {
    return serve_in_turn(raw, "execute", [&](Frame& frame, Call&) {
        frame.requests().execute({statement, length}, parameters_from(parameters, count, frame));
    });
}

std::int32_t defer(rh_call* raw, const char* statement, std::size_t length, const rh_value* parameters,
                   std::size_t count) noexcept {
    std::int32_t number = failed;
    serve(raw, [&](Frame& frame, Call&) {
        const Row values = parameters_from(parameters, count, frame);
        number = static_cast<std::int32_t>(frame.requests().defer({statement, length}, values));
    });
    return number;
}

const rh_rows* result_of(rh_call* raw, std::int32_t deferred) noexcept {
    return attempt<const rh_rows*>(raw, nullptr, nullptr, [&](Frame& frame) {
        return frame.requests().result(static_cast<std::size_t>(deferred));
    });
}

std::int32_t reads(rh_setup* setup, const char* const* tables, std::size_t count) noexcept {
    return declare(setup, [&](ExitSetupView& binding) {
        binding.add_reads({tables, count});
        return 0;
    });
}

const rh_lookup* add_lookup(rh_setup* setup, const rh_lookup_spec* spec) noexcept {
    const rh_lookup* handle = nullptr;
    declare(setup, [&](ExitSetupView& binding) {
        handle = binding.add_lookup(*spec);
        return 0;
    });
    return handle;
}

Row key_from(const rh_lookup* handle, const rh_value* key, std::size_t count, const Frame& frame) {
    if (handle == nullptr || handle->owner != frame.setup)
        fail_misuse("the exit uses a lookup that it has not declared for this table",
                    "declare it when the exit is set up");
    if (count != handle->key_size) {
        fail_misuse(fmt::format("the lookup in {} takes a key of {} values, and the exit gives {}", handle->row->name,
                                handle->key_size, count));
    }
    return values_from(key, count, frame.scratch());
}

std::int32_t lookup(rh_call* raw, const rh_lookup* handle, const rh_value* key, std::size_t count,
                    const rh_image** row) noexcept {
    *row = nullptr;
    return serve(raw, [&](Frame& frame, Call& call) {
        const Row values = all_present(key_from(handle, key, count, frame), "part {} of the key of the exit's lookup");
        frame.requests().catch_up();
        const std::optional<Row> found = call.services->look_up(handle->index, values);
        if (!found) return;
        auto* image = frame.scratch().make_array<rh_image>(1);
        *image = {raw, handle->row, view_of(copy_row_with_text(*found, frame.scratch()))};
        *row = image;
    });
}

std::int32_t expect(rh_call* raw, const rh_lookup* handle, const rh_value* key, std::size_t count) noexcept {
    return serve(raw, [&](Frame& frame, Call& call) {
        const Row values = key_from(handle, key, count, frame);
        if (std::ranges::all_of(values, &Value::has_value)) call.services->expect(handle->index, values);
    });
}

std::int32_t show_upcoming(rh_call* raw, std::size_t index) noexcept {
    return attempt(raw, failed, nullptr, [&](Frame& frame) {
        frame.show_upcoming(index);
        return 0;
    });
}

std::int32_t run(rh_call* raw, const char* map, const rh_field* fields, std::size_t count,
                 rh_problem* problem) noexcept {
    std::optional<Failure> failure;
    const std::int32_t served = serve_in_turn(raw, "run", [&](Frame& frame, Call& call) {
        std::optional<std::span<const NamedValue>> row;
        if (fields != nullptr) row = row_from(fields, count, frame.scratch());
        frame.requests().catch_up();
        failure = call.services->run(text_at(map), row);
    });
    if (!failure) return served;
    const rh_problem told = problem_from(*failure, Frame::of(raw).scratch());
    if (problem != nullptr) *problem = told;
    if (problem == nullptr) fail_change(raw, told.code, told.message);
    return RH_RESULT_FAIL;
}

std::int32_t put(rh_call* raw, const char* path, const char* bytes, std::size_t length) noexcept {
    return serve_in_turn(raw, "put", [&](Frame&, Call& call) { call.services->put(text_at(path), {bytes, length}); });
}

std::int32_t count(rh_call* raw, const char* counter, std::int64_t amount) noexcept {
    return serve_in_turn(raw, "count", [&](Frame&, Call& call) { call.services->count(text_at(counter), amount); });
}

std::int32_t after_commit(rh_call* raw, const char* message, std::size_t length) noexcept {
    return serve_in_turn(raw, "after_commit", [&](Frame&, Call& call) {
        call.services->after_commit(
            value_from(rh_value{RH_BYTES,
                                static_cast<std::uint32_t>(std::min<std::size_t>(length, UINT32_MAX)),
                                {.data = message}})
                .as_string());
    });
}

std::int32_t is_partial(rh_call* call) noexcept {
    const Change& change = *Frame::of(call).pipeline_call().change;
    return change.origin.is_partial || change.delivery != Delivery::Streamed;
}

void* classic_old_final(rh_call* call, std::uint8_t** indicators) noexcept {
    if (indicators != nullptr) *indicators = nullptr;
    return attempt<void*>(call, nullptr, nullptr, [&](Frame& frame) {
        if (frame.classic == nullptr) fail_misuse("rh_old_final is for classic exits", "use call->old_final");
        return frame.classic->old_final_image(frame.pipeline_call(), indicators);
    });
}

/// The key or the path of this text, which is made on first use.
template <class Handle, class Make>
const Handle* handle_for(const rh_setup* setup, std::string_view text, Make make,
                         std::map<std::string, Handle, std::less<>> Toolkit::*handles) noexcept {
    const Handle* handle = nullptr;
    declare(const_cast<rh_setup*>(setup), [&](ExitSetupView& binding) {
        auto& known = binding.toolkit().*handles;
        const auto found = known.find(text);
        handle = found != known.end() ? &found->second : &known.emplace(text, make(text)).first->second;
        return 0;
    });
    return handle;
}

const rh_hash_key* hash_key(const rh_setup* setup, const char* secret, std::size_t length) noexcept {
    const auto make = [](std::string_view text) {
        if (text.empty()) fail_misuse("the secret of a keyed hash is empty");
        return rh_hash_key(text);
    };
    return handle_for(setup, {secret, length}, make, &Toolkit::keys);
}

void digest(const rh_hash_key* key, const char* bytes, std::size_t length, std::uint8_t* out) noexcept {
    std::ranges::copy(key->digest({bytes, length}), out);
}

std::int32_t hash(rh_call* raw, const rh_hash_key* key, const rh_value* given, std::size_t digits,
                  rh_value* out) noexcept {
    return serve(raw, [&](Frame& frame, Call&) {
        constexpr std::size_t most_digits = std::size_t{2} * RH_DIGEST_SIZE;
        if (key == nullptr) fail_misuse("the exit hashes with no key, or with an empty secret");
        if (digits < 1 || digits > most_digits) fail_misuse("a hash has 1 to 64 digits");
        Value value = value_from(*given);
        if (value.kind() == Value::Kind::Integer) {
            value = Value::integer(key->permute(value.as_integer()));
        } else if (value.has_value()) {
            const KeyedHash::Digest bytes = key->digest(text_of(value, frame.scratch()));
            char* const hex = frame.scratch().make_array<char>(digits + 1);
            for (std::size_t i = 0; i < digits; ++i)
                hex[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 == 0 ? 4 : 0) & 15];
            value = Value::text({hex, digits});
        }
        *out = view_of(value);
    });
}

const rh_json_path* json_path(const rh_setup* setup, const char* path, std::size_t length) noexcept {
    const auto make = [](std::string_view text) { return rh_json_path(text); };
    return handle_for(setup, {path, length}, make, &Toolkit::paths);
}

rh_json_matches* json_find(rh_call* raw, const rh_json_path* path, const rh_value* document) noexcept {
    JsonMatches* matches = nullptr;
    serve(raw, [&](Frame& frame, Call&) {
        if (path == nullptr) fail_misuse("the exit searches JSON with no path, or with one that cannot be read");
        matches = frame.toolkit().json.find(*path, value_from(*document), frame.scratch());
        matches->call = raw;
    });
    return matches;
}

std::int32_t json_replace(rh_json_matches* matches, std::size_t index, const rh_json_value* value) noexcept {
    return serve(matches->call, [&](Frame& frame, Call&) {
        frame.toolkit().json.replace(*static_cast<JsonMatches*>(matches), index, *value, frame.scratch());
    });
}

std::int32_t json_document(const rh_json_matches* matches, rh_value* out) noexcept {
    return serve(matches->call, [&](Frame& frame, Call&) {
        *out = view_of(static_cast<const JsonMatches*>(matches)->edited(frame.scratch()));
    });
}

}  // namespace

const rh_host host_functions = {
    .size = sizeof(rh_host),
    .refuse = refuse,
    .add_column = add_column,
    .add_table = add_table,
    .log = log_line,
    .fail = fail_change,
    .failure = failure_of,
    .find = find,
    .read = read,
    .set = set,
    .changed = changed,
    .write_as = write_as,
    .journal = journal,
    .change_id = id_of_change,
    .changed_at = changed_at,
    .emit = emit,
    .sql = sql,
    .run = run,
    .put = put,
    .count = count,
    .classic_old_final = classic_old_final,
    .hash_key = hash_key,
    .digest = digest,
    .hash = hash,
    .json_path = json_path,
    .json_find = json_find,
    .json_replace = json_replace,
    .json_document = json_document,
    .emit_as = emit_as,
    .execute = execute,
    .defer = defer,
    .result = result_of,
    .reads = reads,
    .add_lookup = add_lookup,
    .lookup = lookup,
    .expect = expect,
    .show_upcoming = show_upcoming,
    .after_commit = after_commit,
    .is_partial = is_partial,
    .route_to = route_to,
};

}  // namespace rh::exits
