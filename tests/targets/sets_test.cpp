#include <cmath>
#include <limits>

#include "bench.hpp"
#include "model/types/conform.hpp"

using namespace std::string_view_literals;
using Verb = rh::QueuedWrite::Verb;

namespace {

enum class Way { Singly, InOrder, AsSet };

/// More than any driver's smallest set, and no multiple of a statement's rows.
constexpr int set_rows = 61;

struct Write {
    Verb verb;
    Values match;
    Values values;
};

using Writes = std::vector<Write>;

/// Writes of one verb for the keys from 0, on a table of a key and one more column.
template <class ValueOf>
Writes writes_of(Verb verb, ValueOf value_of, int rows = set_rows) {
    Writes writes;
    for (int id = 0; id < rows; ++id) {
        writes.push_back({verb, verb == Verb::Insert ? Values{} : Values{number(id), absent},
                          verb == Verb::Remove ? Values{} : Values{number(id), value_of(id)}});
    }
    return writes;
}

/// Whether the writes passed. They are undone where they did not.
bool passes(const Bench& b, rh::TargetTable& table, const Writes& writes, Way way) {
    std::vector<rh::QueuedWrite> queued;
    for (const Write& write : writes) queued.push_back({&table, write.verb, Reach::Key, write.match, write.values});
    bool passed = false;
    b.target->savepoint();
    try {
        passed = way == Way::Singly    ? b.target->Target::write_in_order(queued)
                 : way == Way::InOrder ? b.target->write_in_order(queued)
                                       : b.target->write_as_set(queued);
    } catch (const rh::Error& error) {
        REQUIRE_MESSAGE(error.failure().fault == Fault::Row, rh::describe(error.failure(), true));
    }
    passed ? b.target->release() : b.target->undo();
    return passed;
}

/// Each way must give the verdict and the rows that single writes give. Returns the verdict, and keeps the rows.
bool compare_ways(const Bench& b, rh::TargetTable& table, const Writes& writes) {
    std::optional<std::pair<bool, std::string>> expected;
    for (const Way way : {Way::Singly, Way::InOrder, Way::AsSet}) {
        CAPTURE(way);
        b.target->savepoint();
        const bool passed = passes(b, table, writes, way);
        const std::string rows = b.select("SELECT * FROM t ORDER BY id");
        if (!expected) expected.emplace(passed, rows);
        CHECK(passed == expected->first);
        CHECK(rows == expected->second);
        way == Way::AsSet ? b.target->release() : b.target->undo();
    }
    return expected->first;
}

struct Samples {
    std::string type;
    std::vector<std::string_view> taken;    ///< By every database.
    std::vector<std::string_view> extreme;  ///< Some database may refuse these, or need them as text.
};

const Samples samples[] = {
    {"boolean", {"0", "1"}},
    {"smallint", {"-32768", "32767"}},
    {"integer", {"-2147483648", "2147483647"}},
    {"bigint", {"-9223372036854775808", "9223372036854775807"}},
    {"real", {"3.14", "7.038531e-26", "1e38"}, {"-0", "1e-45", "NaN", "-Infinity"}},
    {"double", {"0.30000000000000004", "1.7976931348623157e308"}, {"-0", "5e-324", "NaN", "Infinity"}},
    {"decimal(12,2)", {"0", "-0.01", "9999999999.99", "10000", "1234.5"}, {"NaN", "Infinity"}},
    {"decimal", {"0", "0.00000001", "-12345.67890", "100000000", "0.1234"}, {"1e1200", "-Infinity"}},
    {"char(4)", {"", "a ", "żżżż"}},
    {"varchar(9)", {"", "007", "\\N", "\\.", "a\tb\r\n\\"}},
    {"text", {"NULL", "{\"😀\",'}"}, {"a\0b"sv}},
    {"json", {}, {"{\"a\":  1}", "{"}},
    {"jsonb", {}, {"{\"b\":1, \"a\":1.50}", "\"\\u0000\""}},
    {"uuid", {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "ffffffff-ffff-ffff-0000-000000000000"}},
    {"binary", {"", "\0\xff\\\n"sv}},
    {"date",
     {"0001-01-01", "1999-12-31", "2024-02-29", "9999-12-31"},
     {"0044-03-15 BC", "12345-01-01", "infinity", "2021-05-00", "9999999-01-01"}},
    {"time", {"00:00:00", "23:59:59.999999", "01:02:03.5"}, {"24:00:00", "-01:00:00", "900:00:00", "01:02:03.1234567"}},
    {"timestamp",
     {"0001-01-01 00:00:00", "1999-12-31 23:59:59.000001"},
     {"-infinity", "0044-03-15 12:00:00 BC", "2024-01-02 03:04:05.1234567"}},
    {"timestamptz(3)", {"1969-12-31 23:59:59.25+00", "2124-02-29 13:05:00+02"}, {"300000-01-01 00:00:00"}},
    {"integer[]", {}, {"{1,NULL}", "{x}"}},
    {"inet", {}, {"10.0.0.1/8", "a\tb\\N\r\n"}},
};

}  // namespace

