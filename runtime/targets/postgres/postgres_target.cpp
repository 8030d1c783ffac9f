#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "clients/postgres/errors.hpp"
#include "clients/postgres/types.hpp"
#include "model/types/conform.hpp"
#include "model/types/time.hpp"
#include "ports/target_driver.hpp"
#include "support/text.hpp"
#include "targets/postgres/alter/alter.hpp"
#include "targets/postgres/alter/partitions.hpp"
#include "targets/postgres/constraints.hpp"
#include "targets/postgres/dialect.hpp"
#include "targets/postgres/namespaces.hpp"
#include "targets/postgres/parts.hpp"
#include "targets/postgres/session.hpp"
#include "targets/postgres/sets/sets.hpp"
#include "targets/postgres/survey.hpp"
#include "targets/sql/fit.hpp"
#include "targets/sql/sql_target.hpp"
#include "targets/sql/table_sql.hpp"

namespace rh::postgres {
namespace {

struct CatalogColumn {
    Column column;
    std::string bare_type;  ///< With no length, so that a cast to it cuts nothing.
    bool always_numbered = false;
    bool compares_loosely = false;
};

struct UniqueIndex {
    bool is_primary = false;
    bool is_deferrable = false;
    std::vector<std::string> columns;
};

/// Refuses what the server has no way to store, with the setting that deals with it.
sql::Adapter with_limits(sql::Adapter fit, const Column& column) {
    const Type& type = column.type;
    if (type.kind <= TypeKind::Decimal || type.kind == TypeKind::Binary) return fit;
    return sql::chain(std::move(fit), [column](Value value, Arena& /*arena*/) {
        if (value.kind() != Value::Kind::Text) return value;
        if (!column.type.is_time() && value.as_string().find('\0') != std::string_view::npos) {
            refuse_value(column, value, "holds a NUL, which PostgreSQL cannot store",
                         "set `nul_in_text: strip` on the table");
        }
        if (column.type.is_time() && column.type.kind != TypeKind::Time && time::is_zero_date(value.as_string())) {
            refuse_value(column, value, "has a month or a day of 0, which PostgreSQL cannot store",
                         "set `zero_dates: null` on the table");
        }
        return value;
    });
}

/// Types such as json and point have no `=`, and those of citext or box are not exact, so their text is compared.
std::string equality_of(const CatalogColumn& catalog, bool in_key) {
    const TypeKind kind = catalog.column.type.kind;
    if (kind != TypeKind::Json && kind != TypeKind::Other && !catalog.compares_loosely) return "@ = ?";
    const bool can_name_type = catalog.bare_type.find_first_of("@?") == std::string::npos;
    std::string same_text =
        fmt::format("@::text = CAST(? AS {})::text COLLATE \"C\"", can_name_type ? catalog.bare_type : "text");
    return in_key && catalog.bare_type != "json" ? "@ = ? AND " + same_text : same_text;
}

/// 1.0 equals 1.00, and 0 equals -0.
std::string sameness_of(const CatalogColumn& catalog) {
    const Type& type = catalog.column.type;
    if (!type.is_float() && (type.kind != TypeKind::Decimal || type.scale != Type::unset)) return {};
    return fmt::format("@::text = CAST(? AS {})::text", catalog.bare_type);
}

/// Under another `lc_monetary` the server reads `1.25` as 125, or rounds it to 1.
sql::Adapter without_plain_amounts(sql::Adapter fit, const Column& column) {
    return sql::chain(std::move(fit), [column](Value value, Arena& /*arena*/) {
        if (value.as_string().find_first_not_of("-.0123456789") != std::string_view::npos) return value;
        refuse_value(column, value, "is a number, which the server's lc_monetary would read as another amount",
                     "declare the column numeric");
    });
}

constexpr const char* types_sql =
    "SELECT string_agg(atttypid || ' ' || atttypmod || ',', '' ORDER BY attnum) FROM pg_attribute "
    "WHERE attrelid = to_regclass($1) AND attnum > 0";

class PostgresTarget final : public sql::SqlTarget {
public:
    PostgresTarget(const TargetConfig& config, Access access)
        : SqlTarget(sql_dialect(), config), session_(config, access) {}
    ~PostgresTarget() override { drop_statements(); }

    [[nodiscard]] TargetTraits traits() const override {
        return {.refusal_aborts_transaction = true,
                .is_server = true,
                .keeps_dead_rows = true,
                .has_arrays = true,
                .keeps_scale = true};
    }

