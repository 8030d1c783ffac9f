// The contract of `needs` and `alter`.

#include <fmt/core.h>

#include <cmath>

#include "bench.hpp"
#include "model/types/conform.hpp"
#include "ports/alteration.hpp"
#include "targets/sql/dialect.hpp"

namespace {

using rh::Alteration;
using rh::Need;
using Step = Alteration::Kind;
using Names = std::vector<std::string>;

Alteration on_column(Step kind, const std::string& column, const std::string& from = "", const std::string& to = "") {
    return {.kind = kind, .table = "t", .column = {column}, .from = from, .to = to};
}

Alteration new_key(Names key) {
    return {.kind = Step::SetKey, .table = "t", .key = std::move(key)};
}

/// Makes a step as a migration does.
void make(Bench& bench, const Alteration& step, Need expected = Need::Yes) {
    REQUIRE(bench.target->needs(step) == expected);
    const bool is_apart = bench.target->traits().ddl_commits;
    if (!is_apart) bench.target->begin();
    bench.target->alter(step);
    if (!is_apart) bench.target->commit();
    CHECK(bench.target->needs(step) == Need::No);
}

rh::Failure refused(Bench& bench, const Alteration& step) {
    const bool is_apart = bench.target->traits().ddl_commits;
    if (!is_apart) bench.target->begin();
    rh::Failure failure = failure_of([&] { bench.target->alter(step); });
    CHECK(failure.fault == Fault::Fatal);
    CHECK(bench.target->needs(step) == Need::Yes);
    if (!is_apart) bench.target->commit();
    return failure;
}

rh::Table described(Bench& bench) {
    return bench.target->describe("t").value().table;
}

bool takes_null(Bench& bench, const std::string& column) {
    const rh::Table table = described(bench);
    return table.columns[table.find(column).value()].nullable;
}

}  // namespace