TEST_CASE("sets and pipelines store every type as single writes do") {
    on_every_target([](Bench& b) {
        for (const Samples& each : samples) {
            CAPTURE(each.type);
            b.target->execute_script("DROP TABLE IF EXISTS t");
            const rh::Table definition = table_of("t", {"id int", "v " + each.type}, {"id"});
            const auto table = b.create(definition);
            rh::Arena arena;
            Values taken{null};
            for (const auto value : each.taken) taken.push_back(conform(text(value), definition.columns[1], arena));
            for (const Value value : taken) CHECK(table->surely_takes(1, value));
            const auto usual = [&](int id) { return taken[id % taken.size()]; };
            b.target->begin();
            for (const auto spelling : each.extreme) {
                CAPTURE(spelling);
                const Value extreme = conform(text(spelling), definition.columns[1], arena);
                const auto mixed = [&](int id) { return id == 30 ? extreme : usual(id + 1); };
                const bool passed = compare_ways(b, *table, writes_of(Verb::Insert, mixed));
                CHECK((passed || !table->surely_takes(1, extreme)));
                table->clear();
                CHECK(passes(b, *table, writes_of(Verb::Insert, usual), Way::AsSet));
                CHECK(compare_ways(b, *table, writes_of(Verb::Update, mixed)) == passed);
                table->clear();
            }
            CHECK(compare_ways(b, *table, writes_of(Verb::Insert, usual)));
            CHECK(compare_ways(b, *table, writes_of(Verb::Update, [&](int id) { return usual(id + 1); })));
            CHECK(compare_ways(b, *table, writes_of(Verb::Remove, usual, set_rows - 2)));
            CHECK(table->count(Values(2)) == 2);
            b.target->commit();
        }
    });
}

TEST_CASE("a set refuses what a single write refuses, and the target works on") {
    struct Case {
        std::string declared;
        std::string given;
        Value good;
        Value bad;
        std::optional<TargetKind> only;
    };
    on_every_target([](Bench& b) {
        std::string unpackable;
        for (std::uint32_t seed = 1; unpackable.size() < 9000; seed = seed * 1664525 + 1013904223) {
            unpackable += static_cast<char>('0' + (seed >> 26));
        }
        const Case cases[] = {
            {"INT NOT NULL", "int", number(1), null},
            {"INT UNIQUE", "int", null, number(1)},
            {"INT CHECK (v > 0)", "int", number(1), number(0)},
            {"INT, FOREIGN KEY (v) REFERENCES t (id)", "int", number(0), number(999)},
            {"DECIMAL(5,1)", "decimal", text("1.5"), text("1.2500000000000000001")},
            {"INT) STRICT --", "text", text("1"), text("x"), TargetKind::Sqlite},
            {"varchar(2)", "text", text("ab"), text("ab "), TargetKind::Postgres},
            {"varchar(2)[]", "text", text("{ab}"), text("{abc}"), TargetKind::Postgres},
            {"bit(2)", "text", text("01"), text("011"), TargetKind::Postgres},
            {"text); CREATE INDEX ON t (v", "text", text("a"), text(unpackable), TargetKind::Postgres},
            {"TINYINT UNSIGNED", "int", number(255), number(256), TargetKind::Mariadb},
            {"ENUM('a')", "text", text("a"), text("b"), TargetKind::Mariadb},
            {"TEXT CHARSET latin1", "text", text("a"), text("😀"), TargetKind::Mariadb},
            {"INT, tenth DECIMAL(5,0) AS (v / 10) STORED", "int", number(10), number(11), TargetKind::Mariadb},
        };
        for (const Case& each : cases) {
            if (each.only && each.only != b.kind) continue;
            CAPTURE(each.declared);
            b.target->execute_script("DROP TABLE IF EXISTS t; CREATE TABLE t (id INT PRIMARY KEY, v " + each.declared +
                                     ")");
            const auto table = b.target->open_table(table_of("t", {"id int", "v " + each.given}, {"id"}));
            const rh::TableFacts facts = b.target->describe("t").value();
            CHECK((facts.has_checks || facts.has_other_uniqueness || !table->surely_takes(1, each.bad)));
            const auto mixed = [&](int id) { return id == 20 || id == 21 ? each.bad : each.good; };
            b.target->begin();
            CHECK(!compare_ways(b, *table, writes_of(Verb::Insert, mixed)));
            CHECK(compare_ways(b, *table, writes_of(Verb::Insert, [&](int) { return each.good; })));
            CHECK(!compare_ways(b, *table, writes_of(Verb::Update, mixed)));
            b.target->commit();
            CHECK(b.sql("SELECT count(*) FROM t") == std::to_string(set_rows));
        }
    });
}

