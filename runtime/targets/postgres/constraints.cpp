#include "targets/postgres/constraints.hpp"

#include <algorithm>
#include <map>

#include "support/utf8.hpp"
#include "targets/postgres/encode.hpp"

namespace rh::postgres {
namespace {

constexpr const char* references_sql = R"(
    SELECT DISTINCT CASE WHEN pg_table_is_visible(c.oid) THEN relname::text ELSE nspname || '.' || relname END
    FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid JOIN pg_namespace n ON n.oid = relnamespace
    WHERE contype = 'f' AND conrelid IN (
        SELECT to_regclass($1) UNION SELECT relid FROM pg_partition_tree(to_regclass($1))
        UNION SELECT relid FROM pg_partition_ancestors(to_regclass($1))))";

// A view, a foreign table and a parent of plain inheritance pass a write on, as a trigger would.
// A user's function in a check or a default can read other tables, as a trigger could.
// A row of more than 250 columns can outgrow a page, and an index can fail to compute its expression.
constexpr const char* constraints_sql = R"(
    WITH t AS (
        SELECT oid AS id, oid = to_regclass($1) AS is_root, relkind, relhasrules, relrowsecurity, relhassubclass,
               relispartition, relnatts
        FROM pg_class WHERE oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(to_regclass($1)))
                                       || to_regclass($1)::oid)),
    a AS (SELECT * FROM t JOIN pg_attribute ON attrelid = id AND attnum > 0 AND NOT attisdropped),
    i AS (SELECT * FROM t JOIN pg_index ON indrelid = id),
    k AS (SELECT * FROM i WHERE is_root AND indisprimary)
    SELECT
        EXISTS (SELECT FROM t JOIN pg_constraint ON confrelid = id),
        EXISTS (SELECT FROM t WHERE relkind NOT IN ('r', 'p') OR relrowsecurity
                                    OR (relkind = 'r' AND relhassubclass))
        OR EXISTS (SELECT FROM t JOIN pg_rewrite ON ev_class = id WHERE NOT $2::bool OR ev_enabled IN ('A', 'R'))
        OR EXISTS (SELECT FROM t JOIN pg_trigger ON tgrelid = id WHERE (NOT $2 OR tgenabled IN ('A', 'R'))
            AND (NOT tgisinternal OR NOT EXISTS (
                SELECT FROM pg_constraint c WHERE c.oid = tgconstraint AND contype IN ('f', 'p', 'u', 'x'))))
        OR EXISTS (SELECT FROM (
                SELECT d.tableoid, d.oid FROM t JOIN pg_attrdef d ON adrelid = id
                UNION ALL SELECT c.tableoid, c.oid FROM t JOIN pg_constraint c ON conrelid = id
                UNION ALL SELECT c.tableoid, c.oid FROM a JOIN pg_constraint c ON contypid = atttypid
                UNION ALL SELECT 'pg_type'::regclass::oid, atttypid FROM a) AS o (class, object)
            WHERE EXISTS (SELECT FROM pg_depend JOIN pg_proc p ON p.oid = refobjid JOIN pg_language l ON l.oid = prolang
                WHERE classid = class AND objid = object AND refclassid = 'pg_proc'::regclass
                  AND provolatile <> 'i' AND lanname NOT IN ('c', 'internal') OFFSET 0)),
        EXISTS (SELECT FROM t WHERE relkind NOT IN ('r', 'p') OR (is_root AND relispartition) OR relnatts > 250
                                    OR (relkind = 'p' AND NOT EXISTS (SELECT FROM k)))
        OR EXISTS (SELECT FROM t JOIN pg_constraint ON conrelid = id AND contype = 'c')
        OR EXISTS (SELECT FROM a JOIN pg_type y ON y.oid = atttypid WHERE typtype = 'd' OR attgenerated <> '')
        OR EXISTS (SELECT FROM a GROUP BY attname HAVING bool_or(attnotnull) <> bool_and(attnotnull))
        OR EXISTS (SELECT FROM i WHERE indexprs IS NOT NULL OR indpred IS NOT NULL),
        EXISTS (SELECT FROM t WHERE relkind NOT IN ('r', 'p'))
        OR EXISTS (SELECT FROM i WHERE (indisexclusion OR (indisunique AND NOT (
            indisprimary AND indimmediate AND EXISTS (SELECT FROM k)))) AND (indimmediate OR NOT $2 OR EXISTS (
            SELECT FROM pg_trigger WHERE tgrelid = id AND tgconstrindid = indexrelid AND tgenabled = 'A')))
        OR EXISTS (SELECT FROM k JOIN a ON a.is_root AND attnum = ANY (indkey) WHERE atttypid = 'bpchar'::regtype)
        OR EXISTS (SELECT FROM k JOIN pg_collation l ON l.oid = ANY (indcollation) WHERE NOT collisdeterministic),
        EXISTS (SELECT FROM t WHERE relrowsecurity),
        EXISTS (SELECT FROM t JOIN pg_constraint ON confrelid = id AND confupdtype NOT IN ('a', 'r')),
        EXISTS (SELECT FROM t JOIN pg_constraint ON confrelid = id AND confdeltype NOT IN ('a', 'r')),
        EXISTS (SELECT FROM t WHERE relkind NOT IN ('r', 'p') OR (relkind = 'r' AND relhassubclass)))";

