#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "target/sql_target.hpp"
#include "target/table_sql.hpp"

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

private:
    struct Prepared {
        std::unique_ptr<Statement> statement;
        std::vector<Parameter> parameters;
        std::vector<Value> values;
    };

    void follow_schema();
    void shape_match(Row match, Verb verb);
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
    Layout layout_;
    std::string shape_;
    /// One for each verb, so that a stream of mixed operations still finds each statement with one comparison.
    std::array<StatementCache<Prepared>, static_cast<std::size_t>(Verb::Scan) + 1> caches_;
    Arena scratch_;
};

}  // namespace rh::sql
