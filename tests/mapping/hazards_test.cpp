#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "project.hpp"

using script::Format;
using namespace std::string_literals;

namespace {

/// Changes that have broken other appliers. A result that starts with `!` is a stop whose message has the rest.
struct Hazard {
    std::string name;
    std::string columns;
    std::string changes;
    std::string result;
    std::string query = "SELECT * FROM t ORDER BY 1";
    std::string key = "id";
    std::string entry;
    std::string source = "t";
    std::string setup;
    std::map<Engine, std::string> setup_on;
    std::map<Engine, std::string> result_on;
    std::vector<Format> formats = script::all_formats;
    std::string sent_columns;  ///< Where the stream has others than the definition.
};

const std::vector<Format> can_leave_out{Format::Debezium, Format::Wal2json1, Format::Wal2json2, Format::GoldenGate};
const std::string id_and_text = "id bigint, v varchar(20)";
const std::string hashed = "exits: [{stock: mask, params: {key: sixteen-or-more-bytes, columns: {email: hash}}}]";
const std::string one_address = "I ann@example.com|1; U ann@example.com|1 > ann@example.com|2; D ann@example.com|2";

// clang-format off
const std::vector<Hazard> hazards{
    {.name = "NULL in a row match", .columns = id_and_text, .changes = "I 1|NULL; U 1|NULL > 1|x", .result = "1|x", .key = ""},
    {.name = "equal rows with no key", .columns = "n bigint, doc json",
     .changes = "I 7|[1]; I 7|[1]; I 7|[1]; U 7|[1] > 8|[1]; D 7|[1]", .result = "7|[1]; 8|[1]", .key = ""},
    {.name = "order within a burst", .columns = id_and_text,
     .changes = "I 1|old; D 1|old; I 1|new; I 2|a; U 2|a > 2|b; D 2|b", .result = "1|new"},
    {.name = "keys that shift", .columns = id_and_text, .changes = "I 1|a; I 2|b; U 1|a > 2|a; U 2|b > 3|b", .result = "!RHDUP"},
    {.name = "keys that shift, adaptive", .columns = id_and_text, .changes = "I 1|a; I 2|b; U 1|a > 2|a; U 2|b > 3|b",
     .result = "!RHDUP", .entry = "mapping: adaptive"},
    {.name = "unique values swapped", .columns = id_and_text,
     .changes = "I 1|a; I 2|b; U 1|a > 1|c; U 2|b > 2|a; U 1|c > 1|b", .result = "1|b; 2|a", .entry = "mapping: adaptive",
     .setup = "CREATE TABLE t (id bigint PRIMARY KEY, v varchar(20) UNIQUE)"},
    {.name = "another unique key is no upsert", .columns = id_and_text, .changes = "I 1|a; I 2|a", .result = "!RHREFUSE",
     .entry = "mapping: adaptive", .setup = "CREATE TABLE t (id bigint PRIMARY KEY, v varchar(20) UNIQUE)"},
    {.name = "parent and child", .columns = "id bigint, up bigint",
     .changes = "p:I 1|NULL; I 5|1; D 5|1; p:D 1|NULL; p:I 2|NULL; I 6|2", .result = "6|2", .source = "'*'",
     .setup = "CREATE TABLE p (id bigint PRIMARY KEY, up bigint); "
              "CREATE TABLE t (id bigint PRIMARY KEY, up bigint, FOREIGN KEY (up) REFERENCES p (id))"},
    {.name = "unchanged large value", .columns = "id bigint, n bigint, doc text", .changes = "I 1|0|long; U 1|0|~ > 1|1|~",
     .result = "1|1|long", .formats = can_leave_out},
    {.name = "default over NULL", .columns = "id bigint, n bigint", .changes = "I 1|NULL", .result = "1|NULL",
     .setup = "CREATE TABLE t (id bigint PRIMARY KEY, n bigint DEFAULT 5)"},
    {.name = "sign of a decimal", .columns = "id bigint, d decimal(12,2)", .changes = "I 1|/2o=; I 2|/w==; I 3|AIA=",
     .result = "1|-1.50; 2|-0.01; 3|1.28", .formats = {Format::Debezium}},
    {.name = "numbers through a double", .columns = "id bigint, d decimal(38,2)",
     .changes = "I 9007199254740993|123456789012345678901234567890123456.78; I 9007199254740992|-0.50",
     .result = "9007199254740992|-0.50; 9007199254740993|123456789012345678901234567890123456.78"},
    {.name = "SQLite's affinity", .columns = "id bigint, d decimal(38,2)", .changes = "I 1|1234567890123456789012345678.91",
     .result = "1|1234567890123456789012345678.91", .setup = "CREATE TABLE t (id bigint PRIMARY KEY, d DECIMAL(38,2))",
     .result_on = {{Engine::Sqlite, "!TEXT"}}},
    {.name = "zero dates", .columns = "id bigint, born date, seen timestamp(0)", .changes = "I 1|2021-05-00|0000-00-00 00:00:00",
     .result = "1|2021-05-00|0000-00-00 00:00:00", .result_on = {{Engine::Postgres, "!zero_dates"}},
     .formats = {Format::Maxwell, Format::Canal, Format::GoldenGate}},
    {.name = "zero dates made NULL", .columns = "id bigint, born date, seen timestamp(0)",
     .changes = "I 1|2021-05-00|0000-00-00 00:00:00", .result = "1|NULL|NULL", .entry = "zero_dates: 'null'",
     .formats = {Format::Maxwell, Format::Canal, Format::GoldenGate}},
    {.name = "NUL in text", .columns = id_and_text, .changes = "I 1|ab\0cd"s, .result = "6162006364",
     .query = "SELECT hex(v) FROM t", .result_on = {{Engine::Postgres, "!nul_in_text"}}},
    {.name = "NUL stripped", .columns = id_and_text, .changes = "I 1|ab\0cd"s, .result = "1|abcd", .entry = "nul_in_text: strip"},
    {.name = "odd names", .columns = "id bigint, select text, Mixed.Case text, a-b text, q\"x text",
     .changes = "order:I 1|a|b|c|d; order:U 1|a|b|c|d > 1|e|f|g|h", .result = "h|g|f|e",
     .query = R"(SELECT "q""x", "a-b", "Mixed.Case", "select" FROM "order")", .source = "order"},
    {.name = "generated columns", .columns = "id bigint, n bigint, twice bigint", .changes = "I 7|1|2; U 7|1|2 > 7|4|8",
     .result = "7|4|8",
     .setup = "CREATE TABLE t (id integer PRIMARY KEY, n bigint, twice bigint AS (n * 2) STORED)",
     .setup_on = {{Engine::Postgres, "CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n bigint, "
                                     "twice bigint GENERATED ALWAYS AS (n * 2) STORED)"}}},
    {.name = "JSON null", .columns = "id bigint, doc json", .changes = "I 1|null", .result = "1|null",
     .setup = "CREATE TABLE t (id bigint PRIMARY KEY, doc text NOT NULL)",
     .setup_on = {{Engine::Postgres, "CREATE TABLE t (id bigint PRIMARY KEY, doc jsonb NOT NULL)"}},
     .formats = {Format::Debezium, Format::Wal2json1, Format::Wal2json2, Format::Canal, Format::GoldenGate}},
    {.name = "infinite times", .columns = "id bigint, at timestamp(6)", .changes = "I 1|-infinity", .result = "1|-infinity",
     .result_on = {{Engine::Mariadb, "!RHDATA"}}, .formats = {Format::Debezium, Format::Wal2json1, Format::Wal2json2}},
    {.name = "a delete that names no row", .columns = id_and_text, .changes = "I 1|a; D none", .result = "!replica identity"},
    {.name = "a delete that names no row, with no key", .columns = id_and_text, .changes = "I 1|a; D none",
     .result = "!replica identity", .key = ""},
    {.name = "a new column", .columns = "id bigint, email text", .changes = "I 1|a@b|078", .result = "!name it in the mask",
     .entry = "exits: [{stock: mask, params: {columns: {email: 'null'}}}]", .sent_columns = "id bigint, email text, ssn text"},
    {.name = "a masked key", .columns = "email varchar(80), n bigint", .changes = one_address + "; I bob@example.com|3",
     .result = "3", .query = "SELECT n FROM t WHERE email NOT LIKE '%example%' OR n <> 3", .key = "email", .entry = hashed},
    {.name = "a masked key under audit", .columns = "email varchar(80), n bigint", .changes = one_address, .result = "4|1",
     .query = "SELECT count(*), count(DISTINCT email) FROM t WHERE email NOT LIKE '%example%'", .key = "email",
     .entry = "mapping: audit, " + hashed},
    {.name = "a row enters a filter", .columns = "id bigint, n bigint, doc text", .changes = "I 1|0|long; U 1|0|~ > 1|1|~",
     .result = "!RHABSENT", .entry = "exits: [{stock: filter, params: {where: n > 0}}]", .formats = can_leave_out},
};
// clang-format on

const std::string& choose(const std::map<Engine, std::string>& special, Engine engine, const std::string& usual) {
    return special.contains(engine) ? special.at(engine) : usual;
}

void check_hazard(const Hazard& hazard, Engine engine, Format format) {
    INFO(hazard.name, " from ", script::name_of(format), " into ", name_of(engine));
    StreamProject site(engine);
    if (!hazard.setup.empty()) site.sql(choose(hazard.setup_on, engine, hazard.setup));
    site.tables(fmt::format("{{source: {}, schema: {}, {}}}", hazard.source,
                            script::definition(hazard.columns, hazard.key), hazard.entry));
    const harness::Finished finished =
        site.play(hazard.sent_columns.empty() ? hazard.columns : hazard.sent_columns, hazard.changes, format);
    const std::string& result = choose(hazard.result_on, engine, hazard.result);
    if (result.starts_with('!')) {
        CHECK_REFUSED(finished, 12, result.substr(1));
        return;
    }
    CHECK_STATUS(finished, 0);
    if (finished.status == 0) CHECK(site.sql(hazard.query) == result);
}

}  // namespace

