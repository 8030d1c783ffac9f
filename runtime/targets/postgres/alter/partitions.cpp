#include "targets/postgres/alter/partitions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "support/text.hpp"
#include "targets/postgres/alter/bound.hpp"
#include "targets/postgres/dialect.hpp"

namespace rh::postgres {
namespace {

// For each column of the key, the strategy and what follows a literal to make it such a value. An expression has the
// type of its operator class.
constexpr const char* partition_key_sql = R"(
    SELECT partstrat, '::' || format_type(coalesce(atttypid, opcintype), -1) ||
           CASE WHEN sorting = 0 THEN '' ELSE ' COLLATE ' || sorting::regcollation::text END
    FROM pg_partitioned_table CROSS JOIN unnest(partattrs::int2[], partclass::oid[], partcollation::oid[])
        WITH ORDINALITY AS k (number, class, sorting, place)
    JOIN pg_opclass o ON o.oid = class LEFT JOIN pg_attribute ON attrelid = partrelid AND attnum = number
    WHERE partrelid = to_regclass($1) ORDER BY place)";

// The first part of the name that fits, and a number where it is taken.
constexpr const char* free_name_sql = R"(
    SELECT format('%I.%I', nspname, wanted) FROM pg_namespace n, generate_series(0, 999) number,
        LATERAL (SELECT CASE WHEN number = 0 THEN $3::text::name
                        ELSE right(('1234' || $3::text)::name::text, -4) || '_' || number END AS wanted) w
    WHERE n.oid = coalesce((SELECT oid FROM pg_namespace WHERE nspname::text = $2),
                           (SELECT relnamespace FROM pg_class WHERE oid = to_regclass($1)))
      AND NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = wanted)
      AND NOT EXISTS (SELECT FROM pg_type WHERE typnamespace = n.oid AND typname = wanted)
    ORDER BY number LIMIT 1)";

/// How a table is divided. One that is not has no `casts`.
struct Division {
    struct Part {
        std::string name;
        Bound bound;
    };

    Bound::Strategy strategy = Bound::Strategy::Default;
    std::vector<std::string> casts;
    std::vector<Part> parts;

    Division(Session& session, const std::string& table) {
        const Result key = session.look_up(partition_key_sql, {table});
        if (key.rows() == 0) return;
        strategy = static_cast<Bound::Strategy>(key.text(0, 0).front());
        for (int row = 0; row < key.rows(); ++row) casts.emplace_back(key.text(row, 1));
        const Result found = session.look_up(
            "SELECT c.oid::regclass::text, pg_get_expr(relpartbound, c.oid) FROM pg_inherits "
            "JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = to_regclass($1)",
            {table});
        for (int row = 0; row < found.rows(); ++row)
            parts.push_back({std::string(found.text(row, 0)), Bound(std::string(found.text(row, 1)))});
    }

    [[nodiscard]] const Part* find(const Bound& bound) const {
        const auto found = std::ranges::find(parts, bound, &Part::bound);
        return found == parts.end() ? nullptr : &*found;
    }

    [[nodiscard]] bool is_cut_like(const Bound& bound) const {
        if (bound.strategy == Bound::Strategy::Default) return strategy != Bound::Strategy::Hash;
        return bound.strategy == strategy && (strategy != Bound::Strategy::Range || bound.from.size() == casts.size());
    }

    /// A row that sorts as one end of a range does.
    [[nodiscard]] std::string end_of(const std::vector<std::string>& datums) const {
        std::vector<std::string> fields;
        for (std::size_t at = 0; at < datums.size(); ++at) {
            const int rank = datums[at] == "MINVALUE" ? -1 : datums[at] == "MAXVALUE" ? 1 : 0;
            fields.push_back(fmt::format("{}, {}{}", rank, rank == 0 ? datums[at] : "NULL", casts[at]));
        }
        return "(" + join(fields) + ")";
    }

    [[nodiscard]] std::string values_of(const Bound& list) const {
        return fmt::format("SELECT v{} FROM (VALUES ({})) l (v)", casts.front(), join(list.from, "), ("));
    }

    /// SQL that is true where a row could be within both.
    [[nodiscard]] std::string overlap(const Bound& a, const Bound& b) const {
        if (strategy == Bound::Strategy::List) return "EXISTS (" + values_of(a) + " INTERSECT " + values_of(b) + ")";
        if (strategy == Bound::Strategy::Hash) {
            return fmt::format("({}::int - {}::int) % gcd({}::int, {}::int) = 0", a.from[1], b.from[1], a.from[0],
                               b.from[0]);
        }
        return end_of(a.from) + " < " + end_of(b.to) + " AND " + end_of(b.from) + " < " + end_of(a.to);
    }

    bool has_overlap(Session& session, const Bound& bound) const {
        if (bound.strategy == Bound::Strategy::Default) return false;
        // This has the bound read as the key's type even where there is no other.
        std::string tests = "(" + overlap(bound, bound) + " IS NULL)";
        for (const Part& part : parts) {
            if (part.bound.strategy == strategy) tests += ", (" + overlap(bound, part.bound) + ")";
        }
        return session.settled().run("SELECT bool_or(v) FROM (VALUES " + tests + ") t (v)").text(0, 0) == "t";
    }
};

}  // namespace

sql::AlterPlan plan_to_add_partition(Session& session, const std::string& table, const Partition& partition) {
    std::string parent = table;
    for (const std::string& text : partition.bounds) {
        const Division division(session, parent);
        if (division.casts.empty()) return {};
        const Bound bound(text);
        if (const Division::Part* const part = division.find(bound)) {
            parent = part->name;
            continue;
        }
        if (!division.is_cut_like(bound) || division.has_overlap(session, bound)) return {};
        const Result name = session.look_up(free_name_sql, {table, partition.schema, partition.name});
        const std::string chosen =
            name.rows() > 0 ? std::string(name.text(0, 0)) : sql_dialect().quote_name(partition.name);
        std::string sql = fmt::format("CREATE TABLE {} PARTITION OF {} {}", chosen, parent, text);
        // How a missing ancestor is divided is not known. In one piece, it takes the rows as well.
        if (&text == &partition.bounds.back() && !partition.divided_by.empty()) {
            check_partition_key(partition.divided_by);
            sql += " PARTITION BY " + partition.divided_by;
        }
        return {{sql}, division.find(Bound("DEFAULT")) != nullptr};
    }
    return {};
}

sql::AlterPlan plan_to_remove_partition(Session& session, const std::string& table, const Alteration& step) {
    const Partition& partition = step.partition;
    if (partition.bounds.empty()) return {};
    std::string parent;
    std::string found = table;
    for (const std::string& text : partition.bounds) {
        const Division division(session, found);
        const Division::Part* const part = division.parts.empty() ? nullptr : division.find(Bound(text));
        if (part == nullptr) return {};
        parent = std::exchange(found, part->name);
    }
    if (step.kind == Alteration::Kind::DropPartition) return {{"DROP TABLE " + found}};
    const Result name = session.look_up("SELECT relname FROM pg_class WHERE oid = to_regclass($1)", {found});
    if (name.text(0, 0) != partition.name) return {};
    return {{fmt::format("ALTER TABLE {0} DETACH PARTITION {1}; TRUNCATE {1}", parent, found)}};
}

}  // namespace rh::postgres
