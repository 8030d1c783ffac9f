#include "clients/postgres/reactions.hpp"

#include <string>
#include <string_view>

namespace rh::postgres {
namespace {

// Keys act through triggers of the server's own, which are enabled one by one like any other. What partitions inherit
// is folded into one row. A trigger is altered at the root if it is there, and those of a key wherever they are.
constexpr const char* reactions_sql = R"(
    WITH t AS (
        SELECT g.*, coalesce(pg_partition_root(tgrelid)::oid, tgrelid) AS root,
               coalesce(pg_partition_root(tgconstrrelid)::oid, tgconstrrelid) AS other, proname, prosrc,
               CASE WHEN contype IN ('p', 'u', 'x') THEN 4 WHEN contype IS DISTINCT FROM 'f' THEN 0
                    WHEN proname LIKE 'RI\_FKey\_check%' THEN 2 ELSE 3 END AS kind,
               k.oid AS key, conname, conparentid, confupdtype, confdeltype, condeferred,
               (SELECT string_agg(attname, chr(31) ORDER BY n) FROM unnest(conkey) WITH ORDINALITY u (number, n)
                JOIN pg_attribute ON attrelid = conrelid AND attnum = number) AS columns,
               (SELECT string_agg(attname, chr(31) ORDER BY n) FROM unnest(confkey) WITH ORDINALITY u (number, n)
                JOIN pg_attribute ON attrelid = confrelid AND attnum = number) AS parent_columns,
               format('ALTER TABLE %s ENABLE ', tgrelid::regclass) AS head, format('TRIGGER %I;', tgname) AS tail
        FROM pg_trigger g JOIN pg_proc p ON p.oid = tgfoid LEFT JOIN pg_constraint k ON k.oid = tgconstraint
        WHERE tgenabled <> 'D'),
    r (kind, enabled, root, name, function, call, body, other, columns, parent_columns, on_update, on_delete,
       deferred, always, ordinary) AS (
        SELECT 0, tgenabled, root, tgname::text, proname::text, min(tgtype || ' ' || encode(tgargs, 'hex')),
               min(prosrc || ' ' || encode(tgargs, 'escape')), 0::oid, NULL, NULL, NULL::"char", NULL::"char", false,
               coalesce(min(head || 'ALWAYS ' || tail) FILTER (WHERE tgrelid = root),
                        string_agg(head || 'ALWAYS ' || tail, ' ' ORDER BY tgrelid)),
               coalesce(min(head || tail) FILTER (WHERE tgrelid = root), string_agg(head || tail, ' ' ORDER BY tgrelid))
        FROM t WHERE kind = 0 GROUP BY tgenabled, root, tgname, proname
        UNION ALL
        SELECT kind, tgenabled, root, (array_agg(conname::text ORDER BY conparentid, key))[1], NULL, NULL, NULL, other,
               columns, parent_columns, confupdtype, confdeltype, condeferred,
               string_agg(head || 'ALWAYS ' || tail, ' ' ORDER BY oid), string_agg(head || tail, ' ' ORDER BY oid)
        FROM t WHERE kind > 0
        GROUP BY kind, tgenabled, root, other, columns, parent_columns, confupdtype, confdeltype, condeferred
        UNION ALL
        SELECT 1, ev_enabled, coalesce(pg_partition_root(ev_class)::oid, ev_class), rulename::text, NULL, NULL,
               pg_get_ruledef(oid), 0::oid, NULL, NULL, NULL, NULL, false,
               format('ALTER TABLE %s ENABLE ALWAYS RULE %I;', ev_class::regclass, rulename),
               format('ALTER TABLE %s ENABLE RULE %I;', ev_class::regclass, rulename)
        FROM pg_rewrite WHERE ev_type <> '1' AND ev_enabled <> 'D' AND oid >= 16384)
    SELECT kind, enabled, n.nspname || '.' || c.relname, name, function, call, body, m.nspname || '.' || o.relname,
           columns, parent_columns, on_update, on_delete, deferred, always, ordinary
    FROM r JOIN pg_class c ON c.oid = root JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN pg_class o ON o.oid = other LEFT JOIN pg_namespace m ON m.oid = o.relnamespace
    WHERE c.relpersistence <> 't' ORDER BY 3, 1, 4, 2)";

std::vector<std::string> split_columns(std::string_view text) {
    std::vector<std::string> names;
    while (!text.empty()) {
        const std::size_t end = text.find('\x1f');
        names.emplace_back(text.substr(0, end));
        text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
    }
    return names;
}

std::string action_of(std::string_view letter) {
    return letter == "c" ? "CASCADE" : letter == "n" ? "SET NULL" : letter == "d" ? "SET DEFAULT" : "";
}

}  // namespace

std::vector<Reaction> read_reactions(Connection& connection) {
    using When = Reaction::When;
    const Result found = connection.run(reactions_sql);
    std::vector<Reaction> reactions;
    for (int row = 0; row < found.rows(); ++row) {
        const auto cell = [&](int column) { return std::string(found.text(row, column)); };
        reactions.push_back({.kind = static_cast<Reaction::Kind>(std::stoi(cell(0))),
                             .when = cell(1) == "A"   ? When::Always
                                     : cell(1) == "R" ? When::Quiet
                                                      : When::Ordinary,
                             .table = cell(2),
                             .name = cell(3),
                             .function = cell(4),
                             .call = cell(5),
                             .body = cell(6),
                             .other = cell(7),
                             .columns = split_columns(cell(8)),
                             .parent_columns = split_columns(cell(9)),
                             .on_update = action_of(cell(10)),
                             .on_delete = action_of(cell(11)),
                             .is_deferred = cell(12) == "t",
                             .sql_for_always = cell(13),
                             .sql_for_ordinary = cell(14)});
    }
    return reactions;
}

}  // namespace rh::postgres
