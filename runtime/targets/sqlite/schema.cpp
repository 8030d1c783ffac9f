#include "targets/sqlite/schema.hpp"

#include <utility>

#include "support/text.hpp"
#include "targets/sql/tokens.hpp"
#include "targets/sqlite/dialect.hpp"

namespace rh::sqlite {
namespace {

template <class Take>
void each_row(Connection& connection, const char* query, Row parameters, Take take) {
    sql::EachRow sink(std::move(take));
    Statement(connection, query, Author::Runtime).run(parameters, &sink);
}

bool has_word(Value statement, std::string_view word) {
    return sql::has_word(statement.as_string(), word, sql_dialect());
}

}  // namespace

void Schema::forget_if_changed(std::uint64_t own_version) {
    std::pair<std::int64_t, std::uint64_t> version(0, own_version);
    each_row(connection_, "PRAGMA schema_version", {}, [&](Row row) { version.first = row[0].as_integer(); });
    if (std::exchange(version_, version) == version) return;
    ties_.reset();
    creations_.clear();
}

const Schema::Ties& Schema::ties(std::uint64_t own_version) {
    forget_if_changed(own_version);
    if (ties_) return *ties_;
    Ties ties;
    each_row(connection_,
             "SELECT k.\"table\", on_update, on_delete FROM sqlite_master m, pragma_foreign_key_list(m.name) k "
             "WHERE m.type = 'table' AND m.sql LIKE '%references%'",
             {}, [&](Row row) {
                 ties.referenced[lower(row[0].as_string())].emplace(row[1].as_string(), row[2].as_string());
             });
    each_row(connection_,
             "SELECT tbl_name, sql FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master) "
             "WHERE type = 'trigger'",
             {}, [&](Row row) {
                 ties.with_triggers.insert(lower(row[0].as_string()));
                 ties.any_trigger_ignores = ties.any_trigger_ignores || has_word(row[1], "ignore");
             });
    each_row(connection_, "SELECT sql FROM sqlite_master WHERE sql LIKE '%fail%'", {},
             [&](Row row) { ties.anything_fails = ties.anything_fails || has_word(row[0], "fail"); });
    return ties_.emplace(std::move(ties));
}

std::string Schema::creation_of(const std::string& table, std::uint64_t own_version) {
    forget_if_changed(own_version);
    if (const auto known = creations_.find(table); known != creations_.end()) return known->second;
    const Value name = Value::text(table);
    std::string created;
    each_row(connection_, "SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type = 'table' LIMIT 1",
             {&name, 1}, [&](Row row) { created = row[0].as_string(); });
    return creations_[table] = created;
}

}  // namespace rh::sqlite