TEST_CASE("a set reports a wrong count, and does not pass by the grace of its order") {
    on_every_target([](Bench& b) {
        const rh::Table definition = table_of("t", {"id int", "v int"}, {"id"});
        const auto with_table = [&](const std::string& columns, auto check) {
            b.target->execute_script("DROP TABLE IF EXISTS t; CREATE TABLE t (" + columns + ")");
            const auto table = b.target->open_table(definition);
            b.target->begin();
            check(*table);
            b.target->commit();
        };
        with_table("id INTEGER NOT NULL PRIMARY KEY, v INT", [&](rh::TargetTable& table) {
            Writes inserts = writes_of(Verb::Insert, number);
            inserts[9].values[0] = null;
            CHECK(!compare_ways(b, table, inserts));
            CHECK(compare_ways(b, table, writes_of(Verb::Insert, number)));
            CHECK(!compare_ways(b, table, writes_of(Verb::Insert, number)));
            CHECK(compare_ways(b, table, writes_of(Verb::Update, number)));
            CHECK(compare_ways(b, table, writes_of(Verb::Update, [](int) { return absent; })));
            CHECK(!compare_ways(b, table,
                                writes_of(
                                    Verb::Update, [](int) { return absent; }, set_rows + 1)));
            CHECK(!compare_ways(b, table, writes_of(Verb::Update, number, set_rows + 1)));
            CHECK(!compare_ways(b, table, writes_of(Verb::Remove, number, 2000)));
        });
        with_table("id INT, v INT", [&](rh::TargetTable& table) {
            Writes twice_and_never = writes_of(Verb::Insert, [](int) { return null; });
            twice_and_never[1].values[0] = number(0);
            CHECK(compare_ways(b, table, twice_and_never));
            CHECK(!compare_ways(b, table, writes_of(Verb::Remove, number)));
        });
        with_table("id INT PRIMARY KEY, v INT, FOREIGN KEY (v) REFERENCES t (id)", [&](rh::TargetTable& table) {
            CHECK(!compare_ways(b, table, writes_of(Verb::Insert, [](int) { return number(1); })));
            CHECK(compare_ways(b, table, writes_of(Verb::Insert, [](int) { return number(0); })));
            CHECK(!compare_ways(b, table, writes_of(Verb::Remove, number)));
        });
    });
}