// A column with no default of its own takes that of its domain.
constexpr const char* defaults_sql = R"(
    SELECT attname, coalesce(pg_get_expr(adbin, adrelid), typdefault) LIKE '%nextval(%'
    FROM pg_attribute JOIN pg_type y ON y.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
    WHERE attrelid = to_regclass($1) AND attnum > 0 AND attgenerated = '' AND (atthasdef OR typdefault IS NOT NULL)
    ORDER BY attnum)";

// pg_depend would not tell the columns of an index's expressions from those of its predicate.
constexpr const char* unique_indexes_sql = R"(
    SELECT indexrelid, attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum > 0 AND (
        attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]) OR indexprs::text LIKE '%:varattno ' || attnum || ' %')
    WHERE (indisunique OR indisexclusion)
      AND indrelid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(to_regclass($1))) || to_regclass($1)::oid)
      AND (indrelid = to_regclass($1) OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid))
    ORDER BY 1, attnum)";

// The bytes that a column is sure to have room for, which is none where a foreign key judges it.
// An entry of an index takes about 2,700.
constexpr const char* room_sql = R"(
    SELECT attname, min(room) FROM (
        SELECT indrelid, indkey::int2[], 2600 / indnatts - 16 FROM pg_index
        UNION ALL SELECT conrelid, conkey, 0 FROM pg_constraint WHERE contype = 'f') AS k (id, numbers, room)
    JOIN pg_attribute ON attrelid = id AND attnum = ANY (numbers)
    WHERE id = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(to_regclass($1))) || to_regclass($1)::oid)
    GROUP BY 1)";
/// A whole row must stay under 1 GiB, also in hex.
constexpr std::size_t usual_room = 1 << 20;

}  // namespace

void read_constraints(Session& session, const std::string& quoted_name, bool is_quiet, TableFacts& facts) {
    const Result references = session.look_up(references_sql, {quoted_name});
    for (int row = 0; row < references.rows(); ++row) facts.references.emplace_back(references.text(row, 0));

    const Result unique = session.look_up(unique_indexes_sql, {quoted_name});
    for (int row = 0; row < unique.rows(); ++row) {
        if (row == 0 || unique.text(row, 0) != unique.text(row - 1, 0)) facts.unique_indexes.emplace_back();
        facts.unique_indexes.back().emplace_back(unique.text(row, 1));
    }

    const Table& table = facts.table;
    const Result defaults = session.look_up(defaults_sql, {quoted_name});
    for (int row = 0; row < defaults.rows(); ++row)
        facts.add_default(defaults.text(row, 0), defaults.text(row, 1) == "t");

    const Result found = session.look_up(constraints_sql, {quoted_name, is_quiet ? "t" : "f"});
    facts.is_referenced = found.text(0, 0) == "t";
    facts.has_triggers = found.text(0, 1) == "t";
    facts.has_row_security = found.text(0, 4) == "t";
    facts.cascades_updates = found.text(0, 5) == "t";
    facts.cascades_deletes = found.text(0, 6) == "t";
    facts.has_own_rows = !facts.has_row_security && found.text(0, 7) == "f";
    facts.has_checks = found.text(0, 2) == "t";
    facts.has_other_uniqueness =
        found.text(0, 3) == "t" || std::any_of(table.key.begin(), table.key.end(), [&](const std::string& name) {
            return has_other_spellings(table.columns[table.find(name).value()].type);
        });
}

void mark_sure_values(Session& session, sql::SqlTableInfo& layout) {
    std::map<std::string_view, std::size_t> rooms;
    const Result found = session.look_up(room_sql, {layout.quoted_name});
    for (int row = 0; row < found.rows(); ++row)
        rooms[found.text(row, 0)] = std::stoul(std::string(found.text(row, 1)));
    const char* const encoding = PQparameterStatus(session.settled().handle(), "server_encoding");
    const bool has_unicode = encoding != nullptr && std::string_view(encoding) == "UTF8";
    for (sql::StoredColumn& column : layout.columns) {
        const TypeKind kind = column.facts.type.kind;
        const std::size_t room = rooms.try_emplace(column.facts.name, usual_room).first->second;
        if (room == 0 || kind == TypeKind::Json || kind == TypeKind::Other) continue;
        column.is_sure = [=](Value value) {
            if (!value.is_string()) return true;
            const std::string_view text = value.as_string();
            return text.size() <= room && is_ordinary(value, kind) &&
                   (has_unicode || count_characters(text) == text.size());
        };
    }
}

}  // namespace rh::postgres