    bool try_lock_stream(std::string_view subscription) override {
        // Bookmarks are kept in the current schema, so one name in two schemas is two subscriptions.
        const std::string name =
            fmt::format("rowhook {} {}", look_up("SELECT current_schema()").text(0, 0), subscription);
        const std::string key = std::to_string(static_cast<std::int64_t>(sql::stable_hash(name)));
        return look_up("SELECT pg_try_advisory_lock($1::bigint)", {key}).text(0, 0) == "t";
    }

    std::vector<std::string> table_names() override {
        return first_column(
            look_up("SELECT relname FROM pg_class WHERE relkind IN ('r', 'p') AND NOT relispartition AND "
                    "pg_table_is_visible(oid) AND relnamespace <> 'pg_catalog'::regnamespace ORDER BY 1"));
    }

    std::optional<TableFacts> describe(const std::string& name) override {
        const std::string table = quote_table(name);
        if (!is_table(table)) return std::nullopt;
        TableFacts facts;
        facts.table.name = name;
        for (CatalogColumn& catalog : columns_of(table)) facts.table.columns.push_back(std::move(catalog.column));
        const bool is_quiet = quiet_of(name).keys;
        for (auto& entry : unique_indexes_of(table)) {
            // Two rows can share it in the middle of a transaction.
            if (is_quiet && entry.second.is_deferrable) continue;
            (entry.second.is_primary ? facts.table.key : facts.unique_keys.emplace_back()) = entry.second.columns;
        }
        read_constraints(session_, table, is_quiet, facts);
        leave_out_quiet_keys(facts);
        return facts;
    }

    std::string identify(const std::string& name) override {
        const Result found = look_up(
            "SELECT nspname || '.' || relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE c.oid = coalesce(pg_partition_root(to_regclass($1)), to_regclass($1))",
            {quote_table(name)});
        return found.rows() > 0 ? std::string(found.text(0, 0)) : name;
    }

    TargetSurvey survey(const std::vector<std::string>& /*tables*/) override { return survey_of(session_); }

    std::vector<Failure> advance_sequences(const std::string& table, bool only_asks) override {
        return advance_sequences_of(session_, quote_table(table), only_asks);
    }

    bool has_table(const std::string& name) override { return is_table(quote_table(name)); }

    std::vector<Table> tables_where(const std::function<bool(const std::string&)>& is_wanted) override {
        return read_tables(session_, is_wanted);
    }

    std::vector<TableMark> marks_of(const std::vector<std::string>& tables) override {
        return read_marks(session_, tables);
    }

    const Namespaces& namespaces() override {
        if (!namespaces_) namespaces_ = read_namespaces(session_);
        return *namespaces_;
    }

    void create_schema(const std::string& name) override {
        check_name(name);
        // IF NOT EXISTS alone would still need the right to create one.
        if (!has_schema(name))
            change_schema("CREATE SCHEMA IF NOT EXISTS " + dialect().quote_name(name), Ddl::CreateTable);
    }

    std::unique_ptr<sql::Statement> prepare(const std::string& sql, Author author) override {
        return make_statement(session_, sql, author);
    }

    std::unique_ptr<sql::SetStatement> prepare_set(const sql::SqlTableInfo& layout, const std::string& shape) override {
        const bool inserts = static_cast<sql::Verb>(shape.back()) == sql::Verb::Insert;
        return inserts ? make_copy(session_, layout, shape) : make_array_join(session_, layout, shape);
    }

    std::unique_ptr<sql::SetQuery> prepare_set_query(const sql::SqlTableInfo& layout, const KeyedRead& read) override {
        return make_lateral_read(session_, layout, read);
    }

    [[nodiscard]] sql::SetLimits set_limits() const override {
        // The server works on one run while the next is gathered.
        return {.fewest_rows = 16, .most_values = 1 << 14, .most_bytes = 4 << 20};
    }

private:
    bool finish_queued() override { return session_.finish_queued(); }
    void switch_to(Quiet quiet) override { session_.set_replica_role(quiet.keys); }

    std::string column_types_now(const std::string& quoted_table) override {
        // It cannot be prepared in a transaction that has failed.
        types_check_.name();
        return std::string(look_up(types_sql, {quoted_table}).text(0, 0));
    }

