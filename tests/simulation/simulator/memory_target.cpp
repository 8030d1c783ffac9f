#include "memory_target.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "model/types/conform.hpp"
#include "ports/as_stored.hpp"
#include "support/error.hpp"
#include "violation.hpp"

namespace sim {
namespace {

using rh::Row;
using rh::Value;

/// A value that owns its text.
class Cell {
public:
    explicit Cell(Value value = Value::null()) : value_(value), text_(value.is_string() ? value.as_string() : "") {}

    [[nodiscard]] Value view() const {
        if (!value_.is_string()) return value_;
        return value_.kind() == Value::Kind::Text ? Value::text(text_) : Value::bytes(text_);
    }

private:
    Value value_;
    std::string text_;
};

using StoredRow = std::shared_ptr<const std::vector<Cell>>;

Value at(const StoredRow& row, std::size_t column) {
    return column < row->size() ? (*row)[column].view() : Value::null();
}

bool is_less(Value a, Value b) {
    if (!a.has_value() || !b.has_value()) return b.has_value();
    return a.is_string() ? a.as_string() < b.as_string() : a.as_integer() < b.as_integer();
}

}  // namespace

struct MemoryTable {
    std::shared_ptr<const rh::Table> definition;
    std::vector<StoredRow> rows;
    std::int64_t last_identity = 0;
};

namespace {

/// The transaction of one connection.
class Transaction {
public:
    Transaction(MemoryDatabase& committed, bool refusal_spoils) : committed_(committed), spoils_(refusal_spoils) {}

    const MemoryDatabase& tables() {
        insist(!is_spoilt_, "a statement came after a refused one, with no rollback between");
        return versions_.empty() ? committed_ : versions_.back();
    }

    std::shared_ptr<MemoryTable>& slot(const std::string& name) {
        tables();
        insist(!versions_.empty(), "a write came outside a transaction");
        return versions_.back()[name];
    }

    const MemoryTable& read(const std::string& name) {
        const auto found = tables().find(name);
        insist(found != tables().end(), "a table that is not there was used");
        return *found->second;
    }

    MemoryTable& edit(const std::string& name) {
        read(name);
        std::shared_ptr<MemoryTable>& table = slot(name);
        if (table.use_count() > 1) table = std::make_shared<MemoryTable>(*table);
        return *table;
    }

    [[noreturn]] void refuse(const char* code) {
        is_spoilt_ = spoils_;
        rh::fail(rh::Fault::Row, code, "the target refuses the row");
    }

    void begin() {
        insist(versions_.empty(), "a transaction began inside another");
        versions_.push_back(committed_);
    }
    void commit() {
        insist(!versions_.empty(), "a commit came outside a transaction");
        committed_ = tables();
        versions_.clear();
    }
    void rollback() {
        versions_.clear();
        is_spoilt_ = false;
    }
    void savepoint() {
        insist(!versions_.empty(), "a savepoint came outside a transaction");
        versions_.push_back(tables());
    }
    void end_savepoint(bool keeps) {
        insist(versions_.size() > 1 && !(keeps && is_spoilt_), "a savepoint was ended that cannot be");
        versions_.erase(versions_.end() - (keeps ? 2 : 1));
        is_spoilt_ = false;
    }

private:
    MemoryDatabase& committed_;
    bool spoils_;
    bool is_spoilt_ = false;
    std::vector<MemoryDatabase> versions_;  ///< One for the transaction, and one for each savepoint.
};

class ScanningReader final : public rh::KeyedReader {
public:
    ScanningReader(rh::TargetTable& table, std::size_t width, rh::KeyedRead read)
        : table_(table), width_(width), read_(std::move(read)) {}

    void read(Row keys, const rh::TakeKeyedRow& take) override {
        const std::size_t parts = read_.on.size();
        std::vector<Value> match(width_);
        for (std::size_t number = 0; number < keys.size() / parts; ++number) {
            for (std::size_t part = 0; part < parts; ++part) match[read_.on[part]] = keys[number * parts + part];
            table_.scan(match, rh::as_stored, [&](Row row) {
                std::vector<Value> values;
                for (const std::size_t column : read_.columns) values.push_back(row[column]);
                take(number, values);
            });
        }
    }

private:
    rh::TargetTable& table_;
    std::size_t width_;
    rh::KeyedRead read_;
};

class Handle final : public rh::TargetTable {
public:
    Handle(Transaction& transaction, const rh::Table& wanted) : transaction_(transaction), name_(wanted.name) {
        const rh::Table& stored = *transaction.read(name_).definition;
        for (const rh::Column& column : wanted.columns) {
            places_.push_back(stored.find(column.name).value());
            is_nullable_.push_back(stored.columns[places_.back()].nullable);
        }
        for (const std::string& name : stored.key) key_.push_back(stored.find(name).value());
    }

