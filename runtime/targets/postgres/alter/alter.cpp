#include "targets/postgres/alter/alter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"
#include "targets/postgres/dialect.hpp"

namespace rh::postgres {
namespace {

constexpr const char* labels_sql = R"(
    WITH RECURSIVE t (id) AS (
        SELECT atttypid FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname::text = $2
        UNION (SELECT oid FROM pg_type WHERE to_regclass($1) IS NULL AND $3 IN (oid::regtype::text, typnamespace::regnamespace || '.' || typname))
        UNION SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END FROM t JOIN pg_type y ON y.oid = id)
    SELECT id::regtype::text, enumlabel FROM t JOIN pg_type y ON y.oid = id AND typtype = 'e'
    LEFT JOIN pg_enum ON enumtypid = id)";

}  // namespace

std::string sql_to_move(Session& session, const std::string& table, const Table& destination) {
    const Result now = session.look_up(
        "SELECT nspname, relname, c.oid, EXISTS (SELECT FROM pg_namespace WHERE nspname::text = $2) "
        "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass($1)",
        {table, destination.schema});
    if (now.rows() == 0) fail(Fault::Transient, code::restart, "the table " + table + " was dropped just now");
    const SqlDialect& dialect = sql_dialect();
    const std::string schema = dialect.quote_name(destination.schema);
    const std::string name = dialect.quote_name(destination.name);
    const bool keeps_name = now.text(0, 1) == destination.name;
    if (now.text(0, 0) == destination.schema) return keeps_name ? "" : "ALTER TABLE " + table + " RENAME TO " + name;
    const std::string creating = now.text(0, 3) == "t" ? "" : "CREATE SCHEMA " + schema + "; ";
    if (keeps_name) return creating + "ALTER TABLE " + table + " SET SCHEMA " + schema;
    // The new name can be taken in the old schema, and the old name in the new one.
    return fmt::format(
        "{0}ALTER TABLE {1} RENAME TO rowhook_{2}; ALTER TABLE {3}.rowhook_{2} SET SCHEMA {4}; "
        "ALTER TABLE {4}.rowhook_{2} RENAME TO {5}",
        creating, table, now.text(0, 2), dialect.quote_name(now.text(0, 0)), schema, name);
}

std::string sql_to_allow_null(const std::string& table, const std::string& column) {
    return fmt::format(
        "ALTER TABLE {0} ALTER COLUMN {1} DROP IDENTITY IF EXISTS; ALTER TABLE {0} ALTER COLUMN {1} DROP NOT NULL",
        table, sql_dialect().quote_name(column));
}

std::string sql_to_set_key(Session& session, const std::string& table, const std::vector<std::string>& former,
                           const std::vector<std::string>& key) {
    const SqlDialect& dialect = sql_dialect();
    std::vector<std::string> statements;
    const auto alter = [&](const std::string& action) { statements.push_back("ALTER TABLE " + table + " " + action); };
    const Result constraint = session.look_up(
        "SELECT conname FROM pg_constraint WHERE conrelid = to_regclass($1) AND contype = 'p'", {table});
    if (constraint.rows() > 0) alter("DROP CONSTRAINT " + dialect.quote_name(constraint.text(0, 0)));
    for (const std::string& column : former) {
        const Result identity = session.look_up(
            "SELECT FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname::text = $2 AND attidentity <> ''",
            {table, column});
        if (std::ranges::count(key, column) == 0 && identity.rows() == 0)
            alter("ALTER COLUMN " + dialect.quote_name(column) + " DROP NOT NULL");
    }
    if (!key.empty()) alter("ADD PRIMARY KEY (" + dialect.quote_names(key) + ")");
    return join(statements, "; ");
}

sql::AlterPlan plan_label(Session& session, const std::string& table, const Alteration& step) {
    const Result labels = session.look_up(labels_sql, {table, step.column.name, step.column.type.spelling});
    const auto has = [&](const std::string& label) {
        for (int row = 0; row < labels.rows(); ++row) {
            if (!labels.is_null(row, 1) && labels.text(row, 1) == label) return true;
        }
        return false;
    };
    if (labels.rows() == 0 || has(step.to)) return {};
    const std::string_view type = labels.text(0, 0);
    const std::string from = enquote(step.from, '\'');
    const std::string to = enquote(step.to, '\'');
    if (step.kind == Alteration::Kind::AddLabel) {
        const bool has_place = !step.from.empty() && has(step.from);
        return {{fmt::format("ALTER TYPE {} ADD VALUE {}{}", type, to, has_place ? " BEFORE " + from : "")}};
    }
    if (!has(step.from)) return {};
    return {{fmt::format("ALTER TYPE {} RENAME VALUE {} TO {}", type, from, to)}};
}

}  // namespace rh::postgres
