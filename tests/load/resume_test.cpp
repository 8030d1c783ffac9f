// First loads that are killed, and go on inside a table.

#include <fmt/core.h>

#include "throttled.hpp"

namespace {

constexpr int table_rows = 16'000;

/// In its collation small letters and capitals take turns, so byte order would put many keys on the wrong side.
constexpr const char* text_key = R"(text COLLATE "und-x-icu")";
constexpr const char* text_of_n = "chr(65 + n % 26 + n % 2 * 32) || md5(n::text)";

std::string table_with(std::string_view key_type, std::string_view key_of_n) {
    return fmt::format(
        "CREATE FUNCTION key_of(n int) RETURNS {0} IMMUTABLE RETURN {1};"
        "CREATE TABLE t(id {2} PRIMARY KEY, n int UNIQUE, part int, amount int); ALTER TABLE t REPLICA IDENTITY FULL;"
        "INSERT INTO t SELECT key_of(n), n, n % 7, n FROM generate_series(1, {3}) n;",
        key_type.substr(0, key_type.find(' ')), key_of_n, key_type, table_rows);
}

/// Touches rows on both sides of any key, moves rows across it both ways, and hands unique values from row to row.
void churn(const Link& link, int round) {
    link.source.query(
        fmt::format("UPDATE t SET amount = amount + 1 WHERE n % 97 = {0}; DELETE FROM t WHERE n % 101 = {0};"
                    "UPDATE t SET id = key_of(n + {1}) WHERE n % 103 = {0}; UPDATE t SET id = key_of(-n - {1}) WHERE n "
                    "% 107 = {0};",
                    round, round * 100'000));
    link.source.query(
        fmt::format("INSERT INTO t SELECT key_of(n + {1}), n, n % 7, 5 FROM generate_series({0}, {2}, 101) n", round,
                    round * 100'000 + 50'000, table_rows));
}

int number_after(const std::string& text, const std::string& label) {
    return std::stoi(text.substr(text.find(label) + label.size()));
}

/// The last run must read only the rows that were not committed, and the changes of the last churn.
void load_through_two_kills(const Throttled& link) {
    constexpr int most_churned = 1'000;
    for (int round = 1; round <= 2; ++round) {
        link.kill_after(7'000);
        churn(link, round);
    }
    const int committed = number_after(link.expect(0, {"status", "--json"}), "\"rows\":");
    CHECK(committed > most_churned);
    CHECK(number_after(link.expect(0, {"run", "--json"}), "\"read\":") < table_rows - committed + most_churned);
}

}  // namespace

TEST_CASE("a first load goes on from its last chunk, whatever has become of the table meanwhile") {
    bool has_text_key = false;
    SUBCASE("an integer key") {}
    SUBCASE("a collated text key") {
        has_text_key = true;
    }
    Throttled link(has_text_key ? table_with(text_key, text_of_n) : table_with("int", "n"));
    link.into(servers::shared_postgres())
        .query(fmt::format("CREATE TABLE t(id {} PRIMARY KEY, n int UNIQUE, part int, amount int)",
                           has_text_key ? text_key : "int"));
    link.configure("{source: t, exits: [" + Throttled::throttle() + "]}");
    load_through_two_kills(link);
    const std::string digest = "SELECT count(*), md5(string_agg(t::text, '' ORDER BY n)) FROM t";
    CHECK(link.target(digest) == link.source.query(digest));
    CHECK(link.target("SELECT split_part(state, ' ', 1) FROM rowhook_bookmarks WHERE part = ''") == "1");
}

TEST_CASE("sums and audit rows count each row once across kills") {
    Throttled link(table_with("int", "n"));
    const std::string exits = ", exits: [" + Throttled::throttle() + "]}";
    SUBCASE("summarize") {
        link.configure("{source: t, mapping: summarize, key: [part], accumulate: {total: amount}, count: n" + exits);
        load_through_two_kills(link);
        CHECK(link.target("SELECT part, total, n FROM t ORDER BY 1") ==
              link.source.query("SELECT part, sum(amount), count(*) FROM t GROUP BY 1 ORDER BY 1"));
    }
    SUBCASE("audit") {
        link.configure("{source: t, mapping: audit" + exits);
        load_through_two_kills(link);
        CHECK(link.target("SELECT count(*) FROM t WHERE id IS NULL") == "1");
        CHECK(link.target("SELECT sum(sign), sum(sign * amount) FROM (SELECT amount, iif(entry_type IN ('DL', 'UB'), "
                          "-1, 1) AS sign FROM t WHERE id IS NOT NULL)") ==
              link.source.query("SELECT count(*), sum(amount) FROM t"));
    }
}

TEST_CASE("a hashed key resumes, and its bookmark does not give it away") {
    Throttled link(table_with("text", "'secret' || md5(n::text)"));
    link.configure("{source: t, exits: [" + Throttled::throttle() +
                   ", {stock: mask, params: {key: 0123456789abcdef0123456789abcdef, columns: {id: hash}}}]}");
    link.kill_after(7'000);
    CHECK(link.number("SELECT count(*) FROM t") > 0);
    const std::string stored = link.target("SELECT state FROM rowhook_bookmarks");
    for (const char* spelling : {"secret", "736563726574", "373336353633373236353734"}) CHECK_LACKS(stored, spelling);
    CHECK_CONTAINS(link.expect(0, {"status"}), "loading public.t: ");
    CHECK_CONTAINS(link.expect(4, {"verify"}), "has not been loaded yet");
    churn(link, 1);
    link.expect(0);
    link.expect(0, {"verify"});
    CHECK_LACKS(link.expect(0, {"status"}), "loading");
}

TEST_CASE("a load resumes inside one of a table's partitions") {
    Throttled link(
        "CREATE TABLE t(id int PRIMARY KEY, v int) PARTITION BY HASH (id);"
        "CREATE TABLE z PARTITION OF t FOR VALUES WITH (MODULUS 3, REMAINDER 0);"
        "CREATE TABLE y PARTITION OF t FOR VALUES WITH (MODULUS 3, REMAINDER 1);"
        "CREATE TABLE x PARTITION OF t FOR VALUES WITH (MODULUS 3, REMAINDER 2);"
        "INSERT INTO t SELECT n, 0 FROM generate_series(1, 24000) n;");
    link.configure("{source: t, exits: [" + Throttled::throttle() + "]}");
    link.kill_after(15'000);
    link.source.query("UPDATE t SET v = 1 WHERE id % 50 = 0; UPDATE t SET id = -id WHERE id % 70 = 0");
    link.expect(0);
    const std::string sums = "SELECT count(*), sum(id), sum(v * id) FROM t";
    CHECK(link.target(sums) == link.source.query(sums));
}

TEST_CASE("a load starts again where a row comes into the copied part without a large value") {
    Throttled link(std::string("CREATE TABLE t(id int PRIMARY KEY, doc text); INSERT INTO t SELECT generate_series(1, "
                               "12000); UPDATE t SET doc = ") +
                   large_text + " WHERE id = 12000;");
    link.configure("{source: t, exits: [" + Throttled::throttle() + "]}");
    link.kill_after(9'000);
    link.source.query("UPDATE t SET id = 0 WHERE id = 12000");
    CHECK_CONTAINS(link.expect(0), "starts again");
    CHECK(link.target("SELECT count(*), min(id), max(length(doc)) FROM t") == "12000|0|12800");
}

TEST_CASE("a load starts again where the rows that it has copied are no longer the right ones") {
    Throttled link(
        "CREATE TABLE t(id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 12000);"
        "CREATE PUBLICATION pub FOR TABLE t WHERE (id > 100);");
    link.configure("{source: t, exits: [" + Throttled::throttle() + "]}");
    link.kill_after(9'000);
    std::string rows = "11900";
    std::string reason = "starts again";
    SUBCASE("the target's table is dropped") {
        link.target("DROP TABLE t");
        reason = "which is missing, so it is reloaded";
    }
    SUBCASE("it is emptied") {
        link.target("DELETE FROM t");
        link.configure("{source: t}");
    }
    SUBCASE("the row filter changes") {
        link.source.query("ALTER PUBLICATION pub SET TABLE t WHERE (id <> 200)");
        rows = "11999";
    }
    CHECK_CONTAINS(link.expect(0), reason);
    CHECK(link.target("SELECT count(*) FROM t") == rows);
}

TEST_CASE("a table with no key starts its load again, and what its exits wrote is not doubled") {
    Throttled link(
        "CREATE TABLE t(v int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t SELECT generate_series(1, 12000);");
    link.target("CREATE TABLE seen(n int)");
    link.configure("{source: t, exits: [" + Throttled::throttle() + "]}");
    bool emits = false;
    SUBCASE("it only fills its table") {}
    SUBCASE("it emits") {
        emits = true;
        link.folder.write("emits", "");
    }
    link.kill_after(9'000);
    CHECK((link.number("SELECT count(*) FROM sqlite_master WHERE name = 't'") == 0) == emits);
    link.source.query("DELETE FROM t WHERE v <= 10");
    link.expect(0);
    CHECK(link.target("SELECT count(*), count(DISTINCT v) FROM t") == "11990|11990");
    CHECK(link.number("SELECT count(*) FROM seen") == (emits ? 11'990 : 0));
}

TEST_CASE("`existing` on a table overrides the source's") {
    Link link(
        "CREATE TABLE a(id int PRIMARY KEY); CREATE TABLE b(LIKE a INCLUDING ALL); INSERT INTO a VALUES (1); INSERT "
        "INTO b VALUES (1);");
    link.target(
        "CREATE TABLE a(id INTEGER PRIMARY KEY); CREATE TABLE b(id INTEGER PRIMARY KEY); INSERT INTO a VALUES (9); "
        "INSERT INTO b VALUES (9)");
    link.configure("{source: a, existing: keep}, {source: b}");
    CHECK_CONTAINS(link.expect(8), "table b already has rows");
    link.configure("{source: a, existing: keep}, {source: b}", ", existing: replace");
    link.expect(0);
    CHECK(link.target("SELECT * FROM a, b") == "9|1");
}
