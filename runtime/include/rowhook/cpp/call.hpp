// Part of rowhook/exit.hpp: one change at one point.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "image.hpp"
#include "setup.hpp"

namespace rowhook {
inline namespace v1 {

enum class Point {
    before_clear = RH_BEFORE_CLEAR,
    after_clear,
    before_insert,
    after_insert,
    before_update,
    after_update,
    before_delete,
    after_delete,
    before_refresh,
    after_refresh,
};

enum class Write { mapped = RH_WRITE_MAPPED, insert, update, upsert, delete_, delete_if_present };

enum class Delivery {
    streamed = RH_STREAMED,
    snapshot,  ///< Part of a snapshot inside a stream: nothing is cleared, and present rows are overwritten.
    refresh,   ///< Part of a reload: before_refresh, a clear, inserts, after_refresh.
};

/// One change at one point. Nothing that it gives out may be kept after the call returns, except `params()`.
///
/// What is written through it is in the change's transaction, and is undone with the change. A service that fails
/// throws `Error`, and has failed the change even if the exit catches that.
class Call {
public:
    explicit Call(rh_call* raw) : raw_(raw) {}

    Point point() const { return static_cast<Point>(raw_->point); }
    Delivery delivery() const { return static_cast<Delivery>(raw_->delivery); }
    /// Part of a refresh or of a snapshot, and so no new event at the source.
    bool is_refresh() const { return delivery() != Delivery::streamed; }

    /// The row as the source had it. Read-only.
    Image before() const { return Image(raw_->before); }
    Image after() const { return Image(raw_->after); }
    /// The target's row after mapping; for a delete, the mapped before image. What a before exit sets here is what the
    /// next exit sees and what the target gets.
    Image final() const { return Image(raw_->final); }
    /// For an update, the mapped before image. It finds the target's row: rewrite a key here as in `final()`.
    Image old_final() const { return Image(raw_->old_final); }
    /// In `on_conflict`, the row that the target holds, if any.
    Image current() const { return Image(raw_->current); }

    /// Whether a source column may have changed. In an update: not where the after image leaves it out, and always
    /// where only the before image does. In an insert or a delete: where the image has it.
    bool changed(const ColumnRef& column) const { return raw_->host->changed(raw_, after().index_of(column)) == 1; }

    /// Table, position, time and user of the change.
    const rh_journal_header& journal() const { return *rh_call_journal(raw_); }
    /// When the source changed, as the text of a `timestamptz`; empty where the source does not tell.
    std::optional<std::string_view> changed_at() const {
        const char* text = rh_call_changed_at(raw_);
        return text ? std::optional<std::string_view>(text) : std::optional<std::string_view>();
    }
    /// The same on every delivery of this change, and different for every other change.
    std::string_view change_id() const { return rh_call_change_id(raw_); }
    std::string_view source_id() const { return raw_->setup->source_id; }
    Param params() const { return Param(raw_->setup->params); }

    /// At a before point of a row, has the final image written with another operation. The chain goes on. In a delete,
    /// `Write::update` writes the final image to the row that has its key.
    void write_as(Write write) { check(rh_call_write_as(raw_, static_cast<std::int32_t>(write))); }
    /// As the exits so far have left it.
    Write written_as() const { return static_cast<Write>(raw_->write_as); }

    /// Inserts a row into a table of the target. Absent values are left to the table's defaults.
    void emit(std::string_view table, std::initializer_list<Field> row) { emit_fields(table, fields(row)); }
    void emit(std::string_view table, const std::vector<Field>& row) { emit_fields(table, fields(row)); }

    /// Runs one statement, with `?` for each parameter and `??` for a question mark. It sees every earlier change and
    /// no later one, and cannot end the transaction.
    template <class... Parameters>
    Rows sql(std::string_view statement, const Parameters&... parameters) {
        return execute(statement, std::initializer_list<Value>{Value(parameters)...});
    }
    Rows sql(std::string_view statement, const std::vector<Value>& parameters) {
        return execute(statement, parameters);
    }

    /// Runs one of the configuration's `maps:` on its own source, or on a row. Its failure is the exit's to judge:
    /// return the result to fail the change with it.
    Result run(std::string_view map) { return run_fields(map, nullptr, 0); }
    Result run(std::string_view map, std::initializer_list<Field> row) { return run(map, std::vector<Field>(row)); }
    Result run(std::string_view map, const std::vector<Field>& row) {
        const std::vector<rh_field> raw = fields(row);
        const rh_field none = {"", rh_absent()};
        return run_fields(map, raw.empty() ? &none : raw.data(), raw.size());
    }

    /// Appends to a file once the burst has succeeded: at least once, and after a crash perhaps twice.
    void put(std::string_view path, std::string_view bytes) {
        check(rh_call_put(raw_, std::string(path).c_str(), bytes.data(), bytes.size()));
    }

    /// Adds to a counter that the summary shows.
    void count(std::string_view counter, std::int64_t amount = 1) {
        check(rh_call_count(raw_, std::string(counter).c_str(), amount));
    }

    /// The hash of the stock `mask`. Text and bytes give the first `digits` hex digits (1 to 64) of their HMAC-SHA256,
    /// an integer gives another integer, and NULL and absent stay as they are.
    Value hash(const HashKey& key, const Value& value, std::size_t digits = 20) const {
        const rh_value raw = value.raw();
        rh_value hashed = rh_null();
        check(raw_->host->hash(raw_, key.raw(), &raw, digits, &hashed));
        return hashed;
    }

    std::string_view hash_text(const HashKey& key, std::string_view text, std::size_t digits = 20) const {
        const rh_value hex = hash(key, text, digits).raw();
        return {hex.as.data, hex.length};
    }

    /// The values at a path. A document that is NULL or absent has none, and one that is not JSON fails the change.
    JsonMatches json(const JsonPath& path, const Value& document) const {
        rh_json_matches* matches = rh_call_json(raw_, path.raw(), document.raw());
        check(matches ? 0 : -1);
        return JsonMatches(matches);
    }

    /// Writes a line to the runtime's log, under the exit's name.
    void log(std::string_view text, Level level = Level::info) const {
        raw_->host->log(raw_->setup, static_cast<std::int32_t>(level), text.data(), text.size());
    }

    /// For the functions of exit.h.
    rh_call* raw() const { return raw_; }

private:
    std::int32_t check(std::int32_t result) const {
        if (result < 0) throw Error(raw_->host->failure(raw_));
        return result;
    }

    template <class Fields>
    static std::vector<rh_field> fields(const Fields& row) {
        std::vector<rh_field> raw;
        raw.reserve(row.size());
        for (const Field& field : row) raw.push_back({field.name.c_str(), field.value.raw()});
        return raw;
    }

    void emit_fields(std::string_view table, const std::vector<rh_field>& row) {
        check(rh_call_emit(raw_, std::string(table).c_str(), row.data(), row.size()));
    }

    template <class Values>
    Rows execute(std::string_view statement, const Values& parameters) {
        std::vector<rh_value> raw;
        raw.reserve(parameters.size());
        for (const Value& parameter : parameters) raw.push_back(parameter.raw());
        const rh_rows* rows = raw_->host->sql(raw_, statement.data(), statement.size(), raw.data(), raw.size());
        check(rows ? 0 : -1);
        return Rows(rows);
    }

    Result run_fields(std::string_view map, const rh_field* row, std::size_t size) {
        rh_problem problem = {"", ""};
        if (check(rh_call_run(raw_, std::string(map).c_str(), row, size, &problem)) == RH_RESULT_OK) return ok();
        return fail(problem.code, problem.message);
    }

    rh_call* raw_;
};

}  // namespace v1
}  // namespace rowhook