    void insert(Row row) override {
        MemoryTable& table = transaction_.edit(name_);
        std::vector<Cell> cells(table.definition->columns.size());
        if (table.definition->columns.front().generated == rh::Generated::Identity)
            cells.front() = Cell(Value::integer(++table.last_identity));
        table.rows.push_back(checked(table, std::move(cells), row, nullptr));
    }

    std::uint64_t update(Row match, Row values, rh::Reach reach) override {
        MemoryTable& table = transaction_.edit(name_);
        const std::vector<std::size_t> found = matching(match, reach);
        for (const std::size_t index : found)
            table.rows[index] = checked(table, *table.rows[index], values, table.rows[index]);
        return found.size();
    }

    std::uint64_t remove(Row match, rh::Reach reach) override {
        std::vector<StoredRow>& rows = transaction_.edit(name_).rows;
        const std::vector<std::size_t> found = matching(match, reach);
        for (const std::size_t index : found) rows[index].reset();
        std::erase(rows, nullptr);
        return found.size();
    }

    void clear() override { transaction_.edit(name_).rows.clear(); }

    bool find(Row match, rh::MutableRow out, rh::Arena& arena, rh::RowLock /*lock*/) override {
        const std::vector<std::size_t> found = matching(match, rh::Reach::AnyOne);
        if (found.empty()) return false;
        const StoredRow& row = transaction_.read(name_).rows[found.front()];
        for (std::size_t column = 0; column < places_.size(); ++column)
            out[column] = rh::copy_into(arena, at(row, places_[column]));
        return true;
    }

    std::uint64_t count(Row match) override { return matching(match, rh::Reach::All).size(); }

    void scan(Row match, const rh::Page& page, const std::function<void(Row)>& take) override {
        const std::vector<StoredRow>& rows = transaction_.read(name_).rows;
        const auto rank = [&](std::size_t index) { return at(rows[index], places_[page.column]); };
        std::vector<std::size_t> found = matching(match, rh::Reach::All);
        if (!page.above.is_absent())
            std::erase_if(found, [&](std::size_t row) { return !is_less(page.above, rank(row)); });
        if (page.column != rh::as_stored.column)
            std::sort(found.begin(), found.end(),
                      [&](std::size_t a, std::size_t b) { return is_less(rank(a), rank(b)); });
        found.resize(std::min<std::uint64_t>(found.size(), page.limit));
        std::vector<Value> values(places_.size());
        for (const std::size_t index : found) {
            for (std::size_t column = 0; column < places_.size(); ++column)
                values[column] = at(rows[index], places_[column]);
            take(values);
        }
    }

    std::unique_ptr<rh::KeyedReader> open_reader(const rh::KeyedRead& read) override {
        return std::make_unique<ScanningReader>(*this, places_.size(), read);
    }

    [[nodiscard]] bool surely_takes(std::size_t column, Value value) const override {
        return !value.is_null() || is_nullable_[column];
    }

private:
    std::vector<std::size_t> matching(Row match, rh::Reach reach) {
        const std::vector<StoredRow>& rows = transaction_.read(name_).rows;
        std::vector<std::size_t> found;
        for (std::size_t index = 0; index < rows.size(); ++index) {
            std::size_t column = 0;
            while (column < match.size() &&
                   (match[column].is_absent() || match[column] == at(rows[index], places_[column])))
                ++column;
            if (column == match.size()) found.push_back(index);
        }
        insist(reach != rh::Reach::Key || found.size() < 2, "a match that is no key was given as one");
        if (reach == rh::Reach::AnyOne && !found.empty()) found.resize(1);
        return found;
    }

    StoredRow checked(const MemoryTable& table, std::vector<Cell> cells, Row values, const StoredRow& replaced) {
        const std::vector<rh::Column>& columns = table.definition->columns;
        cells.resize(columns.size());
        for (std::size_t column = 0; column < values.size(); ++column) {
            if (!values[column].is_absent()) cells[places_[column]] = Cell(values[column]);
        }
        for (std::size_t column = 0; column < columns.size(); ++column) {
            if (!columns[column].nullable && cells[column].view().is_null()) transaction_.refuse(rh::code::refused);
        }
        for (const StoredRow& other : table.rows) {
            const auto is_same = [&](std::size_t column) { return at(other, column) == cells[column].view(); };
            if (!key_.empty() && other != replaced && std::all_of(key_.begin(), key_.end(), is_same))
                transaction_.refuse(rh::code::duplicate);
        }
        return std::make_shared<const std::vector<Cell>>(std::move(cells));
    }

