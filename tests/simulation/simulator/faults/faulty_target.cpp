#include "faults/faulty_target.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "kept_row.hpp"

namespace sim {
namespace {

using rh::QueuedWrite;
using rh::Row;

/// The way to a target, and what a fault leaves of it.
class Line {
public:
    Line(rh::Target& target, Faults& faults, Flaw its_flaw) : flaw(its_flaw), target_(target), faults_(faults) {}

    void pass(Moment moment) {
        if (broken_) throw rh::Error(*broken_);
        const std::optional<rh::Failure> failure = faults_.at(moment);
        if (!failure) return;
        // A full disk costs SQLite either the statement or the transaction.
        if (failure->code != rh::code::full || faults_.dice().percent(50)) {
            target_.rollback();
            broken_ = failure;
        }
        throw rh::Error(*failure);
    }

    void roll_back() noexcept {
        target_.rollback();
        if (broken_ && broken_->code != rh::code::connection) broken_.reset();
        late_writes.clear();
    }

    const Flaw flaw;
    /// Under `Flaw::LateBookmark`, what waits for a transaction of its own.
    std::vector<std::function<void()>> late_writes;

private:
    rh::Target& target_;
    Faults& faults_;
    std::optional<rh::Failure> broken_;
};

class FaultyReader final : public rh::KeyedReader {
public:
    FaultyReader(std::unique_ptr<rh::KeyedReader> reader, Line& line) : reader_(std::move(reader)), line_(line) {}

    void read(Row keys, const rh::TakeKeyedRow& take) override {
        line_.pass(Moment::Read);
        reader_->read(keys, take);
    }

private:
    std::unique_ptr<rh::KeyedReader> reader_;
    Line& line_;
};

/// Never forgets an answer.
class StaleReader final : public rh::KeyedReader {
public:
    explicit StaleReader(std::unique_ptr<rh::KeyedReader> reader) : reader_(std::move(reader)) {}

    void read(Row keys, const rh::TakeKeyedRow& take) override {
        reader_->read(keys, [&](std::size_t key, Row values) {
            take(key, answers_.try_emplace(keys[key].as_integer(), kept_row(values, arena_)).first->second);
        });
    }

private:
    std::unique_ptr<rh::KeyedReader> reader_;
    rh::Arena arena_;
    std::map<std::int64_t, Row> answers_;
};

class FaultyTable : public rh::TargetTable {
public:
    FaultyTable(std::unique_ptr<rh::TargetTable> table, Line& line, Moment writing)
        : table_(std::move(table)), line_(line), writing_(writing) {}

    rh::TargetTable& real() { return *table_; }

    void insert(Row row) override { past(writing_).insert(row); }
    std::uint64_t update(Row match, Row values, rh::Reach reach) override {
        return past(writing_).update(match, values, reach);
    }
    std::uint64_t remove(Row match, rh::Reach reach) override { return past(writing_).remove(match, reach); }
    void clear() override { past(writing_).clear(); }
    bool find(Row match, rh::MutableRow out, rh::Arena& arena, rh::RowLock lock) override {
        return past(Moment::Read).find(match, out, arena, lock);
    }
    std::uint64_t count(Row match) override { return past(Moment::Read).count(match); }
    void scan(Row match, const rh::Page& page, const std::function<void(Row)>& take) override {
        past(Moment::Read).scan(match, page, take);
    }
    std::unique_ptr<rh::KeyedReader> open_reader(const rh::KeyedRead& read) override {
        std::unique_ptr<rh::KeyedReader> reader = table_->open_reader(read);
        if (line_.flaw == Flaw::StaleLookup && read.is_for_exit)
            reader = std::make_unique<StaleReader>(std::move(reader));
        return std::make_unique<FaultyReader>(std::move(reader), line_);
    }
    [[nodiscard]] bool surely_takes(std::size_t column, rh::Value value) const override {
        return table_->surely_takes(column, value);
    }

private:
    rh::TargetTable& past(Moment moment) {
        line_.pass(moment);
        return *table_;
    }

    std::unique_ptr<rh::TargetTable> table_;
    Line& line_;
    Moment writing_;
};

/// Moves a bookmark only after the commit, which nobody notices until a fault comes between the two.
class LateBookmarks final : public FaultyTable {
public:
    LateBookmarks(std::unique_ptr<rh::TargetTable> table, Line& line)
        : FaultyTable(std::move(table), line, Moment::Bookmark), line_(line) {}

    std::uint64_t update(Row match, Row values, rh::Reach reach) override {
        line_.late_writes.emplace_back([this, reach, old = kept_row(match, arena_), next = kept_row(values, arena_)] {
            FaultyTable::update(old, next, reach);
        });
        return 1;
    }

private:
    Line& line_;
    rh::Arena arena_;
};

/// Drops the additions that come one at a time.
class ForgetfulTotals final : public FaultyTable {
public:
    using FaultyTable::FaultyTable;