TEST_CASE("a set numbers, computes and fills in columns, with keys of several columns and rows of any size") {
    on_every_target([](Bench& b) {
        const char* numbered = b.kind == TargetKind::Sqlite     ? "INTEGER PRIMARY KEY"
                               : b.kind == TargetKind::Postgres ? "int GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
                                                                : "INT AUTO_INCREMENT PRIMARY KEY";
        b.sql(std::string("CREATE TABLE t (id ") + numbered +
              ", v INT, d INT DEFAULT 5, c INT GENERATED ALWAYS AS (v * 2) STORED)");
        const auto table = b.open("t");
        const auto wide = b.create(table_of("line", {"a text", "b date", "v binary"}, {"a", "b"}));
        b.target->begin();
        const Writes inserts(300, {Verb::Insert, {}, {absent, number(1), absent, number(99)}});
        CHECK(passes(b, *table, inserts, Way::AsSet));
        CHECK(passes(b, *table, inserts, Way::AsSet));
        CHECK(b.select("SELECT count(*), max(id), min(d), max(c) FROM t") == "600|600|5|2");

        const std::string large(5 << 20, 'x');
        rh::Arena arena;
        for (const Verb verb : {Verb::Insert, Verb::Update, Verb::Remove}) {
            Writes writes;
            for (int id = 0; id < set_rows; ++id) {
                const Values key{text(arena.copy(std::to_string(id / 2))),
                                 text(id % 2 == 0 ? "2024-01-01" : "2024-01-02"), absent};
                const std::size_t size = verb == Verb::Update ? 3 : id == 9 ? large.size() : 300'000;
                writes.push_back({verb, key, {key[0], key[1], Value::bytes({large.data(), size})}});
            }
            CHECK(passes(b, *wide, writes, Way::AsSet));
            CHECK(b.select("SELECT coalesce(sum(length(v)), 0) FROM line") == (verb == Verb::Insert   ? "23242880"
                                                                               : verb == Verb::Update ? "183"
                                                                                                      : "0"));
        }
    });
}

TEST_CASE("a set keeps its keys where they count on from the highest, and where they nearly do") {
    constexpr std::int64_t rows = 230;
    constexpr std::int64_t last = std::numeric_limits<std::int64_t>::max();
    struct Case {
        std::optional<std::int64_t> highest;
        std::int64_t first;
        std::int64_t jump = 0;  ///< Added to the keys from the row `jump_at` on.
        std::int64_t jump_at = 0;
        bool passes = true;
    };
    const Case cases[] = {
        {{}, 1},
        {{}, 0},
        {7, 8},
        {7, 9},
        {-120, -119},
        {last - rows, last - rows + 1},
        {last, 1},
        {last, -last - 1},
        {7, 8, 1, 100},
        {7, 8, 1, 120},
        {7, 8, -1000, 50},
        {7, 8, -1, 100, false},
        {7, 7, 0, 0, false},
        {107, 8, 0, 0, false},
    };
    for (const std::string key : {"INTEGER PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT PRIMARY KEY"}) {
        for (const Case& each : cases) {
            INFO(key, ", case ", &each - cases);
            Bench b(TargetKind::Sqlite);
            b.sql("CREATE TABLE t (v BIGINT, id " + key +
                  " CHECK (id = v)); INSERT INTO t VALUES (9000, 9000); DELETE FROM t");
            const auto table = b.open("t");
            b.target->begin();
            if (each.highest) b.select("INSERT INTO t VALUES (?, ?)", Values(2, number(*each.highest)));
            Writes writes;
            for (std::int64_t row = 0; row < rows; ++row)
                writes.push_back(
                    {Verb::Insert, {}, Values(2, number(each.first + row + (row >= each.jump_at ? each.jump : 0)))});
            CHECK(compare_ways(b, *table, writes) == each.passes);
        }
    }
}

TEST_CASE("a pipeline keeps the order of mixed writes") {
    on_every_target([](Bench& b) {
        const auto table = b.create(table_of("t", {"id int", "v int"}, {"id"}));
        Writes writes;
        for (int id = 0; id < 300; ++id) {
            writes.push_back({Verb::Insert, {}, {number(-1), id % 2 == 0 ? absent : null}});
            writes.push_back({Verb::Update, {number(-1), absent}, {number(id), number(id)}});
            if (id % 100 == 7) writes.push_back({Verb::Update, {number(id), absent}, Values(2)});
            if (id % 3 == 0) writes.push_back({Verb::Remove, {number(id), absent}, {}});
        }
        b.target->begin();
        CHECK(passes(b, *table, writes, Way::InOrder));
        CHECK(b.select("SELECT count(*), sum(v) FROM t") == "200|30000");
    });
}

