#pragma once

#include <memory>
#include <string>
#include <vector>

#include "targets/sql/sql_target.hpp"

namespace rh::sql {

/// Inserts with `VALUES (…), (…)`. It uses statements of a few sizes, so that each is prepared once.
class MultiRowInsert final : public SetStatement {
public:
    /// `sizes` are rows in a statement, falling to 1. Those that need over `most_parameters` are cut down.
    MultiRowInsert(SqlTarget& target, const SqlTableInfo& layout, const std::string& shape,
                   std::initializer_list<std::size_t> sizes, std::size_t most_parameters);

    std::optional<std::uint64_t> run(Row parameters, std::size_t width, std::uint64_t expected) override;

private:
    struct Size {
        std::size_t rows = 0;
        std::string sql;
        std::unique_ptr<Statement> statement;  ///< Null until it is needed.
    };

    SqlTarget& target_;
    std::vector<Size> sizes_;
};

}  // namespace rh::sql