    /// The checks go with the COMMIT, and keep it from running by a division by zero. So they cost no round trip.
    void commit_if_unchanged(const sql::TypeSignatures& signatures) override {
        std::string checks;
        for (const auto& signature : signatures) {
            checks += fmt::format("EXECUTE {}({}, '{}'); ", types_check_.name(), enquote(signature->quoted_table, '\''),
                                  signature->types);
        }
        try {
            session_.commit(checks);
        } catch (const Error& error) {
            if (error.failure().driver_code != state_number("22012")) throw;
            rollback();
            require_unchanged(signatures);
            throw;
        }
    }

    void take_step(Step step, const std::string& savepoint) override {
        switch (step) {
            case Step::Begin: session_.settled().run("BEGIN"); return;
            case Step::Commit: return session_.commit();
            case Step::Rollback: return session_.rollback();
            case Step::Savepoint: return session_.savepoint(savepoint);
            case Step::Release: return session_.release(savepoint);
            case Step::Undo: return session_.undo(savepoint);
        }
    }

    /// Runs a statement so that its failure leaves the transaction usable.
    template <class Action>
    std::optional<Failure> attempt(Action action) {
        const bool guarded = in_transaction();
        if (guarded) savepoint();
        try {
            action();
        } catch (const Error& error) {
            if (may_pass(error.failure())) throw;
            if (guarded) undo();
            return error.failure();
        }
        if (guarded) release();
        return std::nullopt;
    }

    void run_ddl(const std::string& sql, Ddl kind) override {
        // IF NOT EXISTS does not see what another session has yet to commit. A second try does.
        const std::optional<Failure> failure = attempt([&] { session_.settled().run(sql); });
        if (!failure) return;
        if (kind == Ddl::Alter || kind == Ddl::Migrate) throw Error(*failure);
        session_.settled().run(sql);
    }

    std::string quote_table(const std::string& name) override {
        const Table parts = split_name(name);
        if (!parts.schema.empty() && name.find('\0') == std::string::npos) {
            const bool is_known = has_schema(parts.schema);
            if (is_known) check_name(parts.name);
            std::string qualified = dialect().quote_name(parts.schema) + "." + dialect().quote_name(parts.name);
            if (is_known && (is_table(qualified) || !is_table(dialect().quote_name(name)))) return qualified;
            // Each part can fit where the whole does not, and its schema is yet to be created.
            if (!dialect().name_too_long(name).empty()) {
                check_name(parts.schema);
                check_name(parts.name);
                return qualified;
            }
        }
        check_name(name);
        return dialect().quote_name(name);
    }

    std::string column_type(const Column& column, const std::vector<std::string>& /*key*/) override {
        if (column.type.kind == TypeKind::Other && knows_type(column.type.spelling)) return column.type.spelling;
        if (column.type.family() == Family::Array && column.type.element.front().kind != TypeKind::Other)
            return declare(column.type.element.front()) + "[]";
        const bool numbered = column.generated == Generated::Identity && column.type.is_integer();
        return declare(column.type) + (numbered ? " GENERATED BY DEFAULT AS IDENTITY" : "");
    }

    /// The spelling comes from a stream, so it goes into DDL only if the server reads all of it as one type's name.
    bool knows_type(const std::string& spelling) {
        const auto is_plain = [](char c) {
            return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
                   std::string_view("_ .,()[]").find(c) != std::string_view::npos;
        };
        if (spelling.empty() || !std::all_of(spelling.begin(), spelling.end(), is_plain)) return false;
        // Streams spell these without their length or in another notation, and the last two depend on the server.
        for (const char* unsafe : {"bit", "money", "reg"}) {
            if (lower(spelling).starts_with(unsafe)) return false;
        }
        bool known = false;
        attempt([&] {
            known =
                look_up("SELECT 1 FROM pg_type WHERE oid = to_regtype($1) AND typtype NOT IN ('p', 'c')", {spelling})
                    .rows() > 0;
        });
        return known;
    }

    bool has_index(const std::string& table, const std::string& index) override {
        return look_up(
                   "SELECT 1 FROM pg_index JOIN pg_class c ON c.oid = indexrelid "
                   "WHERE indrelid = to_regclass($1) AND relname = $2",
                   {quote_table(table), index})
                   .rows() > 0;
    }

    void change_type(const std::string& table, const Column& present, const Column& wanted) override {
        if (present.type.kind != TypeKind::Other && declare(present.type) == declare(wanted.type)) return;
        const std::string name = dialect().quote_name(present.name);
        change_schema(
            fmt::format("ALTER TABLE {} ALTER COLUMN {} TYPE {}{}", quote_table(table), name, declare(wanted.type),
                        present.type.kind == TypeKind::Boolean ? " USING " + name + "::integer" : ""),
            Ddl::Alter);
    }