    std::uint64_t update(Row match, Row /*values*/, rh::Reach /*reach*/) override { return count(match); }
};

/// Lets the later of two updates of a row stand for both, also where it leaves a column absent that the earlier set.
void merge_lossily(std::vector<QueuedWrite>& writes) {
    const auto is_overtaken_by = [](const QueuedWrite& earlier, const QueuedWrite& later) {
        if (earlier.table != later.table || earlier.verb != QueuedWrite::Verb::Update || later.verb != earlier.verb)
            return false;
        bool loses_a_value = false;
        for (std::size_t column = 0; column < later.match.size(); ++column) {
            const rh::Value key = later.match[column];
            if (earlier.match[column] != key || (!key.is_absent() && earlier.values[column] != key)) return false;
            loses_a_value = loses_a_value || (later.values[column].is_absent() && earlier.values[column].has_value());
        }
        return loses_a_value;
    };
    for (std::size_t index = 0; index + 1 < writes.size(); ++index) {
        if (is_overtaken_by(writes[index], writes[index + 1]))
            writes.erase(writes.begin() + static_cast<std::ptrdiff_t>(index));
    }
}

class FaultyTarget final : public rh::Target {
public:
    FaultyTarget(std::unique_ptr<rh::Target> target, Faults& faults, Flaw flaw)
        : target_(std::move(target)), line_(*target_, faults, flaw) {}

    [[nodiscard]] rh::TargetTraits traits() const override { return target_->traits(); }
    [[nodiscard]] const rh::SqlDialect& dialect() const override { return target_->dialect(); }
    bool try_lock_stream(std::string_view subscription) override { return reading().try_lock_stream(subscription); }

    void begin() override { reading().begin(); }
    void commit() override {
        line_.pass(Moment::BeforeCommit);
        target_->commit();
        line_.pass(Moment::AfterCommit);
        if (line_.late_writes.empty()) return;
        begin();
        for (const auto& write : std::exchange(line_.late_writes, {})) write();
        commit();
    }
    void rollback() noexcept override { line_.roll_back(); }
    void savepoint() override { writing().savepoint(); }
    void release() override { writing().release(); }
    void undo() override { writing().undo(); }

    std::vector<std::string> table_names() override { return reading().table_names(); }
    std::optional<rh::TableFacts> describe(const std::string& name) override { return reading().describe(name); }
    bool has_table(const std::string& name) override { return reading().has_table(name); }
    void create_table(const rh::Table& table) override { writing().create_table(table); }
    void create_index(const std::string& table, const std::vector<std::string>& columns) override {
        writing().create_index(table, columns);
    }
    void add_column(const std::string& table, const rh::Column& column) override {
        writing().add_column(table, column);
    }
    void widen_column(const std::string& table, const rh::Column& column) override {
        writing().widen_column(table, column);
    }
    std::string sql_to_widen(const std::string& table, const rh::Column& column) override {
        return target_->sql_to_widen(table, column);
    }
    std::string sql_for_unique_index(const std::string& table, const std::vector<std::string>& columns) override {
        return target_->sql_for_unique_index(table, columns);
    }

    std::unique_ptr<rh::TargetTable> open_table(const rh::Table& definition) override {
        const bool is_bookmarks = definition.name == "rowhook_bookmarks";
        std::unique_ptr<rh::TargetTable> table = reading().open_table(definition);
        if (definition.name == "totals" && line_.flaw == Flaw::LostAddition)
            return std::make_unique<ForgetfulTotals>(std::move(table), line_, Moment::Write);
        if (is_bookmarks && line_.flaw == Flaw::LateBookmark)
            return std::make_unique<LateBookmarks>(std::move(table), line_);
        return std::make_unique<FaultyTable>(std::move(table), line_, is_bookmarks ? Moment::Bookmark : Moment::Write);
    }

    bool write_in_order(std::span<const QueuedWrite> writes) override {
        return after_writes(writing().write_in_order(for_real_tables(writes)));
    }
    bool write_as_set(std::span<const QueuedWrite> writes) override {
        return after_writes(writing().write_as_set(for_real_tables(writes)));
    }

    std::uint64_t execute(std::string_view sql, Row parameters, rh::RowSink* rows) override {
        return writing().execute(sql, parameters, rows);
    }
    [[nodiscard]] rh::StatementTables tables_of(std::string_view sql) const override { return target_->tables_of(sql); }
    void execute_script(std::string_view sql) override { writing().execute_script(sql); }
    std::unique_ptr<rh::Cursor> query(std::string_view sql) override { return reading().query(sql); }

private:
    rh::Target& reading() {
        line_.pass(Moment::Read);
        return *target_;
    }
    rh::Target& writing() {
        line_.pass(Moment::Write);
        return *target_;
    }
    bool after_writes(bool all_found_their_rows) {
        line_.pass(Moment::Write);
        return all_found_their_rows;
    }

    [[nodiscard]] std::vector<QueuedWrite> for_real_tables(std::span<const QueuedWrite> writes) const {
        std::vector<QueuedWrite> real(writes.begin(), writes.end());
        for (QueuedWrite& write : real) {
            if (write.table != nullptr) write.table = &static_cast<FaultyTable*>(write.table)->real();
        }
        if (line_.flaw == Flaw::LossyMerge) merge_lossily(real);
        if (line_.flaw == Flaw::LateStatement)
            std::stable_partition(real.begin(), real.end(),
                                  [](const QueuedWrite& write) { return write.statement == nullptr; });
        return real;
    }

    std::unique_ptr<rh::Target> target_;
    Line line_;
};

}  // namespace

std::unique_ptr<rh::Target> with_faults(std::unique_ptr<rh::Target> target, Faults& faults, Flaw flaw) {
    return std::make_unique<FaultyTarget>(std::move(target), faults, flaw);
}

}  // namespace sim