TEST_CASE("known hazards, in each format and on each target") {
    for (const Hazard& hazard : hazards) {
        for (const Engine engine : engines()) {
            for (const Format format : hazard.formats) check_hazard(hazard, engine, format);
        }
    }
}

TEST_CASE("resent changes leave the sums as they were") {
    const std::string columns = "id bigint, shelf bigint, n bigint";
    std::string last_hundred = "I 51|1|1";
    for (int id = 52; id <= 150; ++id) last_hundred += fmt::format("; I {}|{}|1", id, id % 2);
    for (const Engine engine : engines()) {
        for (const Format format : script::all_formats) {
            INFO(script::name_of(format), " into ", name_of(engine));
            StreamProject site(engine);
            site.tables("{source: t, mapping: summarize, key: [shelf], accumulate: {total: n}, schema: " +
                            script::definition(columns) + "}",
                        "source: {type: file, path: changes.jsonl, drop_resent: true}");
            const harness::Finished first = site.play(columns, "I 1|0|5; " + last_hundred, format);
            if (format == Format::Canal) {
                CHECK_REFUSED(first, 12, "`drop_resent` cannot work on Canal");
                continue;
            }
            site.more_changes(script::write(format, columns, last_hundred, 2));
            CHECK_STATUS(site.play(columns, "I 2|1|7", format), 0);
            CHECK(site.rows() == "0|55; 1|57");
        }
    }
}

