#include "entries.hpp"

namespace {

std::string verify(const StreamProject& site, int status, const std::string& flags = {}) {
    return output_of(site, "verify CONFIG " + flags, status);
}

std::string counts(int missing, int extra, int differing) {
    return "\"missing\":" + std::to_string(missing) + ",\"extra\":" + std::to_string(extra) +
           ",\"differing\":" + std::to_string(differing) + ",\"unexplained\":0";
}

void load(StreamProject& site, const std::string& entries, const std::string& csv, const std::string& keys = {}) {
    site.tables(entries, keys);
    site.changes("");
    site.write("t.csv", csv);
    REQUIRE(site.rowhook("refresh CONFIG").status == 0);
}

void check_repair(const StreamProject& site, const std::string& found) {
    CHECK_CONTAINS(verify(site, 4, "--repair --json"), found);
    CHECK_CONTAINS(verify(site, 0), "no difference in");
}

const std::string three = "id,n,email\n1,10,ann@x\n2,20,bob@x\n3,30,cy@x\n";

}  // namespace

TEST_CASE("verify passes on a masked copy, finds the rows changed, added and removed, and repairs them") {
    on_every_engine([](StreamProject& site) {
        std::string csv = "id,n,email\n";
        for (int id = 1; id <= 20'000; ++id) csv += std::to_string(id) + ",777,secret@x\n";
        load(site, entry(masked), csv);
        const std::string loaded = site.rows();
        CHECK_CONTAINS(verify(site, 0), "shop: no difference in 1 table");

        site.sql("UPDATE t SET n = 888 WHERE id = 5; DELETE FROM t WHERE id = 9; INSERT INTO t VALUES (0, 999, 'e')");
        const std::string report = verify(site, 4);
        CHECK_CONTAINS(report, "shop: 3 differences in 1 table");
        CHECK_CONTAINS(report, "  t: differing {\"id\":5} in n\n  t: missing {\"id\":9}\n  t: extra {\"id\":0}\n");
        for (const char* value : {"777", "888", "999"}) CHECK_LACKS(report + verify(site, 4, "--json"), value);
        const std::string with_values = verify(site, 4, "--log-values");
        CHECK_CONTAINS(with_values, R"(expected {"n":777}; found {"n":888})");
        CHECK_LACKS(with_values, "secret");
        CHECK_CONTAINS(verify(site, 4, "--examples 1"), "in n\n  t: 2 rows not listed");
        CHECK_CONTAINS(verify(site, 4, "--ignore n --json"), counts(1, 1, 0));

        CHECK_CONTAINS(verify(site, 4, "--repair"), "3 differences in 1 table, 3 repaired");
        CHECK((site.rows() == loaded));
        verify(site, 0);
        CHECK_STATUS(site.play(people, "U 9|777|a > 9|1|a; I 0|0|b"), 0);
    });
}

TEST_CASE("verify takes each type as its target stores it, from CSV and from a query") {
    const std::string columns =
        "id bigint, c char(5), d decimal, m decimal(8,2), r real, f double, b boolean, j jsonb, u uuid, x binary, "
        "day date, at timestamp, tz timestamptz, clock time";
    on_every_engine([&](StreamProject& site) {
        load(site, entry("", columns),
             "id,c,d,m,r,f,b,j,u,x,day,at,tz,clock\n"
             "1,ab,1.50,2.5,0.1,-0.0,yes,\"{\"\"b\"\":1,\"\"a\"\":2}\",A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11,\\x00ff,"
             "2024-02-29,2024-02-29 13:05:00.250,2024-02-29 13:05:00+02,13:05\n2,,,,,,,,,,,,,\n");
        verify(site, 0);
        site.sql("UPDATE t SET j = '{\"a\":3}', r = 0.5, tz = NULL WHERE id = 1; UPDATE t SET c = '' WHERE id = 2");
        check_repair(site, R"("columns":{"c":1,"j":1,"r":1,"tz":1})");

        StreamProject copy;
        copy.tables("{source: t, key: [id], refresh: {url: '" + site.url() + "', query: 'SELECT id, m, at FROM t'}}");
        CHECK_STATUS(copy.rowhook("refresh CONFIG"), 0);
        verify(copy, 0);
        site.sql("UPDATE t SET m = '9.00' WHERE id = 2");
        check_repair(copy, counts(0, 0, 1));
    });
}

TEST_CASE("a value that does not fit its column is a difference like any other") {
    StreamProject site;
    load(site, entry(), three);
    site.sql("UPDATE t SET n = 'many', email = x'ff' WHERE id = 2");
    check_repair(site, R"("columns":{"email":1,"n":1})");
}

TEST_CASE("values in another form, long values and wide numbers are compared by what they mean") {
    StreamProject site;
    std::string csv = "id,n,at,email\n";
    for (int id = 1; id <= 400; ++id)
        csv += std::to_string(id) + ",-9000000000,2024-02-29 13:05:00," + std::string(id, 'x') + "\n";
    load(site, entry("", "id bigint, n bigint, at timestamp, email text"), csv);
    const std::string loaded = site.rows();
    site.sql("UPDATE t SET at = '2024-02-29T13:05:00.000' WHERE id = 399");
    verify(site, 0);
    site.sql("DELETE FROM t");
    check_repair(site, counts(400, 0, 0));
    CHECK((site.rows() == loaded));
}

TEST_CASE("changes in flight are no differences, and a repair leaves their rows to the stream") {
    on_every_engine([](StreamProject& site) {
        const std::string hashed = "exits: [{stock: mask, params: {key: k, columns: {email: hash}}}]";
        load(site, entry(hashed, people, "email"), three + "4,40,di@x\n");
        site.write("t.csv", "id,n,email\n1,11,ann@x\n3,30,new@x\n4,40,di@x\n5,50,ed@x\n");
        site.changes(script::write(script::Format::Debezium, people,
                                   "U 1|10|ann@x > 1|11|ann@x; D 2|20|bob@x; U 3|30|cy@x > 3|30|new@x; I 5|50|ed@x"));
        CHECK_CONTAINS(verify(site, 0, "--json"), counts(0, 0, 0) + ",\"in_flight\":5");

        site.sql("DELETE FROM t WHERE id = 4");
        CHECK_CONTAINS(verify(site, 4, "--repair"), "1 difference in 1 table, 1 repaired");
        CHECK(site.sql("SELECT id, n FROM t ORDER BY id") == "1|10; 2|20; 3|30; 4|40");
        CHECK_STATUS(site.run(), 0);
        CHECK_CONTAINS(verify(site, 0, "--json"), counts(0, 0, 0) + ",\"in_flight\":0");
    });
}

TEST_CASE("a clear in flight excuses its table, and a record that cannot be read stops any repair") {
    StreamProject site;
    load(site, entry(), three);
    site.write("t.csv", "id,n,email\n");
    site.changes(script::write(script::Format::Debezium, people, "T"));
    CHECK_CONTAINS(verify(site, 0, "--repair"), "a change in flight names no single row");
    site.changes("{\"before\":null,\"after\":{\"id\"");
    const std::string report = verify(site, 4, "--repair");
    CHECK_CONTAINS(report, "3 differences in 1 table, 0 repaired");
    CHECK_CONTAINS(report, "changes.jsonl:1 cannot be decoded");
    CHECK(site.sql("SELECT count(*) FROM t") == "3");
}

TEST_CASE("held changes are no differences, and replay after a repair") {
    StreamProject site;
    const std::string keys = "on_error: error_table\nerror_key: hush";
    load(site, entry("exits: [{stock: require, params: {condition: n > 0}}]"), three, keys);
    CHECK_STATUS(site.play(people, "I 4|-1|d; U 2|20|bob@x > 2|-2|bob@x; D 2|-2|bob@x"), 4);
    site.write("t.csv", "id,n,email\n1,10,ann@x\n3,30,cy@x\n4,-1,d\n");
    site.sql("DELETE FROM t WHERE id = 1");
    CHECK_CONTAINS(verify(site, 4, "--repair --json"), counts(1, 0, 0) + R"(,"in_flight":0,"held":2)");
    site.tables(entry(), keys);
    CHECK_CONTAINS(verify(site, 0, "--repair --json"), "\"held\":2");
    CHECK_REFUSED(site.rowhook("refresh CONFIG"), 8, "changes to t are held");
    CHECK_REFUSED(site.rowhook("errors replay CONFIG --into mian"), 8, "no target mian");
    CHECK_CONTAINS(output_of(site, "errors export CONFIG 1 --json", 0), "{\"case\":\"# It holds");
    CHECK_STATUS(site.rowhook("errors replay CONFIG"), 0);
    CHECK_CONTAINS(verify(site, 0, "--json"), "\"held\":0");
}

TEST_CASE("a row that an exit fails is not judged, or unexplained where it would stop a refresh") {
    StreamProject site;
    load(site, entry(), three);
    const std::string picky = entry("exits: [{stock: require, params: {condition: n < 30, code: BIG0001}}]");
    site.tables(picky, "on_error: skip");
    CHECK_CONTAINS(verify(site, 0, "--repair"), "BIG0001");
    site.tables(picky);
    CHECK_CONTAINS(verify(site, 4, "--repair"), "unexplained {\"id\":3}");
    site.tables(entry());
    site.write("t.csv", "id,n,email\n1,10,ann@x\n1,11,ann@x\nx,20,bob@x\n3,30,cy@x\n");
    const std::string report = verify(site, 4, "--repair");
    CHECK_CONTAINS(report, "several rows with one key");
    CHECK_CONTAINS(report, "do not tell their key");
    CHECK(site.sql("SELECT id, n FROM t") == "1|10; 2|20; 3|30");
}

TEST_CASE("a table with no key is compared as a bag of rows, which are not shown") {
    on_every_engine([](StreamProject& site) {
        load(site, entry("", people, ""), "id,n,email\n1,1,a\n1,1,a\n1,1,a\n2,,b\n3,3,secret\n");
        const std::string loaded = site.rows();
        verify(site, 0);
        site.sql("DELETE FROM t WHERE id <> 2; INSERT INTO t VALUES (1, 1, 'a'), (2, NULL, 'b'), (2, NULL, 'b')");
        CHECK_LACKS(verify(site, 4) + verify(site, 4, "--json"), "secret");
        check_repair(site, counts(3, 2, 0));
        CHECK(site.rows() == loaded);
    });
}

TEST_CASE("rows that exits filter out or only mark are judged as those exits mean them") {
    on_every_engine([](StreamProject& site) {
        load(site, entry("exits: [{stock: filter, params: {where: n < 30}}, {stock: soft_delete}]"), three);
        CHECK_STATUS(site.play(people, "D 2|20|bob@x"), 0);
        site.write("t.csv", "id,n,email\n1,10,ann@x\n3,30,cy@x\n");
        verify(site, 0);
        site.sql("INSERT INTO t VALUES (3, 30, 'cy@x', NULL), (7, 7, 'e', NULL)");
        check_repair(site, counts(0, 2, 0));
        CHECK(site.sql("SELECT id, count(deleted_at) FROM t GROUP BY id ORDER BY id") == "1|0; 2|1; 7|1");
    });
}

TEST_CASE("verify names what it cannot judge, and lets no exit leave a trace") {
    StreamProject site;
    const std::string others =
        ", {source: t, target: log, mapping: audit, refresh: {csv: t.csv}, schema: " + script::definition(people) +
        "}, {source: u, schema: " + script::definition(people) + "}";
    load(site,
         entry("columns: {at: {journal: timestamp}}, add_columns: [{name: own, type: text}], " +
               busy("do: [clock, emit, put]")) +
             others,
         three);
    const std::string told = site.read("told.txt");
    const std::string report = verify(site, 0);
    for (const char* part : {"no difference in 1 table; 2 tables not judged", "log: not judged: an audit table",
                             "u: not judged: it has no `refresh`", "column at not judged", "column seen not judged",
                             "column own not judged"})
        CHECK_CONTAINS(report, part);
    site.sql("DELETE FROM t WHERE id = 2");
    check_repair(site, counts(1, 0, 0));
    CHECK(site.sql("SELECT count(seen) FROM t") == "3");
    CHECK(site.sql("SELECT count(*) FROM side") == "3");
    CHECK(site.read("put.txt") == "102030");
    CHECK(site.read("told.txt") == told);

    CHECK_CONTAINS(verify(site, 4, "--table log"), "nothing compared");
    CHECK_REFUSED(site.rowhook("verify CONFIG --table u"), 8, "no table u has rows");
    CHECK_REFUSED(site.rowhook("verify CONFIG --subscription x"), 8, "no subscription x");
    CHECK_REFUSED(site.rowhook("verify CONFIG --examples few"), 8, "whole number");
}

TEST_CASE("verify creates no target, and a repair does") {
    StreamProject site;
    site.tables(entry("exits: [{stock: mask, isolation: process, params: {columns: {email: redact}}}]"));
    site.write("t.csv", three);
    CHECK_CONTAINS(verify(site, 4), "the target has no such table yet");
    CHECK_FALSE(site.exists("target.db"));
    check_repair(site, counts(3, 0, 0));
    CHECK_LACKS(site.rows(), "@");
}

TEST_CASE("sums are compared, and a group that has emptied is no difference") {
    on_every_engine([](StreamProject& site) {
        load(site,
             entry("mapping: summarize, key: [email], accumulate: {total: n}, count: members, before_images: whole"),
             "id,n,email\n1,1,a\n2,2,a\n3,4,b\n4,8,c\n");
        CHECK_STATUS(site.play(people, "D 4|8|c"), 0);
        site.write("t.csv", "id,n,email\n1,1,a\n2,2,a\n3,4,b\n");
        const std::string right = site.rows();
        verify(site, 0);
        site.sql("UPDATE t SET total = 5 WHERE email <> 'b'; DELETE FROM t WHERE email = 'b'");
        check_repair(site, counts(1, 1, 1));
        CHECK(site.rows() == right);
    });
}

TEST_CASE("sources that share a table are each held to their own rows or columns") {
    const auto source = [](const std::string& name, const std::string& columns, const std::string& keys) {
        return "{source: " + name + ", target: t, schema: " + script::definition(columns) + ", refresh: {csv: " + name +
               ".csv}, " + keys + "}";
    };
    StreamProject site;
    SUBCASE("by a constant") {
        site.write("u.csv", "id,n\n1,5\n");
        load(site,
             source("t", "id bigint, n bigint", "key: [id, at], columns: {at: {value: EU}}") + "," +
                 source("u", "id bigint, n bigint", "key: [id, at], columns: {at: {value: US}}"),
             "id,n\n1,1\n2,2\n");
        verify(site, 0);
        site.sql("UPDATE t SET at = 'US' WHERE id = 2");
        check_repair(site, counts(0, 1, 0));
        CHECK(site.sql("SELECT id, at FROM t ORDER BY 1, 2") == "1|EU; 1|US; 2|EU");
    }
    SUBCASE("by columns") {
        site.write("u.csv", "id,m\n1,5\n3,7\n");
        load(site,
             source("t", "id bigint, n bigint", "mapping: consolidate_one") + "," +
                 source("u", "id bigint, m bigint", "mapping: consolidate_one"),
             "id,n\n1,1\n2,2\n");
        verify(site, 0);
        site.sql("UPDATE t SET m = 9");
        check_repair(site, counts(0, 1, 2));
        CHECK(site.rows() == "1|1|5; 2|2|NULL; 3|NULL|7");
    }
    SUBCASE("not at all") {
        site.write("u.csv", "id,n\n3,5\n");
        load(site, source("t", "id bigint, n bigint", "") + "," + source("u", "id bigint, n bigint", ""),
             "id,n\n1,1\n");
        CHECK_CONTAINS(verify(site, 0, "--repair"), "other sources write to it too");
        CHECK(site.rows() == "1|1; 3|5");
    }
}

TEST_CASE("a repair finds an order that the target's constraints allow, and reports what they refuse") {
    on_every_engine([](StreamProject& site) {
        site.sql(
            "CREATE TABLE t (id bigint PRIMARY KEY, n bigint, email varchar(9) UNIQUE, CHECK (id < 100), "
            "FOREIGN KEY (n) REFERENCES t (id)); INSERT INTO t VALUES (9, NULL, 'a')");
        site.tables(entry());
        site.write("t.csv", "id,n,email\n1,,a\n2,1,b\n3,2,c\n4,3,d\n100,,e\n");
        const std::string report = verify(site, 4, "--repair");
        CHECK_CONTAINS(report, "6 differences in 1 table, 5 repaired");
        CHECK_CONTAINS(report, "a repair fails: RHREFUSE");
        CHECK(site.rows() == "1|NULL|a; 2|1|b; 3|2|c; 4|3|d");
    });
}

TEST_CASE("a large repair takes several turns, and a temporary folder that is missing is named") {
    StreamProject site;
    std::string csv = "id,n,email\n";
    for (int id = 1; id <= 25'000; ++id) csv += std::to_string(id) + ",1,a\n";
    load(site, entry(), csv);
    site.sql("UPDATE t SET n = 2");
    check_repair(site, "\"repaired\":25000");
    CHECK(site.sql("SELECT value FROM rowhook_state WHERE name = 'generation:shop'") == "3");
    site.environment = {"TMPDIR=" + site.path("none")};
    CHECK_REFUSED(site.rowhook("verify CONFIG"), 12, "TMPDIR");
}
