#include "exit_test/start.hpp"

#include <algorithm>
#include <set>

#include "exit_test/changes.hpp"
#include "mapping/plan.hpp"
#include "model/row_json.hpp"
#include "model/types/conform.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::exit_test {
namespace {

/// Makes a fault of the case's own rows or SQL a usage error at their place.
template <class Work>
void at_place(const std::string& place, const char* what, Work work) {
    try {
        work();
    } catch (const Error& error) {
        const Failure& failure = error.failure();
        if (failure.fault == Fault::Transient || (failure.fault == Fault::Usage && !failure.place.empty())) throw;
        fail_usage(place, what + failure.cause,
                   failure.code == code::duplicate ? "give each key once" : failure.advice);
    }
}

/// A value for a column that cannot be NULL and that the case says nothing of.
std::string_view filler(const Type& type) {
    if (type.kind == TypeKind::Uuid) return "00000000-0000-0000-0000-000000000000";
    if (type.kind == TypeKind::Json) return "null";
    if (type.kind == TypeKind::Date) return "1970-01-01";
    if (type.kind == TypeKind::Time) return "00:00:00";
    if (type.is_time()) return "1970-01-01 00:00:00";
    return type.is_number() || type.kind == TypeKind::Boolean ? "0" : "";
}

/// The source row as it was before an update or a delete, as far as the change tells.
std::vector<Value> former_row(const Change& change, Arena& arena) {
    std::vector<Value> row;
    for (std::size_t index = 0; index < change.table->columns.size(); ++index) {
        const Column& column = change.table->columns[index];
        Value value = change.before.empty() ? Value() : change.before[index];
        if (value.is_absent() && !change.after.empty()) value = change.after[index];
        if (value.is_absent())
            value = column.nullable ? Value::null() : conform(Value::text(filler(column.type)), column, arena);
        row.push_back(value);
    }
    return row;
}

/// The rows of a case's changes, told apart as the pipeline tells them.
class KnownRows {
public:
    explicit KnownRows(ChangeApplier& applier) : applier_(applier) {}

    /// Notes a change, and says whether it counts on a row that no earlier one has dealt with.
    bool meets_new_row(const Change& change, const TableApplier& table) {
        const state::HeldKey held_key = table.held_key_maker().held_key(change, applier_.cipher());
        const auto identity = [&](std::uint64_t key, Row image) {
            return held_key.shape != 0 ? std::to_string(key) : row_as_json(*change.table, image);
        };
        const bool is_new =
            change.operation != Operation::Insert && known_.insert(identity(held_key.old_key, change.before)).second;
        known_.insert(identity(held_key.new_key, change.after));
        return is_new;
    }

private:
    ChangeApplier& applier_;
    std::set<std::string> known_;
};

/// Sends the former rows through the exits as inserts, and keeps of all that they do just the rows of the table.
void seed(const Case& test, const FoundTable& own, Sandboxes& sandboxes, const LinkedExits& linked) {
    SetupPipeline setup(*test.config, sandboxes, linked);
    std::unique_ptr<Session> session = setup.open(test.pipeline());
    ChangeApplier& applier = session->applier();
    Batch batch;
    ChangeMaker maker(applier.catalog());
    for (const Step& step : test.steps) maker.add(step, batch);

    KnownRows known(applier);
    std::vector<KeptRows> seeds;
    for (const Change& change : batch.changes) {
        if (change.operation == Operation::Clear) break;
        if (change.rejection != nullptr || !is_about_a_row(change.operation)) continue;
        if (change.table->columns.back().undeclared && test.pipeline().tables.front().new_columns == NewColumns::Stop)
            break;
        TableApplier* const table = applier.table_for(change);
        if (!known.meets_new_row(change, *table)) continue;
        const std::vector<Value> row = former_row(change, batch.arena);
        Change insert{.table = change.table, .after = row, .origin = change.origin};
        insert.origin.sequence = 0;
        if (insert.origin.timestamp != 0) insert.origin.timestamp -= 1'000'000;
        const bool has_failed = applier.attempt(insert, table, true).has_value();
        // An exit that refuses the row today may have let it in once: it is there as far as the chain had made it.
        if (Observed seen = setup.recorder.take(); has_failed && seen.final) seeds.push_back(std::move(*seen.final));
    }
    seeds.push_back(own.rows(batch.arena));
    for (const std::string& route : test.pipeline().tables.front().routes)
        seeds.push_back(sandboxes.find(route, test.place).rows(batch.arena));
    session.reset();
    for (const KeptRows& rows : seeds) {
        const std::unique_ptr<TargetTable> table = own.database.open_table(rows.table);
        for (const std::vector<Value>& row : rows.rows) table->insert(row);
    }
}

bool may_need_seed(const Case& test) {
    return std::any_of(
               test.steps.begin(), test.steps.end(),
               [](const Step& step) { return step.kind == Step::Kind::Update || step.kind == Step::Kind::Delete; }) &&
           test.pipeline().tables.front().mapping != MappingKind::Audit;
}

}  // namespace

Pipeline::Pipeline(const Config& config, Sandboxes& sandboxes, const LinkedExits& linked, CallRecorder& recorder)
    : drivers(sandboxes, recorder, linked), runtime(config, drivers, {.tracer = &recorder}) {}

std::unique_ptr<Session> Pipeline::open(const PipelineConfig& pipeline) {
    auto session = std::make_unique<Session>(runtime, pipeline, report);
    session->set_up();
    return session;
}

void run_setup(const Case& test, Sandboxes& sandboxes, const LinkedExits& linked) {
    Sandbox& sandbox = sandboxes.own();
    for (const Script& script : test.setup) {
        for (const std::string_view statement : sql::split_statements(script.sql, sandbox.dialect())) {
            at_place(script.place, "`setup` fails: ", [&] {
                try {
                    return sandbox.run_setup(statement);
                } catch (const Error& error) {
                    if (error.failure().fault != Fault::Row) throw;
                }
                SetupPipeline(*test.config, sandboxes, linked).open(test.pipeline());
                sandbox.run_setup(statement);
            });
        }
    }
}

void fill_tables(const Case& test, Sandboxes& sandboxes, const LinkedExits& linked) {
    Arena arena;
    for (const TableRows& given : test.given) {
        const FoundTable found = sandboxes.find(given.table, given.place);
        const std::unique_ptr<TargetTable> table = found.database.open_table(found.table);
        for (const CaseRow& row : given.rows) {
            at_place(row.place,
                     "a row of `given` is refused: ", [&] { table->insert(typed_row(row, found.table, arena)); });
        }
    }
    if (!may_need_seed(test)) return;
    const TableRule& rule = test.pipeline().tables.front();
    const std::string name = target_name(rule, named_by(rule));
    const auto is_its = [&](const TableRows& given) {
        return given.table == name || std::count(rule.routes.begin(), rule.routes.end(), given.table) > 0;
    };
    if (std::any_of(test.given.begin(), test.given.end(), is_its)) return;
    const FoundTable own = sandboxes.find(name, test.place);
    if (own.database.open_table(own.table)->count(std::vector<Value>(own.table.columns.size())) > 0) return;
    at_place(test.place, "the row that the change counts on cannot be made, so state it under `given`: ", [&] {
        seed(test, own, sandboxes, linked);
    });
}

}  // namespace rh::exit_test
