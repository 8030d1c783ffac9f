#include <fmt/core.h>

#include "link.hpp"
#include "site.hpp"

namespace {

const std::string table_t = "{source: t, key: [id]";

std::string event(const std::string& field, const std::string& json, int id = 1,
                  const std::string& connector = "postgresql") {
    return debezium("t", field.empty() ? "" : R"({"field":"v",)" + field + "}",
                    fmt::format(R"("id":{},"v":{})", id, json), connector);
}

std::string declared(const std::string& type, const std::string& keys = "") {
    return ", schema: {columns: [{name: id, type: int}, {name: v, type: '" + type + "'" + keys + "}]}";
}

struct Case {
    std::string column;  ///< Empty where rowhook creates the table.
    std::string line;
    std::string keys;
    std::string outcome;  ///< The stored value, or after `!` a part of the refusal.
};

void check_cases(const TargetUnderTest& target, const std::vector<Case>& cases, std::string ddl = "SELECT 1;") {
    const Site site(target);
    std::string tables;
    std::string lines;
    for (std::size_t at = 0; at < cases.size(); ++at) {
        if (!cases[at].column.empty())
            ddl += fmt::format("CREATE TABLE t{} (id int PRIMARY KEY, v {});", at, cases[at].column);
        tables += fmt::format("{{source: t{}, key: [id]{}}}, ", at, cases[at].keys);
        std::string line = cases[at].line;
        lines += line.insert(line.find(R"("table":"t)") + 10, std::to_string(at));
    }
    site.sql(ddl);
    site.changes(lines);
    site.set(tables, "on_error: error_table\n");
    const harness::Finished finished = site.run();
    REQUIRE_MESSAGE(finished.status <= 4, finished.err);
    for (std::size_t at = 0; at < cases.size(); ++at) {
        const Case& each = cases[at];
        INFO(each.column, " ", each.line, each.keys);
        const std::string refusal =
            site.sql(fmt::format("SELECT code, message FROM rowhook_errors WHERE target_table = 't{}'", at));
        if (!each.outcome.starts_with('!')) {
            CHECK(refusal + site.sql(fmt::format("SELECT v FROM t{}", at)) == each.outcome);
            continue;
        }
        for (const std::string& part : {std::string("RHDATA"), std::string("column v"), each.outcome.substr(1)})
            CHECK_CONTAINS(refusal, part);
    }
}

const std::string text = R"("type":"string")";
const std::string nanos = R"("type":"int64","name":"io.debezium.time.NanoTimestamp")";
const std::string bits = R"("type":"bytes","name":"io.debezium.data.Bits","parameters":{"length":"8"})";

}  // namespace

TEST_CASE("a stream with no types is checked against PostgreSQL's columns") {
    check_cases(postgres_target, {
                                     {"numeric(5,-2)", event("", "12345"), "", "!round: [v]"},
                                     {"money", event("", "1.239"), "", "!round: [v]"},
                                     {"numeric(5,1)[]", event("", "[1.26]"), "", "!round: [v]"},
                                     {"numeric(5,1)[]", event("", R"("{1.26}")"), "", "!round: [v]"},
                                     {"char(3)", event(text, R"("a ")"), "", "!trailing blanks"},
                                     {"char(3)", event(text, R"("a  ")"), "", "a  "},
                                     {"interval day", event("", R"("1 day 2 hours")"), "", "!rounded"},
                                     {"interval", event("", R"("-1 2:03:04")"), "", "!interval"},
                                     {"interval", event("", "3600000000"), "", "01:00:00"},
                                     {"interval", event(R"("type":"int64")", "3600"), "", "!no conversion"},
                                     {"int", event("", R"("007")"), "", "!as it is written"},
                                     {"text[]", event("", R"(["red","a b"])"), "", R"({red,"a b"})"},
                                     {"point", event("", R"({"x":1,"y":2,"srid":4326})"), "", "!SRID"},
                                     {"bit(8)", event("", R"("BQ==")"), "", "00000101"},
                                     {"bit(8)", maxwell("t", R"("id":1,"v":5)"), "", "00000101"},
                                     {"tsquery", event(text, R"("a &")"), "", "!not valid"},
                                     {"bytea", event(text, R"("00ff")"), "", "!`encoding`"},
                                     {"text", event(text, R"("00ff")"), "", "00ff"},
                                     {"int", event(text, R"("007")"), declared("int", ", encoding: digits"), "7"},
                                 });
}

TEST_CASE("Debezium's hstores and structured times go into PostgreSQL's own types") {
    const std::string json = R"("type":"string","name":"io.debezium.data.Json")";
    const std::string pairs = R"("{\"a\":\"\\\"\",\"b c\":null}")";
    const std::string hstore = R"("a"=>"\"", "b c"=>NULL)";
    const std::string duration = R"("type":"struct","name":"io.debezium.time.StructuredDuration",)"
                                 R"("fields":[{"field":"months"},{"field":"hours"}])";
    const std::string day = R"({"year":2024,"month":2,"day":29,"specialValue":null})";
    check_cases(
        postgres_target,
        {
            {"hstore", event(json, pairs), "", hstore},
            {"hstore", event("", pairs), "", hstore},
            {"hstore", event("", pairs), declared("hstore"), hstore},
            {"hstore", event(R"("type":"map")", R"({"a":"1"})"), "", R"("a"=>"1")"},
            {"hstore", event("", R"("a=>1")"), "", R"("a"=>"1")"},
            {"hstore", event(json, R"("{\"a\":1}")"), "", "!strings or null"},
            {"hstore", event(json, R"("{\"a\":\"1\",\"a\":\"2\"}")"), "", "!distinct keys"},
            {"jsonb", event("", pairs), declared("hstore"), R"({"a": "\"", "b c": null})"},
            {"tsquery", event(json, pairs), "", "!no conversion"},
            {"interval", event(duration, R"({"months":0,"days":-1,"hours":2,"seconds":0})"), "", "-1 days +02:00:00"},
            {"time", event(duration, R"({"months":0,"hours":14,"minutes":7,"seconds":31})"), "", "14:07:31"},
            {"date[]", event("", "[" + day + ",null]"), "", "{2024-02-29,NULL}"},
        },
        "CREATE EXTENSION IF NOT EXISTS hstore;");
}

TEST_CASE("MariaDB's columns take a value for what it means") {
    check_cases(mariadb_target, {
                                    {"int", event(bits, R"("BQ==")"), "", "5"},
                                    {"tinyint(1)", event("", "4"), "", "4"},
                                    {"tinyint(1)", event("", "true"), "", "1"},
                                    {"tinyint(1)", event("", "128"), "", "!out of range"},
                                    {"enum('x','y')", event("", R"("2")"), "", "!labels"},
                                    {"enum('x','y')", event("", R"("X")"), "", "!labels"},
                                    {"enum('x','😀')", event("", R"("😀")"), "", "😀"},
                                    {"set('x','y')", event("", R"("y,x")"), "", "x,y"},
                                    {"set('x','y')", event("", R"("3")"), "", "!labels"},
                                    {"json", maxwell("t", R"("id":1,"v":"{\"a\": 1}")"),
                                     declared("json", ", encoding: text"), R"({"a": 1})"},
                                    {"binary(4)", event(R"("type":"bytes")", R"("/w==")"), "", "!padded"},
                                });
}

TEST_CASE("a definition can have the type names of other databases") {
    const auto from = [](const char* connector, const std::string& json) { return event("", json, 1, connector); };
    check_cases(sqlite_target,
                {
                    {"", from("sqlserver", R"("AeII")"), declared("MONEY"), "!`encoding`"},
                    {"", from("sqlserver", R"("AeII")"), declared("MONEY", ", encoding: base64"), "12.3400"},
                    {"", from("oracle", R"("AP8=")"), declared("RAW(16)"), "x'00ff'"},
                    {"", from("sqlserver", R"("AP8=")"), declared("IMAGE"), "x'00ff'"},
                    {"", from("sqlserver", "1709211900000"), declared("SMALLDATETIME"), "2024-02-29 13:05:00"},
                    {"", from("sqlserver", "true"), declared("BIT"), "1"},
                    {"", from("oracle", "86400000"), declared("DATE"), "1970-01-02"},
                    {"", from("oracle", "1709211900000"), declared("DATE"), "!`encoding: millis`"},
                    {"", from("db2", "86400000"), declared("DATE"), "!`encoding: millis`"},
                    {"", from("oracle", R"("ew==")"), declared("NUMBER(5,-2)"), "12300"},
                    {"", event(text, R"("00ff")"), declared("binary", ", encoding: hex"), "x'00ff'"},
                    {"", maxwell("t", R"("id":1,"v":"/w==")"), declared("BINARY(4)"), "x'ff000000'"},
                    {"", maxwell("t", R"("id":1,"v":"/w==")"), declared("VARBINARY(4)"), "x'ff'"},
                    {"", event("", R"(["a b"])"), declared("text[]"), R"(["a b"])"},
                    {"", event(R"("type":"int64","name":"io.debezium.time.MicroDuration")", "5"), "", "5"},
                });
}

TEST_CASE("only a column that `round` names is rounded") {
    const std::string round = ", round: [v]";
    for (const TargetUnderTest& target : {postgres_target, mariadb_target}) {
        check_cases(target, {
                                {"", event(nanos, "1000000500"), "", "!round: [v]"},
                                {"", event(nanos, "1000000500"), round, "1970-01-01 00:00:01.000001"},
                                {"", event(nanos, "86399999999900"), round, "1970-01-01 23:59:59.999999"},
                                {"time(0)", event(text, R"("09:59:59.5")"), round, "10:00:00"},
                                {"decimal(5,1)", event("", "-1.25"), round, "-1.3"},
                                {"decimal(5,1)", event(R"("type":"double")", "1.24"), round, "1.2"},
                                {"decimal(5,1)", event("", "1.25"), ", round: [id]", "!round: [v]"},
                                {"decimal(5,1)", event("", "9999.95"), round, "!before the point"},
                                {"int", event(text, R"("2.5")"), round, "3"},
                                {"float4", event(R"("type":"double")", "0.30000000000000004"), round, "0.3"},
                                {"float4", event(R"("type":"double")", "1e300"), round, "!out of range"},
                                {"varchar(2)", event(text, R"("abc")"), round, "!too long"},
                            });
    }
    check_cases(mariadb_target, {{"double(7,2)", event(R"("type":"double")", "1.005"), round, "1.01"},
                                 {"double(7,2)", event(R"("type":"double")", "1.005"), "", "!round: [v]"}});
    check_cases(postgres_target, {{"numeric(5,-2)", event("", "12350"), round, "12400"},
                                  {"money", event("", "1.239"), round, "$1.24"},
                                  {"numeric(5,1)[]", event("", "[1.26]"), round, "{1.3}"}});
}

TEST_CASE("the bounds of a range and the fields of a composite are neither rounded nor cut") {
    const std::string types =
        "CREATE DOMAIN tenths AS numeric(5,1); CREATE TYPE span AS RANGE (subtype = tenths);"
        "CREATE TYPE price AS (label varchar(3), amount numeric(5,1), raw bytea); CREATE TYPE offer AS (p price, d "
        "date[]);";
    const auto kept = [](const char* type, const std::string& json, const char* stored) {
        return Case{type, event(text, json), "", stored};
    };
    check_cases(postgres_target,
                {
                    kept("daterange", R"x("[2024-01-01,infinity)")x", "[2024-01-01,infinity)"),
                    kept("daterange", R"("empty")", "empty"),
                    kept("daterange", R"x("[\"2024-01-01 10:00:00\",)")x", "!"),
                    kept("tstzrange", R"x("[\"2024-01-01 10:00:00.5+00\",)")x", R"(["2024-01-01 10:00:00.5+00",))"),
                    kept("tsrange", R"x("[2024-01-01 10:00:00.1234567,)")x", "!"),
                    kept("span", R"("[1.2,3]")", "[1.2,3.0]"),
                    kept("span", R"("[1.26,3]")", "!"),
                    kept("span_multirange", R"("{[1,2],[3,4.44]}")", "!"),
                    kept("price", R"x("(\"a,\"\"\",1.5,)")x", R"(("a,""",1.5,))"),
                    kept("price", R"x("(a,1.55,)")x", "!"),
                    kept("price", R"x("(\"abc \",1,)")x", "!"),
                    kept("price[]", R"("{\"(a,1.5,)\",NULL}")", R"x({"(a,1.5,)",NULL})x"),
                    kept("price[]", R"("{\"(a,1.55,)\"}")", "!"),
                    kept("offer", R"x("(\"(a,1.5,)\",{2024-01-01})")x", R"x(("(a,1.5,)",{2024-01-01}))x"),
                    kept("offer", R"x("(\"(a,1.55,)\",)")x", "!"),
                },
                types);
}

TEST_CASE("a source's column that changes its type is judged again") {
    for (const TargetUnderTest& target : every_target) {
        for (const std::string& later : {event(text, R"("007")", 2), event(bits, R"("hQ==")", 2)}) {
            const Site site(target);
            site.sql("CREATE TABLE t (id int PRIMARY KEY, v int)");
            site.set(table_t + "}");
            site.changes(event(R"("type":"int32")", "1") + later);
            const bool is_text = harness::contains(later, "007");
            CHECK_STATUS(site.run(), is_text ? 12 : 0);
            CHECK(site.sql("SELECT v FROM t WHERE id = 2") == (is_text ? "" : "133"));
        }
    }
}

TEST_CASE("a target's column that is altered under a daemon is judged again") {
    for (const TargetUnderTest& target : {postgres_target, mariadb_target}) {
        for (const std::string& field : {text, std::string()}) {
            const Site site(target);
            const auto alter = [&](int places) {
                site.sql(fmt::format("ALTER TABLE t {} time({})",
                                     target.sql == Sql::Postgres ? "ALTER v TYPE" : "MODIFY v", places));
            };
            const auto comes_to = [&](const char* rows) {
                return harness::eventually([&] { return site.sql("SELECT count(*) FROM t") == rows; });
            };
            site.sql("CREATE TABLE t (id int PRIMARY KEY, v time(1))");
            site.set(table_t + "}");
            site.changes(event(field, R"("01:02:03")"));
            const auto daemon = site.start("daemon CONFIG");
            REQUIRE(comes_to("1"));
            alter(3);
            site.more_changes(event(field, R"("01:02:03.123")", 2));
            REQUIRE_MESSAGE(comes_to("2"), daemon->err_so_far());
            alter(1);
            site.more_changes(event(field, R"("01:02:03.123")", 3));
            CHECK(harness::eventually(
                [&] { return harness::contains(daemon->err_so_far(), "RHDATA: column v (time(1))"); }));
            CHECK(site.sql("SELECT count(*) FROM t") == "2");
        }
    }
}

TEST_CASE("with no key, the row that is deleted is the one with the same digits") {
    Link link(
        "CREATE TABLE t (v numeric, f float8); ALTER TABLE t REPLICA IDENTITY FULL;"
        "INSERT INTO t VALUES (1.0, 0), (1.00, 0), (2, 0), (2, '-0')");
    link.into(servers::shared_postgres());
    link.expect(0);
    link.source.query("DELETE FROM t WHERE v::text = '1.00' OR f::text = '-0'");
    link.expect(0);
    CHECK(link.target("SELECT v, f FROM t ORDER BY v") == "1.0|0; 2|0");
    link.expect(0, {"verify"});
    link.target("UPDATE t SET v = 1.00 WHERE v = 1");
    link.expect(4, {"verify"});
}

TEST_CASE("verify compares with the source's value, and check tells which pairs are not exact") {
    Link link(
        "CREATE TABLE t (id int PRIMARY KEY, code text, flags bit(8), n int, price numeric, same int);"
        "INSERT INTO t VALUES (1, '7', '00000101', NULL, 1.26, 1)");
    link.into(servers::shared_mariadb())
        .query("CREATE TABLE t (id int PRIMARY KEY, code int, flags int, n date, price decimal(5,1), same bigint)");
    link.configure("{source: t, round: [price]}");
    const std::string report = link.expect(0, {"check", "--all"});
    CHECK_CONTAINS(report, "t.code is integer, and not every text of the source will fit");
    CHECK_CONTAINS(report, "t.n is date, and the source's integer has no conversion");
    CHECK_CONTAINS(report, "t.price is decimal(5,1), and a decimal of the source is rounded");
    CHECK_LACKS(report, "t.same");
    link.expect(0);
    CHECK(link.target("SELECT code, flags, price FROM t") == "7|5|1.3");
    CHECK_CONTAINS(link.expect(0, {"verify"}), "`round` names price");
    link.target("UPDATE t SET flags = 101");
    link.expect(4, {"verify"});
    link.expect(4, {"verify", "--repair"});
    CHECK(link.target("SELECT flags FROM t") == "5");

    link.source.query(
        "ALTER PUBLICATION pub SET (publish = ''); UPDATE t SET code = '007'; ALTER PUBLICATION pub SET (publish = "
        "'insert, update, delete, truncate')");
    CHECK_CONTAINS(link.expect(4, {"verify"}), "column code");
}

TEST_CASE("a glob's exclusion in another case than the source's stops the run") {
    const Site site(sqlite_target);
    site.sql("CREATE TABLE t (id int PRIMARY KEY, email text)");
    site.changes(debezium("T", "", R"("ID":1,"EMAIL":"secret")"));
    site.set("{source: '*', exclude: [email]}");
    CHECK_CONTAINS(site.run().err, "list EMAIL in `exclude`");
    CHECK(site.sql("SELECT count(*) FROM t") == "0");
}

TEST_CASE("a rounded column that is narrowed under a daemon rounds to its new scale") {
    const Site site(mariadb_target);
    const auto comes_to = [&](const char* rows) {
        return harness::eventually([&] { return site.sql("SELECT v FROM t ORDER BY id") == rows; });
    };
    const std::string number = R"("type":"double")";
    site.sql("CREATE TABLE t (id int PRIMARY KEY, v decimal(10,3))");
    site.set(table_t + ", round: [v]}");
    site.changes(event(number, "1"));
    const auto daemon = site.start("daemon CONFIG");
    REQUIRE(comes_to("1.000"));
    site.sql("ALTER TABLE t MODIFY v decimal(10,1)");
    site.more_changes(event(number, "1.234", 2));
    CHECK_MESSAGE(comes_to("1.0; 1.2"), daemon->err_so_far());
}
