#include "targets/postgres/survey.hpp"

#include <fmt/core.h>

#include "clients/postgres/reactions.hpp"

namespace rh::postgres {
namespace {

// A sequence numbers a column as its identity or through its default, and need not be owned by it. A column with no
// default has that of its domain, which a domain takes over from the one that it is based on.
constexpr const char* numbered_sql = R"(
    WITH numbered (id, number, sequence) AS (
        SELECT refobjid, refobjsubid, objid FROM pg_depend JOIN pg_sequence ON seqrelid = objid
        WHERE classid = 'pg_class'::regclass AND refclassid = classid AND deptype = 'i'
        UNION SELECT adrelid, adnum, refobjid FROM pg_attrdef d
        JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
        JOIN pg_sequence ON seqrelid = refobjid
        UNION SELECT attrelid, attnum, refobjid FROM pg_depend JOIN pg_sequence ON seqrelid = refobjid
        JOIN pg_attribute ON atttypid = objid AND NOT atthasdef AND NOT attisdropped
        JOIN pg_class c ON c.oid = attrelid AND relkind IN ('r', 'p')
        WHERE classid = 'pg_type'::regclass AND refclassid = 'pg_class'::regclass AND deptype = 'n'))";

// No row is hidden if, for each of SELECT, UPDATE and DELETE, a policy admits all rows and none restricts them.
constexpr const char* secured_sql = R"(
    SELECT nspname || '.' || relname, EXISTS (
               SELECT FROM unnest('{r,w,d}'::"char"[]) command WHERE (
                   SELECT bool_or(polpermissive AND admits_all) AND bool_and(polpermissive OR admits_all IS NOT FALSE)
                   FROM pg_policy, LATERAL (SELECT pg_get_expr(polqual, polrelid) = 'true' AS admits_all) q
                   WHERE polrelid = c.oid AND polcmd IN (command, '*') AND EXISTS (
                       SELECT FROM unnest(polroles) r WHERE CASE WHEN r = 0 THEN true ELSE pg_has_role(r, 'USAGE') END)
               ) IS NOT TRUE),
           format('ALTER ROLE %I BYPASSRLS;', current_user)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relrowsecurity AND row_security_active(c.oid))";

std::string missing_right_of(Connection& connection) {
    const bool can_grant = connection.version() >= 15;
    const Result found = connection.run(fmt::format(
        "SELECT {}, quote_ident(current_user)", can_grant ? "has_parameter_privilege('session_replication_role', 'SET')"
                                                          : "current_setting('is_superuser') = 'on'"));
    if (found.text(0, 0) == "t") return {};
    return can_grant ? fmt::format("GRANT SET ON PARAMETER session_replication_role TO {};", found.text(0, 1))
                     : fmt::format("ALTER ROLE {} SUPERUSER;", found.text(0, 1));
}

}  // namespace

TargetSurvey survey_of(Session& session) {
    Connection& connection = session.settled();
    TargetSurvey survey{.reactions = read_reactions(connection),
                        .has_one_switch = true,
                        .is_always_quiet = session.is_always_replica()};
    if (!survey.reactions.empty() && !survey.is_always_quiet) survey.missing_right = missing_right_of(connection);
    const Result numbered =
        connection.run(std::string(numbered_sql) +
                       "SELECT DISTINCT nspname || '.' || relname FROM numbered "
                       "JOIN pg_class c ON c.oid = coalesce(pg_partition_root(id)::oid, id) "
                       "JOIN pg_namespace n ON n.oid = relnamespace WHERE NOT starts_with(relname, 'rowhook_')");
    for (int row = 0; row < numbered.rows(); ++row) survey.numbered.emplace(numbered.text(row, 0));
    const Result secured = connection.run(secured_sql);
    for (int row = 0; row < secured.rows(); ++row) {
        survey.secured.emplace(secured.text(row, 0), secured.text(row, 1) == "t");
        survey.sql_to_bypass_security = secured.text(row, 2);
    }
    return survey;
}

std::vector<Failure> advance_sequences_of(Session& session, const std::string& quoted_name, bool only_asks) {
    const Result found = session.look_up(
        std::string(numbered_sql) +
            "SELECT DISTINCT sequence::regclass::text, quote_ident(attname), seqincrement, seqmin, seqmax, sequence, "
            "  has_sequence_privilege(sequence, 'SELECT'), has_sequence_privilege(sequence, 'UPDATE'), "
            "  quote_ident(current_user) "
            "FROM numbered JOIN pg_sequence ON seqrelid = sequence "
            "JOIN pg_attribute ON attrelid = id AND attnum = number "
            "JOIN pg_type y ON y.oid = atttypid AND typcategory = 'N' "
            "WHERE id = to_regclass($1) OR id IN (SELECT relid FROM pg_partition_tree(to_regclass($1)) "
            "  UNION SELECT relid FROM pg_partition_ancestors(to_regclass($1)))",
        {quoted_name});
    std::vector<Failure> failures;
    for (int row = 0; row < found.rows(); ++row) {
        const auto cell = [&](int column) { return found.text(row, column); };
        const bool may_read = cell(6) == "t";
        const bool may_set = may_read && cell(7) == "t";
        // Whole steps keep the numbers that it gives apart from those of a sequence with another offset.
        const std::string furthest =
            fmt::format("SELECT {0}({1})::numeric AS id FROM {2} WHERE {1} BETWEEN {3} AND {4}",
                        cell(2).starts_with('-') ? "min" : "max", cell(1), quoted_name, cell(3), cell(4));
        const std::string if_behind = fmt::format(
            "FROM (SELECT last_value, is_called, floor((id - last_value) / {}) AS steps FROM ({}) f, {}) s "
            "WHERE steps > 0 OR (steps = 0 AND NOT is_called)",
            cell(2), furthest, cell(0));
        if (may_set) {
            if (only_asks) continue;
            session.settled().run(
                fmt::format("SELECT setval({}, (last_value + steps * {})::bigint) {}", cell(5), cell(2), if_behind));
            continue;
        }
        const std::string needs_right =
            may_read ? "SELECT " + if_behind : fmt::format("SELECT FROM ({}) f WHERE id IS NOT NULL", furthest);
        if (!only_asks && session.settled().run(needs_right).rows() == 0) continue;
        failures.push_back(
            {Fault::Fatal, code::target,
             fmt::format("the user {} may not move the sequence {} past the rows of {}", cell(8), cell(0), quoted_name),
             fmt::format("run `GRANT SELECT, UPDATE ON SEQUENCE {} TO {};` on the target", cell(0), cell(8))});
    }
    return failures;
}

}  // namespace rh::postgres
