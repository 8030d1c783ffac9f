#include "targets/sql/sql_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/table_name.hpp"
#include "model/types/conform.hpp"
#include "ports/as_stored.hpp"
#include "support/text.hpp"
#include "targets/sql/read/keyed_reader.hpp"

namespace rh::sql {
namespace {

bool is_computed(const StoredColumn& column) {
    return column.facts.generated == Generated::Computed;
}

std::uint64_t within(Reach reach, std::uint64_t rows) {
    return reach == Reach::AnyOne ? std::min<std::uint64_t>(rows, 1) : rows;
}

/// A statement's foreign keys are checked at its end, which would let a row come before its parent.
bool may_refer_to_itself(const TableFacts& facts) {
    return std::any_of(facts.references.begin(), facts.references.end(),
                       [&](const std::string& parent) { return may_name_one_table(parent, facts.table.name); });
}

}  // namespace

SqlTable::SqlTable(SqlTarget& target, Table definition)
    : target_(target),
      definition_(std::move(definition)),
      version_(target.schema_version()),
      layout_(target.lay_out(definition_)),
      shape_(definition_.columns.size() + 1, '\0') {
    publish_columns();
}

void SqlTable::follow_schema() {
    if (version_ == target_.schema_version()) return;
    for (auto& cache : caches_) cache.clear();
    sets_.clear();
    layout_ = target_.lay_out(definition_);
    publish_columns();
    version_ = target_.schema_version();
}

void SqlTable::shape_match(Row match, Verb verb) {
    char* const shape = shape_.data();
    const std::size_t width = shape_.size() - 1;
    std::fill_n(shape, width, '\0');
    for (std::size_t at = 0; at < match.size(); ++at) {
        if (!match[at].is_absent()) shape[at] = match[at].is_null() ? part::null : part::equal;
    }
    shape[width] = static_cast<char>(verb);
}

SqlTable::Prepared& SqlTable::prepared() {
    return caches_[static_cast<std::size_t>(shape_.back())].get(shape_, [&] {
        TableSql sql = write_table_sql(layout_, shape_);
        return Prepared{target_.prepare(sql.text, Author::Runtime), sql.parameters,
                        std::vector<Value>(sql.parameters.size())};
    });
}

void SqlTable::bind(std::span<const Parameter> parameters, Row match, Row values, const Page* page, Value* out) {
    for (const Parameter parameter : parameters) {
        Value& value = *out++;
        switch (parameter.from) {
            case Parameter::From::Match: value = match[parameter.column]; break;
            case Parameter::From::Values: value = values[parameter.column]; break;
            case Parameter::From::Above: value = page->above; break;
            case Parameter::From::Limit:
                value = Value::integer(static_cast<std::int64_t>(std::min(page->limit, Page().limit)));
                continue;
        }
        const Adapter& adapt = layout_.columns[parameter.column].adapt;
        if (adapt && value.has_value()) value = adapt(value, scratch_);
    }
}

std::uint64_t SqlTable::run(Row match, Row values, RowSink* rows, const Page* page) {
    Prepared& statement = prepared();
    scratch_.clear();
    bind(statement.parameters, match, values, page, statement.values.data());
    return statement.statement->run(statement.values, rows);
}

std::uint64_t SqlTable::run_under_savepoint(Row match, Row values) {
    target_.savepoint();
    std::uint64_t changed = 0;
    try {
        changed = run(match, values);
    } catch (const Error& error) {
        if (error.failure().fault == Fault::Row) target_.undo();
        throw;
    }
    target_.release();
    return changed;
}

std::uint64_t SqlTable::write(Row match, Row values) {
    note_write();
    try {
        const bool guarded = layout_.may_fail_halfway && target_.in_transaction();
        return guarded ? run_under_savepoint(match, values) : run(match, values);
    } catch (const Error& error) {
        if (error.failure().code == code::data && error.failure().driver_code != 0) blame_column(error.failure());
        if (error.failure().code != code::duplicate) throw;
        Failure failure = error.failure();
        if (breaks_key(failure, match, values)) {
            failure.cause = definition_.name + " has a row with this key already";
            failure.advice =
                "have the source send log positions if it sends changes again, or have the row overwritten with "
                "`mapping: adaptive` or `conflict`; the positions of flattened rows count only under "
                "`delete.tombstone.handling.mode=rewrite`";
        } else {
            failure.code = code::refused;
        }
        throw Error(std::move(failure));
    }
}

/// Names the column of a value that the server has refused. Where the server does not tell which, it names all that it
/// was not sure to take.
void SqlTable::blame_column(Failure failure) {
    const Prepared& statement = prepared();
    std::vector<std::string> suspects;
    for (std::size_t at = 0; at < statement.parameters.size(); ++at) {
        const StoredColumn& column = layout_.columns[statement.parameters[at].column];
        const Value value = statement.values[at];
        const bool is_suspect = failure.parameter != 0
                                    ? failure.parameter == at + 1
                                    : value.has_value() && !(column.is_sure && column.is_sure(value));
        const std::string name = fmt::format("{} ({})", column.facts.name, to_string(column.facts.type));
        if (is_suspect && std::ranges::count(suspects, name) == 0) suspects.push_back(name);
    }
    if (!suspects.empty() && failure.cause.find(" for column ") == std::string::npos)
        failure.cause = fmt::format("column {}: {}", join(suspects, " or "), failure.cause);
    throw Error(std::move(failure));
}

/// Where the transaction lives on, the table is asked: a database names just one of the constraints that a row breaks.
bool SqlTable::breaks_key(const Failure& failure, Row match, Row values) {
    if (target_.traits().refusal_aborts_transaction) {
        return std::any_of(layout_.key_constraints.begin(), layout_.key_constraints.end(),
                           [&](const std::string& name) { return failure.cause.ends_with(" " + name); });
    }
    if (values.empty()) return false;
    for (const std::vector<std::size_t>& key : layout_.unique_keys) {
        std::vector<Value> wanted(values.size());
        bool moves = false;
        bool whole = true;
        for (const std::size_t at : key) {
            const Value old = match.empty() ? Value() : match[at];
            wanted[at] = values[at].is_absent() ? old : values[at];
            moves = moves || wanted[at] != old;
            whole = whole && wanted[at].has_value();
        }
        if (moves && whole && count_rows(wanted, Verb::CountAlike) > 0) return true;
    }
    return false;
}

void SqlTable::check_numbering(std::size_t column, Value value) const {
    const bool is_identity = definition_.columns[column].generated == Generated::Identity ||
                             layout_.columns[column].facts.generated == Generated::Identity;
    if (value.is_absent() && (is_identity || !layout_.columns[column].in_key)) return;
    fail(Fault::Row, code::refused,
         fmt::format("column {} of {} is {}, and the target would make up a value for it",
                     definition_.columns[column].name, definition_.name, value.is_null() ? "NULL" : "absent"),
         "give the column a value");
}

void SqlTable::refuse_skipped() const {
    fail(Fault::Row, code::refused,
         fmt::format("a trigger, rule or policy of {} left the row out without an error", definition_.name),
         "remove it, or leave such rows out with an exit");
}

void SqlTable::refuse_frozen() const {
    fail(Fault::Row, code::refused,
         fmt::format("the update changes a column of {} that is GENERATED ALWAYS AS IDENTITY", definition_.name),
         "alter the column with SET GENERATED BY DEFAULT");
}

void SqlTable::shape_insert(Row row) {
    char* const shape = shape_.data();
    const StoredColumn* const columns = layout_.columns.data();
    for (std::size_t at = 0; at < row.size(); ++at) {
        shape[at] = row[at].is_absent() || is_computed(columns[at]) ? '\0' : part::written;
        if (!row[at].has_value() && columns[at].numbers_null) check_numbering(at, row[at]);
    }
    shape_.back() = static_cast<char>(Verb::Insert);
}

void SqlTable::insert(Row row) {
    follow_schema();
    shape_insert(row);
    if (write({}, row) == 0) refuse_skipped();
}

char SqlTable::shape_update(Row match, Row values, Reach reach) {
    shape_match(match, reach == Reach::AnyOne ? Verb::UpdateOne : Verb::Update);
    char* const shape = shape_.data();
    char parts = 0;
    for (std::size_t at = 0; at < values.size(); ++at) {
        const StoredColumn& column = layout_.columns[at];
        if (values[at].is_absent() || is_computed(column)) continue;
        if (column.in_key && shape[at] != 0 && values[at] == match[at]) continue;
        shape[at] |= column.frozen ? part::kept : part::written;
        parts |= shape[at];
    }
    return parts;
}

std::uint64_t SqlTable::update(Row match, Row values, Reach reach) {
    follow_schema();
    const std::uint64_t expected = layout_.may_skip_rows && reach == Reach::All ? count(match) : 0;
    const char parts = shape_update(match, values, reach);
    const bool keeps = (parts & part::kept) != 0;
    std::uint64_t changed = 0;
    if ((parts & part::written) != 0) {
        changed = write(match, values);
    } else if (keeps) {
        shape_.back() = static_cast<char>(Verb::Count);
        changed = within(reach, run_count(match, values));
    } else {
        return within(reach, count(match));
    }
    if (changed < expected || (changed == 0 && (keeps || layout_.may_skip_rows) && count(match) > 0)) {
        keeps ? refuse_frozen() : refuse_skipped();
    }
    return changed;
}

void SqlTable::shape_remove(Row match, Reach reach) {
    shape_match(match, reach == Reach::AnyOne ? Verb::RemoveOne : Verb::Remove);
}

std::uint64_t SqlTable::remove(Row match, Reach reach) {
    follow_schema();
    shape_remove(match, reach);
    const std::uint64_t removed = write(match, {});
    if (layout_.may_skip_rows && (removed == 0 || reach == Reach::All) && count(match) > 0) refuse_skipped();
    return removed;
}

void SqlTable::clear() {
    remove({}, Reach::All);
}

bool SqlTable::find(Row match, MutableRow out, Arena& arena, RowLock lock) {
    follow_schema();
    shape_match(match, lock == RowLock::None     ? Verb::Find
                       : lock == RowLock::Shared ? Verb::FindShared
                                                 : Verb::FindExclusive);
    bool found = false;
    EachRow sink([&](Row row) {
        found = true;
        for (std::size_t at = 0; at < definition_.columns.size(); ++at) {
            out[at] = conform(copy_into(arena, row[at]), definition_.columns[at], arena);
        }
    });
    run(match, {}, &sink);
    return found;
}

std::uint64_t SqlTable::run_count(Row match, Row values) {
    std::uint64_t rows = 0;
    EachRow sink([&](Row row) { rows = static_cast<std::uint64_t>(row[0].as_integer()); });
    run(match, values, &sink);
    return rows;
}

std::uint64_t SqlTable::count_rows(Row match, Verb verb) {
    shape_match(match, verb);
    return run_count(match, {});
}

std::uint64_t SqlTable::count(Row match) {
    follow_schema();
    return count_rows(match, Verb::Count);
}

void SqlTable::scan(Row match, const Page& page, const std::function<void(Row)>& take) {
    follow_schema();
    shape_match(match, Verb::Scan);
    if (page.column == as_stored.column) {
        EachRow sink(std::cref(take));
        run(match, {}, &sink, &page);
        return;
    }
    shape_[page.column] |= page.above.is_absent() ? part::order : part::order | part::above;
    std::vector<Value> conformed(definition_.columns.size());
    Arena arena;
    EachRow sink([&](Row row) {
        arena.clear();
        for (std::size_t at = 0; at < conformed.size(); ++at) {
            conformed[at] = conform(row[at], definition_.columns[at], arena);
        }
        take(conformed);
    });
    run(match, {}, &sink, &page);
}

std::unique_ptr<KeyedReader> SqlTable::open_reader(const KeyedRead& read) {
    return make_keyed_reader(target_, *this, definition_, read);
}

bool SqlTable::surely_takes(std::size_t column, Value value) const {
    const StoredColumn& stored = (*published_columns_.load(std::memory_order_acquire))[column];
    if (value.is_null()) return stored.facts.nullable && !stored.numbers_null;
    if (!stored.is_sure || stored.frozen) return false;
    if (!stored.adapt) return stored.is_sure(value);
    thread_local Arena arena;
    arena.clear();
    try {
        return stored.is_sure(stored.adapt(value, arena));
    } catch (const Error&) {
        return false;
    }
}

void SqlTable::publish_columns() {
    const auto same = [](const StoredColumn& a, const StoredColumn& b) { return a.facts == b.facts; };
    if (!column_versions_.empty() &&
        std::equal(layout_.columns.begin(), layout_.columns.end(), column_versions_.front().begin(), same)) {
        return;
    }
    published_columns_.store(&column_versions_.emplace_front(layout_.columns), std::memory_order_release);
}

bool SqlTable::shape_write(const QueuedWrite& write) {
    switch (write.verb) {
        case QueuedWrite::Verb::Insert: shape_insert(write.values); return true;
        case QueuedWrite::Verb::Remove: shape_remove(write.match, write.reach); return true;
        default: break;
    }
    return (shape_update(write.match, write.values, write.reach) & part::written) != 0;
}

bool SqlTable::queue(const QueuedWrite& write) {
    follow_schema();
    if (!shape_write(write)) return update(write.match, write.values, write.reach) == write.rows;
    Prepared& statement = prepared();
    scratch_.clear();
    bind(statement.parameters, write.match, write.values, nullptr, statement.values.data());
    note_write();
    return statement.statement->queue(statement.values, write.rows);
}

bool SqlTable::shape_suits_set(Reach reach) const {
    const auto any = [&](char bits) {
        return std::any_of(shape_.begin(), shape_.end() - 1, [&](char parts) { return (parts & bits) != 0; });
    };
    if (layout_.facts.has_triggers || any(part::null | part::kept)) return false;
    switch (static_cast<Verb>(shape_.back())) {
        case Verb::Insert: return any(part::written) && !may_refer_to_itself(layout_.facts);
        case Verb::Update:
        case Verb::Remove:
            // The sum proves one row for each write only where none can touch two. Under All, each was counted before.
            return reach == Reach::All ||
                   std::any_of(layout_.unique_keys.begin(), layout_.unique_keys.end(), [&](const auto& key) {
                       return std::all_of(key.begin(), key.end(),
                                          [&](std::size_t at) { return shape_[at] & part::equal; });
                   });
        default: return false;
    }
}

std::size_t SqlTable::gather(std::span<const QueuedWrite> writes, const PreparedSet& set,
                             std::vector<Value>& gathered) {
    const SetLimits limits = target_.set_limits();
    const std::size_t width = set.parameters.size();
    const std::size_t most = std::min(writes.size(), std::max<std::size_t>(limits.most_values / width, 1));
    gathered.resize(std::max(gathered.size(), most * width));
    scratch_.clear();
    std::size_t bytes = 0;
    std::size_t rows = 0;
    for (; rows < most; ++rows) {
        const QueuedWrite& write = writes[rows];
        const MutableRow values(&gathered[rows * width], width);
        if (!shape_write(write) || shape_ != set.shape) break;
        bind(set.parameters, write.match, write.values, nullptr, values.data());
        bytes += values.size_bytes();
        for (const Value& value : values) bytes += value.is_string() ? value.as_string().size() : 0;
        if (bytes > limits.most_bytes) break;
    }
    return rows;
}

bool SqlTable::write_as_set(std::span<const QueuedWrite> writes) {
    follow_schema();
    if (writes.size() < target_.set_limits().fewest_rows || !shape_write(writes.front()) ||
        !shape_suits_set(writes.front().reach)) {
        return target_.write_in_order(writes);
    }
    const PreparedSet& set = sets_.get(shape_, [&] {
        return PreparedSet{shape_, target_.prepare_set(layout_, shape_), write_table_sql(layout_, shape_).parameters};
    });
    if (!set.statement) return target_.write_in_order(writes);
    note_write();
    bool went_well = false;
    try {
        went_well = run_set(set, writes);
    } catch (...) {
        set.statement->finish();
        throw;
    }
    return set.statement->finish() && went_well;
}

bool SqlTable::run_set(const PreparedSet& set, std::span<const QueuedWrite> writes) {
    const std::size_t width = set.parameters.size();
    std::vector<Value>& gathered = target_.set_parameters();
    while (!writes.empty()) {
        const std::size_t rows = gather(writes, set, gathered);
        // A write that is too large for a set, or is not like the others, goes alone.
        const std::span<const QueuedWrite> slice = writes.first(std::max<std::size_t>(rows, 1));
        std::uint64_t expected = 0;
        for (const QueuedWrite& write : slice) expected += write.rows;
        const auto changed =
            rows == 0 ? std::nullopt : set.statement->run({gathered.data(), rows * width}, width, expected);
        if (changed ? *changed != expected : !set.statement->finish() || !target_.write_in_order(slice)) return false;
        writes = writes.subspan(slice.size());
    }
    return true;
}

}  // namespace rh::sql