TEST_CASE("the old rows of a new column hold what a write of its default stores") {
    on_every_target([](Bench& bench) {
        const std::vector<std::pair<const char*, Value>> fills = {
            {"boolean", number(1)},
            {"bigint", number(INT64_MIN)},
            {"decimal(12,2)", text("-12.50")},
            {"decimal", text("12345678901234567890.123456789")},
            {"real", Value::real(0.1)},
            {"double", Value::real(5)},
            {"double", Value::real(-0.1 - 0.2)},
            {"double", Value::real(1.2345678901234567e-305)},
            {"date", text("2024-02-29")},
            {"time", text("23:59:58.5")},
            {"timestamp", text("2024-02-29 01:02:03.000004")},
            {"timestamptz", text("2044-02-29 01:02:03+00:00")},
            {"binary", Value::bytes(std::string_view("\0\xff'\\", 4))},
            {"json", text(R"({"a": "it's \\ \"so\""})")},
            {"uuid", text("123e4567-e89b-12d3-a456-426614174000")},
            {"text", text(R"(it's a \ and \n, "?" ; -- \)")},
            {"text", text("zo\u00eb \U0001F600\n'\\")},
            {"varchar(20)", text("\U0001F600 '\\ ")},
            {"varchar(20)", text("007")},
            {"text", text("")},
            {"text[]", text(R"({"a b","c\\'"})")},
            {"mood", text("sad")},
            {"integer", null}};
        bench.create(table_of("t", {"id integer"}, {"id"}))->insert(Values{number(1)});
        bench.sql(bench.kind == TargetKind::Sqlite
                      ? "CREATE TRIGGER no BEFORE UPDATE ON t BEGIN SELECT RAISE(ABORT, 'no'); END"
                      : "SELECT 1");
        rh::Arena arena;
        rh::Table table = table_of("t", {"id integer"}, {"id"});
        Values row{number(2)};
        Names defaulted;
        for (const auto& [type, fill] : fills) {
            const std::string spelling = type;
            INFO(spelling);
            const rh::Column& column = table.columns.emplace_back(
                rh::Column{fmt::format("c{}", row.size()),
                           rh::parse_type(type).value_or(rh::Type{.kind = rh::TypeKind::Other, .spelling = type})});
            row.push_back(rh::conform(fill, column, arena));
            make(bench, {.kind = Step::AddColumn, .table = "t", .column = column, .fill = row.back()});
            if (fill.has_value()) defaulted.push_back(column.name);
        }
        const auto opened = bench.target->open_table(table);
        opened->insert(row);
        CHECK(bench.target->describe("t")->defaulted == defaulted);
        // Defaults outlast another change of their column.
        for (const char* name : {"c13", "c16", "c17", "c18"}) {
            if (bench.kind != TargetKind::Sqlite) make(bench, on_column(Step::RequireValue, name));
        }
        Values bare(row.size());
        bare[0] = number(3);
        opened->insert(bare);
        for (std::size_t at = 1; at < row.size(); ++at) {
            INFO(std::string(fills[at - 1].first), " ", at);
            Values match(row.size());
            match[at] = row[at];
            CHECK(opened->count(match) == 3);
            if (bench.kind == TargetKind::Sqlite)
                CHECK(bench.sql(fmt::format("SELECT count(DISTINCT typeof(c{})) FROM t", at)) == "1");
        }
    });
}

TEST_CASE("tables and columns are renamed and dropped") {
    on_every_target([](Bench& bench) {
        bench.create(table_of("s", {"id integer", "a integer", "b integer", "c integer"}, {"id"}))
            ->insert(Values{number(1), number(2), number(3), number(4)});
        bench.sql("CREATE UNIQUE INDEX ab ON s (a, b); CREATE INDEX bc ON s (b, c); CREATE INDEX c ON s (c)");
        const Alteration rename{.kind = Step::RenameTable, .table = "s", .to = "T"};
        const auto reader = rh::open_target(bench.config, rh::Access::ReadOnly);
        CHECK(reader->needs(rename) == Need::Yes);
        CHECK(reader->needs(on_column(Step::AddColumn, "x")) == Need::No);
        CHECK(reader->needs({.kind = Step::RenameTable, .table = "s", .to = "s"}) == Need::No);
        make(bench, rename);
        make(bench, {.kind = Step::RenameTable, .table = "T", .to = "t"});
        make(bench, on_column(Step::RenameColumn, "a", "", "A"));
        make(bench, on_column(Step::RenameColumn, "c", "", "it's"));
        make(bench, on_column(Step::DropColumn, "b"));
        CHECK(described(bench).column_names() == Names{"id", "A", "it's"});
        CHECK(bench.target->describe("t")->unique_keys.empty());
        CHECK(bench.sql("SELECT * FROM t") == "1|2|4");

        bench.sql(
            "CREATE TABLE child (id integer, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); "
            "INSERT INTO child VALUES (1)");
        refused(bench, {.kind = Step::DropTable, .table = "t"});
        CHECK(bench.sql("SELECT * FROM child") == "1");
        make(bench, {.kind = Step::DropTable, .table = "child"});
        make(bench, {.kind = Step::DropTable, .table = "t"});
        CHECK(bench.target->table_names().empty());
    });
}

TEST_CASE("NOT NULL and the key change, and the rest of a table stays") {
    on_every_target([](Bench& bench) {
        rh::Table table = table_of("t", {"id integer", "code text", "n integer", "u uuid"}, {"id"});
        table.columns[2].nullable = false;
        bench.create(table)->insert(Values{number(1), text("a"), number(5), null});
        bench.sql("CREATE UNIQUE INDEX mine ON t (n)");
        CHECK(bench.target->needs(on_column(Step::AllowNull, "id")) == Need::No);
        make(bench, on_column(Step::AllowNull, "n"));
        bench.sql("INSERT INTO t (id, code) VALUES (2, 'b')");
        CHECK(bench.sql("SELECT id, n FROM t WHERE code = 'a'") == "1|5");
        if (bench.kind == TargetKind::Sqlite) {
            CHECK(bench.target->needs(on_column(Step::RequireValue, "code")) == Need::No);
        } else {
            make(bench, on_column(Step::RequireValue, "code"));
            CHECK(refused(bench, on_column(Step::RequireValue, "n")).advice.find("NOT NULL") != std::string::npos);
        }

        bench.sql("DELETE FROM t");
        make(bench, new_key({"code", "u"}));
        CHECK(bench.target->needs(new_key({"u", "code"})) == Need::No);
        CHECK(takes_null(bench, "id"));
        CHECK(described(bench).columns[1].type.kind == rh::TypeKind::Text);
        CHECK(described(bench).columns[3].type.kind == rh::TypeKind::Uuid);
        make(bench, new_key({"id"}));
        CHECK(described(bench).columns[0].generated == rh::Generated::No);
        make(bench, new_key({}));
        CHECK(bench.target->describe("t")->unique_keys == std::vector<Names>{{"n"}});
        const std::string long_code(5000, 'x');
        bench.open("t")->insert(Values{null, text(long_code), null, null});
        CHECK(bench.sql("SELECT length(code) FROM t") == "5000");
    });
}

TEST_CASE("a user's SQLite table keeps its constraints, triggers and views through a migration") {
    Bench bench(TargetKind::Sqlite);
    bench.sql(R"(
        CREATE TABLE log (what);
        CREATE TABLE t ( -- a comment, with NOT NULL (
            [id] INTEGER CONSTRAINT pk PRIMARY KEY ASC ON CONFLICT FAIL AUTOINCREMENT,
            "not null" TEXT CONSTRAINT nn NOT NULL ON CONFLICT ABORT DEFAULT 'not null, ok' CHECK ("not null" NOT NULL OR n>=0),
            n INT DEFAULT -1 CHECK (n<>7), twice AS (n*2), gone TEXT UNIQUE, UNIQUE (n, gone), UNIQUE (n));
        CREATE INDEX by_gone ON t (n) WHERE gone > '';
        CREATE TRIGGER logs AFTER INSERT ON t BEGIN INSERT INTO log VALUES (new.n); END;
        CREATE VIEW v AS SELECT id, "not null", twice FROM t;
        CREATE TABLE child (id REFERENCES t ON DELETE CASCADE);
        INSERT INTO t (id, n) VALUES (9, 1), (4, 2); DELETE FROM t WHERE id = 9; INSERT INTO child VALUES (4))");
    bench.target->begin();
    bench.target->alter(on_column(Step::AllowNull, "not null"));
    bench.target->rollback();
    make(bench, on_column(Step::AllowNull, "not null"));
    make(bench, on_column(Step::DropColumn, "gone"));
    bench.select("INSERT INTO t (\"not null\", n) VALUES (NULL, 3)");
    CHECK(bench.sql("SELECT id, twice FROM v") == "4|4; 10|6");
    CHECK(bench.sql("SELECT * FROM child") == "4");

    CHECK(refused(bench, new_key({"n"})).cause.find("child") != std::string::npos);
    bench.sql("DROP TABLE child");
    refused(bench, new_key({"not null"}));
    make(bench, new_key({"n"}));
    bench.select("INSERT INTO t DEFAULT VALUES");
    CHECK(bench.sql("SELECT \"not null\" FROM v WHERE id IS NULL") == "not null, ok");
    CHECK(bench.sql("SELECT * FROM log") == "1; 2; 3; -1");
    CHECK(failure_of([&] { bench.select("INSERT INTO t (n) VALUES (7)"); }).code == rh::code::refused);
    CHECK(bench.sql("PRAGMA integrity_check") == "ok");
}

TEST_CASE("labels of an enum are added and renamed") {
    on_every_target([](Bench& bench) {
        bench.sql(
            bench.kind == TargetKind::Sqlite ? "CREATE TABLE t (m text, s text)"
            : bench.kind == TargetKind::Postgres
                ? "CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN feeling AS mood; "
                  "CREATE TABLE t (m feeling NOT NULL DEFAULT 'sad', s text, many feeling[])"
                : "CREATE TABLE t (m ENUM('sad', 'ok') NOT NULL DEFAULT 'sad' COMMENT 'mine', s text) CHARSET utf8mb4");
        bench.sql("INSERT INTO t (m) VALUES ('ok'), ('sad')");
        CHECK(bench.target->needs(on_column(Step::AddLabel, "s", "", "x")) == Need::No);
        CHECK(bench.target->needs(on_column(Step::RenameLabel, "m", "unknown", "x")) == Need::No);
        if (bench.kind == TargetKind::Sqlite) {
            CHECK(bench.target->needs(on_column(Step::AddLabel, "m", "", "x")) == Need::No);
            return;
        }
        const std::string odd = "it's, \\ (so)? \U0001F600";
        make(bench, on_column(Step::AddLabel, "m", "ok", odd));
        make(bench, on_column(Step::AddLabel, bench.kind == TargetKind::Postgres ? "many" : "m", "unknown", "glad"));
        make(bench, on_column(Step::RenameLabel, "m", "sad", "blue"));
        make(bench, on_column(Step::RenameLabel, "m", "ok", "OK"));
        bench.select("INSERT INTO t (m) VALUES ('glad'), (?), (DEFAULT)", {text(odd)});
        CHECK(bench.select("SELECT m FROM t ORDER BY m") == "blue; blue; " + odd + "; OK; glad");
        if (bench.kind != TargetKind::Mariadb) return;

        // As a crash after the first of its statements leaves it.
        bench.sql(
            "DELETE FROM t WHERE m <> 'glad'; ALTER TABLE t MODIFY m ENUM('glad', 'z', 'gay', 'rowhook:renaming')");
        make(bench, on_column(Step::RenameLabel, "m", "glad", "gay"));
        CHECK(bench.select("SELECT m FROM t") == "gay");
        CHECK(described(bench).columns[0].type.spelling == "enum('gay','z')");
    });
}

#ifdef ROWHOOK_WITH_MARIADB
TEST_CASE("a default that MariaDB prints inexactly outlasts a change of its column") {
    Bench bench(TargetKind::Mariadb);
    bench.target->execute_script(
        "CREATE TABLE t (v varchar(9) NOT NULL DEFAULT '\U0001F600?', w varbinary(4) NOT NULL DEFAULT x'ff00') CHARSET "
        "utf8mb4");
    if (!servers::uses_mysql()) refused(bench, on_column(Step::AllowNull, "v"));
    bench.sql("INSERT INTO t VALUES ()");
    for (const char* column : {"v", "w"}) make(bench, on_column(Step::AllowNull, column));
    bench.sql("INSERT INTO t VALUES ()");
    CHECK(bench.sql("SELECT DISTINCT hex(v), hex(w) FROM t") == "F09F98803F|FF00");
}
#endif

#ifdef ROWHOOK_WITH_POSTGRES
TEST_CASE("a PostgreSQL table moves to another schema past names that are taken") {
    Bench bench(TargetKind::Postgres);
    bench.sql("CREATE TABLE t (a int); INSERT INTO t VALUES (1); CREATE TABLE u (a int)");
    make(bench, {.kind = Step::RenameTable, .table = "t", .to = "u", .schema = "Old"});
    CHECK(bench.sql("SELECT * FROM \"Old\".u") == "1");
    make(bench, {.kind = Step::RenameTable, .table = "Old.u", .to = "w"});
    CHECK(bench.sql("SELECT * FROM public.w") == "1");
}

TEST_CASE("partitions are known by their bounds, and added where rows would have nowhere to go") {
    Bench bench(TargetKind::Postgres);
    bench.sql(
        "CREATE TABLE plain (a int); CREATE TABLE taken (a int); "
        "CREATE TABLE t (a bigint, k text) PARTITION BY RANGE (a); "
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO (100); "
        "CREATE TABLE h (a int) PARTITION BY HASH (a); "
        "CREATE TABLE h0 PARTITION OF h FOR VALUES WITH (modulus 2, remainder 0)");
    const auto adding = [](Names bounds, const std::string& table = "t", const std::string& divided_by = "") {
        return Alteration{.kind = Step::AddPartition,
                          .table = table,
                          .partition = {"missing", "taken", std::move(bounds), divided_by}};
    };
    const auto reader = rh::open_target(bench.config, rh::Access::ReadOnly);
    const std::string second = "FOR VALUES FROM (100) TO (200)";
    CHECK(reader->needs(adding({second})) == Need::Yes);
    CHECK(reader->needs(adding({second}, "plain")) == Need::No);
    for (const char* bound :
         {"FOR VALUES FROM ('-5') TO (10)", "FOR VALUES IN (500)", "FOR VALUES FROM ('2024-01-01') TO ('2025-01-01')"})
        CHECK(reader->needs(adding({bound})) == Need::No);
    CHECK(reader->needs(adding({"FOR VALUES WITH (modulus 4, remainder 2)"}, "h")) == Need::No);
    make(bench, adding({"FOR VALUES WITH (modulus 4, remainder 1)"}, "h"));
    for (const char* bound : {"FOR VALUES IN (1); SELECT 1", "FOR VALUES IN (now())", "FOR VALUES IN ('a)",
                              "FOR VALUES IN (1) --", "FOR VALUES IN (1) TABLESPACE x", ""})
        CHECK(failure_of([&] { reader->needs(adding({bound})); }).fault == Fault::Fatal);
    CHECK(failure_of([&] { bench.target->alter(adding({second}, "t", "LIST (k); SELECT (1)")); }).fault ==
          Fault::Fatal);

    make(bench, adding({second}, "t", "LIST (k)"));
    make(bench, adding({second, "FOR VALUES IN ('it''s', NULL)"}));
    CHECK(reader->needs(adding({second, "FOR VALUES IN ('b', 'it''s')"})) == Need::No);
    make(bench, adding({"DEFAULT"}));
    make(bench, adding({"FOR VALUES FROM (200) TO (300)"}), Need::Optional);
    bench.sql("INSERT INTO t VALUES (1, 'a'), (150, 'it''s'), (250, 'a'), (350, 'a')");
    bench.target->begin();
    bench.target->alter(adding({"FOR VALUES FROM (300) TO (400)"}));
    CHECK(bench.select("SELECT tableoid::regclass FROM t ORDER BY a") == "low; taken_3; taken_5; taken_4");
    bench.target->commit();

    Alteration dropping = adding({second, "FOR VALUES IN (NULL, 'it''s')"});
    dropping.kind = Step::DropPartition;
    make(bench, dropping);
    dropping.partition.bounds = {"FOR VALUES FROM (MINVALUE) TO (100)"};
    make(bench, dropping);
    CHECK(bench.sql("SELECT a FROM t ORDER BY a") == "250; 350");
}
#endif