    Transaction& transaction_;
    std::string name_;
    std::vector<std::size_t> places_;
    std::vector<bool> is_nullable_;
    std::vector<std::size_t> key_;
};

class MemoryTarget final : public rh::Target {
public:
    MemoryTarget(MemoryDatabase& database, bool is_server) : transaction_(database, is_server), is_server_(is_server) {}

    [[nodiscard]] rh::TargetTraits traits() const override {
        return {.enforces_types = is_server_, .refusal_aborts_transaction = is_server_, .is_server = is_server_};
    }
    [[nodiscard]] const rh::SqlDialect& dialect() const override { unexpected(); }
    bool try_lock_stream(std::string_view /*subscription*/) override { return true; }

    void begin() override { transaction_.begin(); }
    void commit() override { transaction_.commit(); }
    void rollback() noexcept override { transaction_.rollback(); }
    void savepoint() override { transaction_.savepoint(); }
    void release() override { transaction_.end_savepoint(true); }
    void undo() override { transaction_.end_savepoint(false); }

    std::vector<std::string> table_names() override {
        std::vector<std::string> names;
        for (const auto& table : transaction_.tables()) names.push_back(table.first);
        return names;
    }

    bool has_table(const std::string& name) override { return transaction_.tables().contains(name); }
    std::optional<rh::TableFacts> describe(const std::string& name) override {
        if (!transaction_.tables().contains(name)) return std::nullopt;
        return rh::TableFacts{.table = *transaction_.read(name).definition,
                              .is_referenced = false,
                              .has_triggers = false,
                              .has_checks = false,
                              .has_other_uniqueness = false,
                              .cascades_updates = false,
                              .cascades_deletes = false,
                              .has_own_rows = true};
    }

    void create_table(const rh::Table& table) override {
        if (transaction_.tables().contains(table.name)) return;
        transaction_.slot(table.name) = std::make_shared<MemoryTable>(MemoryTable{std::make_shared<rh::Table>(table)});
    }
    void create_index(const std::string& /*table*/, const std::vector<std::string>& /*columns*/) override {}
    void add_column(const std::string& name, const rh::Column& column) override {
        MemoryTable& table = transaction_.edit(name);
        auto wider = std::make_shared<rh::Table>(*table.definition);
        wider->columns.push_back(column);
        table.definition = std::move(wider);
    }

    std::unique_ptr<rh::TargetTable> open_table(const rh::Table& definition) override {
        return std::make_unique<Handle>(transaction_, definition);
    }

    /// A set has no order unless it is of inserts, so this takes the least likely one.
    bool write_as_set(std::span<const rh::QueuedWrite> writes) override {
        if (writes.front().verb == rh::QueuedWrite::Verb::Insert) return write_in_order(writes);
        return write_in_order(std::vector(writes.rbegin(), writes.rend()));
    }

    /// These know the three statements of the simulation's exit: a count, an insert, and an insert of a count.
    std::uint64_t execute(std::string_view sql, Row parameters, rh::RowSink* rows) override {
        const rh::StatementTables tables = tables_of(sql);
        std::vector<Value> row(parameters.begin(), parameters.end());
        for (const std::string& counted : *tables.read)
            row.push_back(Value::integer(static_cast<std::int64_t>(transaction_.read(counted).rows.size())));
        if (tables.only_inserts) {
            Handle(transaction_, *transaction_.read(tables.written).definition).insert(row);
            return 1;
        }
        rows->columns(std::vector<std::string>{"count"});
        rows->row(row);
        return 0;
    }
    [[nodiscard]] rh::StatementTables tables_of(std::string_view sql) const override {
        const bool inserts = sql.starts_with("INSERT INTO counted");
        std::vector<std::string> read;
        if (!sql.ends_with(')')) read.emplace_back(sql.substr(sql.rfind(' ') + 1));
        return {
            .is_plain = true, .written = inserts ? "counted" : "", .read = std::move(read), .only_inserts = inserts};
    }

    void widen_column(const std::string& /*table*/, const rh::Column& /*column*/) override { unexpected(); }
    std::string sql_to_widen(const std::string& /*table*/, const rh::Column& /*column*/) override { unexpected(); }
    std::string sql_for_unique_index(const std::string& /*table*/, const std::vector<std::string>& /*key*/) override {
        unexpected();
    }
    void execute_script(std::string_view /*sql*/) override { unexpected(); }
    std::unique_ptr<rh::Cursor> query(std::string_view /*sql*/) override { unexpected(); }

private:
    [[noreturn]] static void unexpected() { throw Violation("the target got a call that no scenario needs"); }

    Transaction transaction_;
    bool is_server_;
};

}  // namespace

std::unique_ptr<rh::Target> open_memory_target(MemoryDatabase& database, bool is_server) {
    return std::make_unique<MemoryTarget>(database, is_server);
}

}  // namespace sim
