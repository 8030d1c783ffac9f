#pragma once

#include "targets/sql/multi_row_insert.hpp"
#include "targets/sqlite/connection.hpp"

namespace rh::sqlite {

/// Where a set's keys count on from the table's highest, SQLite is left to number the rows, and seeks for none of them.
struct AppendingInsert final : sql::SetStatement {
    std::optional<std::uint64_t> run(Row parameters, std::size_t width, std::uint64_t expected) override {
        std::int64_t last = 0;
        while (highest->step()) last = highest->read().front().as_integer();
        values.clear();
        for (Row rest = parameters; !rest.empty(); rest = rest.subspan(width)) {
            if (last == INT64_MAX || rest[key] != Value::integer(++last))
                return with_keys->run(parameters, width, expected);
            values.insert(values.end(), rest.data(), rest.data() + key);
            values.insert(values.end(), rest.data() + key + 1, rest.data() + width);
        }
        const std::optional<std::uint64_t> inserted = without_keys->run(values, width - 1, expected);
        // Any other key would be a wrong row, so the set is to be undone.
        return sqlite3_last_insert_rowid(sqlite3_db_handle(highest->handle())) == last ? inserted : 0;
    }

    std::size_t key = 0;  ///< Among a row's parameters.
    std::unique_ptr<Statement> highest;
    std::unique_ptr<sql::SetStatement> with_keys;
    std::unique_ptr<sql::SetStatement> without_keys;
    std::vector<Value> values;
};

}  // namespace rh::sqlite
