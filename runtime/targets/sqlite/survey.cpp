#include "targets/sqlite/survey.hpp"

#include <string>
#include <utility>

#include "model/types/conform.hpp"
#include "support/text.hpp"
#include "targets/sql/tokens.hpp"
#include "targets/sqlite/dialect.hpp"

namespace rh::sqlite {

TargetSurvey survey_of(Connection& connection) {
    TargetSurvey survey;
    sql::EachRow add_trigger([&](Row row) {
        survey.reactions.push_back({.table = lower(text_of(row[0])), .name = text_of(row[1]), .body = text_of(row[2])});
    });
    Statement(connection, "SELECT tbl_name, name, sql FROM sqlite_master WHERE type = 'trigger' ORDER BY 1, 2",
              Author::Runtime)
        .run({}, &add_trigger);

    std::vector<Reaction> keys;
    sql::EachRow add_column([&](Row row) {
        if (row[1].as_integer() == 0) {
            // The catalog does not tell which of a table's keys is the deferred one.
            keys.push_back({.table = lower(text_of(row[0])),
                            .other = lower(text_of(row[2])),
                            .on_update = text_of(row[5]),
                            .on_delete = text_of(row[6]),
                            .is_deferred = sql::has_word(row[7].as_string(), "deferred", sql_dialect())});
        }
        keys.back().columns.push_back(text_of(row[3]));
        keys.back().parent_columns.push_back(text_of(row[4]));
    });
    Statement(connection,
              "SELECT m.name, seq, k.\"table\", \"from\", "
              "  coalesce(\"to\", (SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = seq + 1), ''), "
              "  on_update, on_delete, m.sql "
              "FROM sqlite_master m, pragma_foreign_key_list(m.name) k "
              "WHERE m.type = 'table' AND m.sql LIKE '%references%' ORDER BY m.name, id, seq",
              Author::Runtime)
        .run({}, &add_column);
    for (Reaction& key : keys) survey.add_foreign_key(std::move(key));
    return survey;
}

}  // namespace rh::sqlite
