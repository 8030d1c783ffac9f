#pragma once

#include <memory>
#include <optional>
#include <string>

#include "targets/sql/table_info.hpp"
#include "targets/sqlite/connection.hpp"

namespace rh::sqlite {

/// Inserts into a table whose key is the rowid, and has no AUTOINCREMENT.
///
/// SQLite searches from the root for each key that it is given, but stays on the last page when it numbers rows itself.
/// So keys that count on from the table's highest, as those from a sequence do, are left for it to give.
class AppendingInsert final : public sql::SetStatement {
public:
    static constexpr std::size_t rows_a_statement = 50;

    /// Whether the shape writes the rowid and something else, in statements that SQLite has enough parameters for.
    static bool suits(const sql::SqlTableInfo& layout, const std::string& shape, std::size_t most_parameters);

    /// `with_keys` takes all other rows.
    AppendingInsert(Connection& connection, const sql::SqlTableInfo& layout, std::string shape,
                    std::unique_ptr<sql::SetStatement> with_keys);

    std::optional<std::uint64_t> run(Row parameters, std::size_t width) override;

private:
    [[nodiscard]] bool are_consecutive(Row rows, std::size_t width) const;
    std::int64_t highest_key();
    std::uint64_t append(Row rows, std::size_t width);

    Connection& connection_;
    std::unique_ptr<sql::SetStatement> with_keys_;
    std::size_t key_ = 0;  ///< Its place among the parameters of a row.
    std::string highest_sql_;
    std::string append_sql_;
    std::optional<Statement> highest_;
    std::optional<Statement> append_;
};

}  // namespace rh::sqlite