TEST_CASE("a file that is cut short fails at its half line, and goes on once that is whole") {
    for (const Format format : script::all_formats) {
        INFO(script::name_of(format));
        StreamProject site;
        site.tables("{source: t, schema: " + script::definition(id_and_text) + "}");
        const std::string lines = script::write(format, id_and_text, "I 1|a; I 2|b");
        site.changes(lines.substr(0, lines.size() - 9));
        CHECK_REFUSED(site.run(), 12, fmt::format("changes.jsonl:{}", std::count(lines.begin(), lines.end(), '\n')));
        site.changes(lines.substr(0, lines.size() - 1));
        CHECK_STATUS(site.run(), 0);
        CHECK(site.rows() == "1|a; 2|b");
    }
}

TEST_CASE("a transaction that is larger than the read-ahead is applied whole or not at all") {
    std::string rows;
    for (int id = 0; id < 20'000; ++id) rows += harness::inserted("t", fmt::format(R"({{"id":{}}})", id), 7);
    StreamProject site;
    site.configure("burst: 100\ntables: [{source: t, schema: " + script::definition("id bigint") + "}]",
                   "limits: {read_ahead: 64KiB}\n");
    site.sql("CREATE TABLE t (id integer PRIMARY KEY)");
    site.changes(rows + harness::inserted("t", R"({"id":0})", 7));
    CHECK_REFUSED(site.run(), 12, "RHDUP");
    CHECK(site.sql("SELECT count(*) FROM t") == "0");
    site.changes(rows);
    CHECK_STATUS(site.run(), 0);
    CHECK(site.sql("SELECT count(*) FROM t") == "20000");
}