TEST_CASE("a lost connection in a set or a pipeline is a passing fault") {
    on_every_server([](Bench& b) {
        const auto table = b.create(table_of("t", {"id int", "v int"}, {"id"}));
        const Values row{number(1), null};
        const std::vector<rh::QueuedWrite> writes(600, {table.get(), Verb::Insert, Reach::Key, {}, row});
        b.target->begin();
        CHECK(passes(b, *table, writes_of(Verb::Insert, number), Way::AsSet));
        CHECK(passes(b, *table, {{Verb::Insert, {}, {number(-1), null}}}, Way::InOrder));
        b.sql(b.kind == TargetKind::Postgres
                  ? "SELECT pg_terminate_backend(" + b.select("SELECT pg_backend_pid()") + ", 5000)"
                  : "KILL " + b.select("SELECT connection_id()"));
        CHECK(failure_of([&] { b.target->write_in_order(writes); }).code == "RHCONN");
        CHECK(failure_of([&] { b.target->write_as_set(writes); }).code == "RHCONN");
        b.target->rollback();
    });
}

#ifdef ROWHOOK_WITH_POSTGRES

TEST_CASE("PostgreSQL's pipeline goes on when the buffers of both ways are full") {
    Bench b(TargetKind::Postgres);
    b.sql(
        "CREATE TABLE t (id int, v text); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN RAISE NOTICE ''%'', new.v; new.v := ''''; RETURN new; END';"
        "CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()");
    const auto table = b.open("t");
    const std::string large(200'000, 'x');
    b.target->begin();
    CHECK(passes(b, *table,
                 writes_of(
                     Verb::Insert, [&](int) { return text(large); }, 200),
                 Way::InOrder));
    CHECK(table->count(Values{absent, text("")}) == 200);
}

TEST_CASE("PostgreSQL looks up the keys of a set in a table that it takes to be empty") {
    Bench b(TargetKind::Postgres);
    const auto table = b.create(table_of("t", {"id int", "v int"}, {"id"}));
    b.target->begin();
    CHECK(passes(b, *table, writes_of(Verb::Insert, number, 3000), Way::AsSet));
    b.sql("ANALYZE t");
    for (int round = 0; round < 8; ++round) CHECK(passes(b, *table, writes_of(Verb::Update, number), Way::AsSet));
    CHECK(b.select("SELECT seq_tup_read, idx_tup_fetch FROM pg_stat_xact_user_tables") == "0|488");
    CHECK(b.select("SHOW enable_seqscan") == "on");
}

TEST_CASE("PostgreSQL looks up a key of two columns by both") {
    Bench b(TargetKind::Postgres);
    const auto table = b.create(table_of("t", {"revision int", "id int"}, {"id", "revision"}));
    b.sql("INSERT INTO t SELECT n, n % 100 FROM generate_series(0, 2999) n; ANALYZE t");
    Writes writes;
    for (int id = 0; id < set_rows; ++id) writes.push_back({Verb::Remove, {number(id), number(id)}, {}});
    b.target->begin();
    CHECK(passes(b, *table, writes, Way::AsSet));
    CHECK(b.select("SELECT seq_tup_read, idx_tup_fetch FROM pg_stat_xact_user_tables") == "0|61");
}

TEST_CASE("PostgreSQL's COPY is not misread after a column changes its type") {
    Bench b(TargetKind::Postgres);
    const auto table = b.create(table_of("t", {"id int", "v bigint"}, {"id"}));
    for (const char* type : {"bigint", "double precision"}) {
        b.sql(std::string("DELETE FROM t; ALTER TABLE t ALTER v TYPE ") + type);
        b.target->begin();
        CHECK(passes(b, *table, writes_of(Verb::Insert, number), Way::AsSet));
        CHECK(b.select("SELECT count(*) FROM t WHERE v = id") == std::to_string(set_rows));
        if (type == std::string_view("bigint")) b.target->commit();
    }
    CHECK(failure_of([&] { b.target->commit(); }).code == "RHAGAIN");
}

#endif