    sql::AlterPlan plan(const Alteration& step, const TableFacts& facts) override {
        using Kind = Alteration::Kind;
        const std::string table = quote_table(step.table);
        switch (step.kind) {
            case Kind::RenameTable: return {{sql_to_move(session_, table, destination_of(step))}};
            case Kind::AddColumn:
                return plan_to_add(step, column_type({step.column.name, step.column.type}, {}), constant_of(step));
            case Kind::AllowNull: return {{sql_to_allow_null(table, step.column.name)}};
            case Kind::SetKey: return {{sql_to_set_key(session_, table, facts.table.key, step.key)}};
            case Kind::AddLabel:
            case Kind::RenameLabel: return plan_label(session_, table, step);
            case Kind::DropPartition:
            case Kind::DetachPartition: return plan_to_remove_partition(session_, table, step);
            case Kind::AddPartition: break;
            default: return standard_plan(step);
        }
        sql::AlterPlan adding;
        const std::optional<Failure> failure =
            attempt([&] { adding = plan_to_add_partition(session_, table, step.partition); });
        // A bound that the type of the key does not take is one of a table that is divided by something else.
        if (failure && failure->code != code::data) throw Error(*failure);
        return adding;
    }

    static std::string constant_of(const Alteration& step) {
        if (!step.fill.has_value()) return "";
        Column stored = step.column;
        if (stored.type.is_time()) stored.type.precision = std::min(stored.type.precision, 6);
        const sql::Adapter adapt = with_limits(sql::fit_adapter(step.column, stored), stored);
        Arena arena;
        return enquote(text_parameter(adapt ? adapt(step.fill, arena) : step.fill, arena), '\'');
    }

    Table destination_of(const Alteration& rename) {
        if (!rename.schema.empty()) {
            check_name(rename.schema);
            check_name(rename.to);
            return {.schema = rename.schema, .name = rename.to};
        }
        if (quote_table(rename.to) != dialect().quote_name(rename.to)) return split_name(rename.to);
        return {.schema = std::string(look_up("SELECT current_schema()").text(0, 0)), .name = rename.to};
    }

    bool has_its_name(const Alteration& rename) override {
        return sql_to_move(session_, quote_table(rename.table), destination_of(rename)).empty();
    }

    void complete(sql::SqlTableInfo& layout, const Table& definition, const TableFacts& facts) override {
        const std::vector<CatalogColumn> catalog = columns_of(layout.quoted_name);
        for (std::size_t at = 0; at < layout.columns.size(); ++at) {
            sql::StoredColumn& column = layout.columns[at];
            const CatalogColumn& entry = catalog.at(facts.table.find(column.facts.name).value());
            column.adapt = with_limits(sql::fit_adapter(definition.columns[at], column.facts), column.facts);
            column.adapt = with_checked_parts(std::move(column.adapt), session_, column.facts, entry.bare_type);
            column.equals = equality_of(entry, column.in_key);
            column.is_same = sameness_of(entry);
            if (column.facts.type.family() == Family::Money && !has_cents())
                column.adapt = without_plain_amounts(std::move(column.adapt), column.facts);
            column.frozen = entry.always_numbered;
            column.bare_type = entry.bare_type;
        }
        mark_sure_values(session_, layout);
        if (can_have_heirs(session_, layout.quoted_name)) layout.only = "ONLY ";
        layout.before_values = "OVERRIDING SYSTEM VALUE ";
        // Each partition numbers its rows on its own.
        layout.row_id = "tableoid, ctid";
        // 3 stands for BEFORE and FOR EACH ROW.
        layout.may_skip_rows =
            look_up(
                "WITH t AS (SELECT to_regclass($1) AS id UNION SELECT relid FROM pg_partition_tree(to_regclass($1))) "
                "SELECT 1 FROM t JOIN pg_class c ON c.oid = id WHERE relhasrules OR relrowsecurity OR "
                "EXISTS (SELECT FROM pg_trigger WHERE tgrelid = id AND tgtype & 3 = 3)",
                {layout.quoted_name})
                .rows() > 0;
        for (const auto& entry : unique_indexes_of(layout.quoted_name)) {
            if (!entry.second.is_primary && !sql::same_columns(entry.second.columns, definition.key)) continue;
            for (std::string& name : first_column(look_up(
                     "SELECT relname FROM pg_class WHERE oid = $1 OR oid IN (SELECT relid FROM pg_partition_tree($1))",
                     {entry.first}))) {
                layout.key_constraints.push_back(std::move(name));
            }
        }
    }

