#pragma once

#include <array>
#include <atomic>
#include <forward_list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "support/error.hpp"
#include "targets/sql/sql_target.hpp"
#include "targets/sql/table_sql.hpp"

namespace rh::sql {

/// A table on any of the databases. A write of a shape that was seen before allocates nothing here.
class SqlTable final : public TargetTable {
public:
    SqlTable(SqlTarget& target, Table definition);

    void insert(Row row) override;
    std::uint64_t update(Row match, Row values, Reach reach) override;
    std::uint64_t remove(Row match, Reach reach) override;
    void clear() override;
    bool find(Row match, MutableRow out, Arena& arena, RowLock lock) override;
    std::uint64_t count(Row match) override;
    void scan(Row match, const Page& page, const std::function<void(Row)>& take) override;
    std::unique_ptr<KeyedReader> open_reader(const KeyedRead& read) override;
    [[nodiscard]] bool surely_takes(std::size_t column, Value value) const override;

    /// As `Statement::queue`.
    bool queue(const QueuedWrite& write);
    bool write_as_set(std::span<const QueuedWrite> writes);
    /// As the target has the table now.
    const SqlTableInfo& layout() {
        follow_schema();
        return layout_;
    }

private:
    struct Prepared {
        std::unique_ptr<Statement> statement;
        std::vector<Parameter> parameters;
        std::vector<Value> values;
    };

    struct PreparedSet {
        std::string shape;
        std::unique_ptr<SetStatement> statement;
        std::vector<Parameter> parameters;
    };

    void follow_schema();
    /// Comes before each write.
    void note_write() {
        if (std::exchange(written_in_, target_.transaction_number()) != target_.transaction_number())
            target_.note_use(layout_.signature);
        target_.write_as(layout_.manner);
    }
    [[noreturn]] void blame_column(Failure failure);
    void publish_columns();
    void shape_match(Row match, Verb verb);
    void shape_insert(Row row);
    /// Returns the parts that the columns with new values have.
    char shape_update(Row match, Row values, Reach reach);
    void shape_remove(Row match, Reach reach);
    /// False for an update that sets nothing.
    bool shape_write(const QueuedWrite& write);
    [[nodiscard]] bool shape_suits_set(Reach reach) const;
    Prepared& prepared();
    std::uint64_t run_under_savepoint(Row match, Row values);
    /// Checks and adapts the values for `parameters`.
    void bind(std::span<const Parameter> parameters, Row match, Row values, const Page* page, Value* out);
    /// Binds as many of the first writes as go into one run of the set, and returns their number.
    std::size_t gather(std::span<const QueuedWrite> writes, const PreparedSet& set, std::vector<Value>& gathered);
    bool run_set(const PreparedSet& set, std::span<const QueuedWrite> writes);
    /// Runs the statement that `shape_` stands for.
    std::uint64_t run(Row match, Row values, RowSink* rows = nullptr, const Page* page = nullptr);
    std::uint64_t write(Row match, Row values);
    std::uint64_t count_rows(Row match, Verb verb);
    std::uint64_t run_count(Row match, Row values);
    void check_numbering(std::size_t column, Value value) const;
    bool breaks_key(const Failure& failure, Row match, Row values);
    [[noreturn]] void refuse_skipped() const;
    [[noreturn]] void refuse_frozen() const;

    SqlTarget& target_;
    Table definition_;
    std::uint64_t version_;
    std::uint64_t written_in_ = 0;  ///< The number of a transaction.
    SqlTableInfo layout_;
    std::string shape_;
    /// One for each verb, so that a stream of mixed operations still finds each statement with one comparison.
    std::array<StatementCache<Prepared>, static_cast<std::size_t>(Verb::Scan) + 1> caches_;
    StatementCache<PreparedSet> sets_;
    Arena scratch_;
    /// What `surely_takes` reads. Another thread may be reading an older version, so none is dropped.
    std::forward_list<std::vector<StoredColumn>> column_versions_;
    std::atomic<const std::vector<StoredColumn>*> published_columns_ = nullptr;
};

}  // namespace rh::sql
