#include "rig.hpp"

#include <sstream>

#include "exit_host/native/exit_setup_view.hpp"
#include "model/types/conform.hpp"
#include "support/text.hpp"

using namespace rh;

namespace rig {
namespace {

std::string show(Value value) {
    return value.is_absent() ? "-" : value.is_null() ? "NULL" : text_of(value);
}

std::string show(std::span<const NamedValue> row) {
    std::string text;
    for (const NamedValue& field : row) text += " " + std::string(field.name) + "=" + show(field.value);
    return text;
}

std::string logged;

}  // namespace

Table table_of(const std::string& name, const std::vector<std::string>& columns) {
    Table table{.name = name};
    for (std::string column : columns) {
        const bool nullable = !column.ends_with('!');
        if (!nullable) column.pop_back();
        const std::size_t blank = column.rfind(' ');
        table.columns.push_back({column.substr(0, blank), parse_type(column.substr(blank + 1)).value(), nullable});
    }
    table.key = {table.columns.front().name};
    return table;
}

std::string show(Row row) {
    std::vector<std::string> parts;
    for (const Value value : row) parts.push_back(show(value));
    return join(parts, "|");
}

Param scalars(const std::vector<std::pair<std::string, std::string>>& items) {
    Param pipeline{.kind = Param::Kind::Map};
    for (const auto& item : items) pipeline.items.push_back({Param::Kind::Scalar, item.first, item.second});
    return pipeline;
}

void FakeServices::emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) {
    if (table == "nowhere") fail(Fault::Row, code::sql, "no such table");
    const std::string verb =
        kind == WriteKind::Insert ? "emit " : "emit#" + std::to_string(static_cast<int>(kind)) + " ";
    asked_.push_back(verb + std::string(table) + show(row));
}

void FakeServices::execute(std::string_view statement, Row parameters) {
    if (statement == "BAD") fail(Fault::Transient, code::locked, "the target is locked");
    asked_.push_back("execute " + std::string(statement) + " " + show(parameters));
}

std::optional<Row> FakeServices::look_up(std::size_t lookup, Row key) {
    static const std::vector<Value> found = {Value::integer(7), Value::text("found")};
    asked_.push_back("look_up " + std::to_string(lookup) + " " + show(key));
    return show(key) == "0" ? std::nullopt : std::optional<Row>(found);
}

void FakeServices::expect(std::size_t lookup, Row key) {
    asked_.push_back("expect " + std::to_string(lookup) + " " + show(key));
}

std::uint64_t FakeServices::sql(std::string_view statement, Row parameters, RowSink* rows) {
    if (statement == "BAD") fail(Fault::Transient, code::locked, "the target is locked");
    asked_.push_back("sql " + std::string(statement) + " " + show(parameters));
    rows->columns(std::vector<std::string>{"n", "word"});
    for (const std::int64_t n : {1, 2}) {
        const std::string word = "word" + std::to_string(n);
        rows->row(std::vector<Value>{Value::integer(n), Value::text(word)});
    }
    return 7;
}

std::optional<Failure> FakeServices::run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) {
    asked_.push_back("run " + std::string(pipeline) + (row ? show(*row) + "." : ""));
    if (pipeline == "failing") return Failure{.fault = Fault::Row, .code = "MAP0001", .cause = "it failed"};
    return std::nullopt;
}

void FakeServices::put(std::string_view path, std::string_view bytes) {
    asked_.push_back("put " + std::string(path) + " " + std::string(bytes));
}

void FakeServices::count(std::string_view counter, std::int64_t amount) {
    asked_.push_back("count " + std::string(counter) + " " + std::to_string(amount));
}

std::string FakeServices::take() {
    return join(std::exchange(asked_, {}), "; ");
}

Rig::Rig(const std::vector<std::string>& columns, const std::vector<std::string>& added) {
    pipeline = {.name = "shop", .source_id = "SHOP01", .targets = {{.type = "sqlite"}}};
    rule = {.place = "shop.yaml:7", .source = "orders"};
    config = {.place = "shop.yaml:9", .name = "hook"};
    source = {table_of("orders", columns)};
    source.schema = "public";
    std::vector<std::string> all = columns;
    all.insert(all.end(), added.begin(), added.end());
    target = table_of("orders", all);
    classic = {source, target};
}

void Rig::load(const std::string& path) {
    config.library = path;
    create(load_exit(config));
}

void Rig::create(std::unique_ptr<ExitLibrary> loaded) {
    exit.reset();
    library = std::move(loaded);
    exit = library->create({pipeline, rule, source, target, classic});
}

Row Rig::parse(const std::string& row) {
    if (row.empty()) return {};
    auto* values = arena_.make_array<Value>(source.columns.size());
    std::istringstream parts(row);
    std::string part;
    for (std::size_t i = 0; std::getline(parts, part, '|'); ++i) {
        if (part == "-") continue;
        values[i] = part == "NULL" ? Value::null() : conform(Value::text(arena_.copy(part)), source.columns[i], arena_);
    }
    return {values, source.columns.size()};
}

MutableRow Rig::mapped(Row row) {
    const MutableRow values(arena_.make_array<Value>(target.columns.size()), target.columns.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (const auto index = target.find(source.columns[i].name)) values[*index] = row[i];
    }
    return values;
}

Trip& Rig::trip(Operation operation, const std::string& before, const std::string& after) {
    Trip& made = trips_.emplace_back();
    const std::string position = "changes.jsonl:" + std::to_string(trips_.size());
    made.change = {.operation = operation, .table = &source, .before = parse(before), .after = parse(after)};
    made.change.origin = {.sequence = trips_.size(), .position = arena_.copy(position).data()};
    const Point points[] = {Point::BeforeInsert, Point::BeforeUpdate,  Point::BeforeDelete,
                            Point::BeforeClear,  Point::BeforeRefresh, Point::AfterRefresh};
    made.call = {.point = points[static_cast<int>(operation)],
                 .change = &made.change,
                 .target = &target,
                 .pass = trips_.size(),
                 .arena = &arena_,
                 .services = &services};
    if (operation <= Operation::Delete) {
        made.call.final = mapped(operation == Operation::Delete ? made.change.before : made.change.after);
    }
    if (operation == Operation::Update) made.call.old_final = mapped(made.change.before);
    return made;
}

std::string Rig::call(Trip& trip, Point point) {
    const Point usual = std::exchange(trip.call.point, point);
    std::string result;
    try {
        const Verdict verdict = exit->call(trip.call);
        result = verdict == Verdict::Ok ? "ok" : verdict == Verdict::Skip ? "skip" : "handled";
    } catch (const Error& error) {
        result = describe(error.failure());
    }
    trip.call.point = usual;
    return result;
}

LogCapture::LogCapture() {
    logged.clear();
    exits::log_sink = [](std::int32_t level, std::string_view line) {
        logged += std::to_string(level) + " " + std::string(line) + "\n";
    };
}

LogCapture::~LogCapture() {
    exits::log_sink = exits::write_log;
}

std::string LogCapture::take() const {
    return std::exchange(logged, {});
}

}  // namespace rig