    std::unique_ptr<Cursor> open_cursor(const std::string& sql) override { return make_cursor(session_, sql); }

    Result look_up(const std::string& sql, std::initializer_list<std::string> parameters = {}) {
        return session_.look_up(sql, parameters);
    }

    static std::vector<std::string> first_column(const Result& result) {
        std::vector<std::string> cells;
        for (int row = 0; row < result.rows(); ++row) cells.emplace_back(result.text(row, 0));
        return cells;
    }

    bool has_cents() { return look_up("SELECT 1.25::money::text ~ '1\\.25($|\\D)'").text(0, 0) == "t"; }

    bool has_schema(const std::string& name) {
        return look_up("SELECT 1 FROM pg_namespace WHERE nspname::text = $1", {name}).rows() > 0;
    }

    bool is_table(const std::string& quoted) {
        return look_up("SELECT 1 FROM pg_class WHERE oid = to_regclass($1) AND relkind IN ('r', 'p', 'f', 'v')",
                       {quoted})
                   .rows() > 0;
    }

    /// A domain counts as its base type.
    std::vector<CatalogColumn> columns_of(const std::string& quoted) {
        const Result result = look_up(
            "WITH RECURSIVE a AS (SELECT attnum, atttypid AS base, atttypmod AS modifier FROM pg_attribute "
            "  WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped "
            "  UNION ALL SELECT attnum, typbasetype, typtypmod FROM a JOIN pg_type t ON t.oid = base AND typtype = "
            "'d') "
            "SELECT attname, base, modifier, format_type(base, modifier), format_type(base, -1), attnotnull, "
            "  attidentity, attgenerated, pg_get_expr(adbin, adrelid) LIKE 'nextval(%', collisdeterministic, "
            "  typtype = 'e' "
            "FROM a JOIN pg_type t ON t.oid = base AND typtype <> 'd' "
            "JOIN pg_attribute c ON attrelid = to_regclass($1) AND c.attnum = a.attnum "
            "LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = a.attnum "
            "LEFT JOIN pg_collation l ON l.oid = attcollation ORDER BY a.attnum",
            {quoted});
        std::vector<CatalogColumn> columns;
        for (int row = 0; row < result.rows(); ++row) {
            const auto cell = [&](int column) { return std::string(result.text(row, column)); };
            Column column{cell(0), type_of(std::stoul(cell(1)), std::stoi(cell(2)), cell(3)), cell(5) == "f"};
            if (!cell(6).empty() || cell(8) == "t") column.generated = Generated::Identity;
            // The server itself takes nothing but a label.
            if (cell(10) == "t") column.type.meaning = Family::Enum;
            if (!cell(7).empty()) column.generated = Generated::Computed;
            columns.push_back({std::move(column), cell(4), cell(6) == "a", cell(9) == "f"});
        }
        return columns;
    }

    /// By OID. Partial indexes and those on expressions are left out.
    std::map<std::string, UniqueIndex> unique_indexes_of(const std::string& quoted) {
        const Result result = look_up(
            "SELECT indexrelid, indisprimary, attname, indimmediate FROM pg_index "
            "CROSS JOIN unnest(indkey) WITH ORDINALITY AS k (number, place) "
            "JOIN pg_attribute ON attrelid = indrelid AND attnum = number WHERE indrelid = to_regclass($1) "
            "AND indisunique AND indpred IS NULL AND indexprs IS NULL AND place <= indnkeyatts ORDER BY 1, place",
            {quoted});
        std::map<std::string, UniqueIndex> indexes;
        for (int row = 0; row < result.rows(); ++row) {
            UniqueIndex& index = indexes[std::string(result.text(row, 0))];
            index.is_primary = result.text(row, 1) == "t";
            index.is_deferrable = result.text(row, 3) == "f";
            index.columns.emplace_back(result.text(row, 2));
        }
        return indexes;
    }

    Session session_;
    PreparedName types_check_{session_, fmt::format("SELECT 1 / starts_with(({}), $2)::int", types_sql),
                              Author::Runtime};
    std::optional<Namespaces> namespaces_;
};

}  // namespace
}  // namespace rh::postgres

namespace rh {

std::unique_ptr<Target> open_postgres(const TargetConfig& config, Access access) {
    return std::make_unique<postgres::PostgresTarget>(config, access);
}

}  // namespace rh
