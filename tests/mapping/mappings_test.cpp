#include <fmt/core.h>

#include "project.hpp"

namespace {

const std::string pair = "id bigint, n bigint";
const std::string pair_schema = "schema: " + script::definition(pair);
const std::string held_pair = "CREATE TABLE t (id bigint PRIMARY KEY, n bigint); INSERT INTO t VALUES (1, 5)";
const std::string wide =
    "CREATE TABLE t (id bigint PRIMARY KEY, n bigint, other bigint); INSERT INTO t VALUES (1, 5, 9)";
const std::string many =
    "CREATE TABLE t (line bigint PRIMARY KEY, id bigint, n bigint); INSERT INTO t VALUES (1, 1, 0), (2, 1, 0), (3, 2, "
    "0)";
const std::string sums = "mapping: summarize, key: [id], accumulate: {total: n}, deduct: {rest: n}, count: seen";
const std::string conflicts = "; SELECT operation, kind, winner FROM rowhook_conflicts ORDER BY id";

/// A result that starts with `!` is a stop whose message has the rest.
struct Cell {
    std::string entry;
    std::string setup;
    std::string changes;
    std::string result;
    std::string query = "SELECT * FROM t ORDER BY 1";
};

const std::string and_conflicts = "SELECT * FROM t ORDER BY 1" + conflicts;

// clang-format off
const std::vector<Cell> cells{
    {"", "", "I 1|1; I 2|2; I 3|3; U 1|1 > 4|5; D 2|2", "3|3; 4|5"},
    {"", held_pair, "I 1|1", "!RHDUP"},
    {"", "", "U 1|1 > 1|2", "!RHMISS"},
    {"", "", "D 1|1", "!RHMISS"},
    {"", held_pair, "T; I 2|2", "2|2"},
    {"mapping: adaptive", held_pair, "I 1|6; U 2|1 > 2|2; D 3|3; I 4|4; D 4|4", "1|6; 2|2"},
    {"mapping: adaptive", held_pair, "T; U 7|1 > 8|1", "8|1"},
    {"mapping: adaptive", "", "U 1|~ > 1|~", "!RHABSENT"},
    {"mapping: adaptive, on_absent: default", "", "U 1|~ > 1|~", "1|NULL"},
    {"mapping: audit", "", "I 1|1; U 1|1 > 1|2; D 1|2; T", "1|PT|1|1|1; 2|UB|1|1|1; 2|UP|1|2|1; 3|DL|1|2|1; 4|CR|NULL|NULL|1",
     R"(SELECT "sequence", entry_type, id, n, changed_at IS NOT NULL AND changed_by IS NULL FROM t ORDER BY 1, 2)"},
    {sums, "", "I 1|5; I 1|NULL; I 1|2; U 1|2 > 2|3; I 3|4; D 3|4", "1|5|-5|2; 2|3|-3|1; 3|0|0|0"},
    {sums, "", "I 1|5; T; I 2|1", "2|1|-1|1"},
    {sums, "", "I 1|5; U none > 1|6", "!RHABSENT"},
    {sums, "", "I 1|9223372036854775807; I 1|1", "!RHDATA"},
    {sums, "CREATE TABLE t (id bigint UNIQUE, total bigint, rest bigint, seen bigint)", "I NULL|5; I NULL|2", "NULL|7|-7|2"},
    {"mapping: consolidate_one", wide, "I 1|6; I 2|7; U 3|0 > 3|8", "1|6|9; 2|7|NULL; 3|8|NULL"},
    {"mapping: consolidate_one", wide, "I 2|7; D 1|5", "1|NULL|9; 2|7|NULL"},
    {"mapping: consolidate_one", wide, "U 1|5 > 2|5", "1|NULL|9; 2|5|NULL"},
    {"mapping: consolidate_one", wide, "I 2|7; T", "1|NULL|9; 2|NULL|NULL"},
    {"mapping: consolidate_many", many, "I 1|6; I 9|9; U 2|0 > 2|7", "1|1|6; 2|1|6; 3|2|7"},
    {"mapping: consolidate_many", many, "D 1|0", "1|1|NULL; 2|1|NULL; 3|2|0"},
    {"mapping: consolidate_many", many, "T", "1|1|NULL; 2|1|NULL; 3|2|NULL"},
    {"columns: {code: id, total: n, region: {value: EU}, how: {journal: entry_type}, place: {journal: position}}", "",
     "I 1|1; U 1|1 > 2|3", "2|3|EU|UP|changes.jsonl:2", "SELECT code, total, region, how, place FROM t"},
    {"columns: {id: n, n: id}", "", "I 1|2; U 1|2 > 1|3", "3|1", "SELECT id, n FROM t"},
    {"exclude: [n]", "", "I 1|1; U 1|1 > 1|2", "1"},
    {"suppress: [delete, clear]", held_pair, "D 1|5; T; I 2|2", "1|5; 2|2"},
    {"suppress: [insert, update]", held_pair, "I 2|2; U 1|5 > 1|6", "1|5"},
    {"conflict: source_wins", held_pair, "I 1|6; U 1|0 > 1|7; U 2|0 > 2|2; D 3|3; U 1|7 > 1|8",
     "1|8; 2|2; insert|present|source; update|differs|source; update|missing|source; delete|missing|source", and_conflicts},
    {"conflict: target_wins, before_images: whole", held_pair, "I 1|6; D 1|1; U 2|0 > 2|2",
     "1|5; insert|present|target; delete|differs|target; update|missing|target", and_conflicts},
    {"conflict: {largest: n}", held_pair, "I 1|5; I 1|NULL; I 1|10",
     "1|10; insert|present|target; insert|present|target; insert|present|source", and_conflicts},
    {"conflict: {smallest: n}", held_pair, "U 1|0 > 1|6; I 1|4; I 1|NULL",
     "1|NULL; update|differs|target; insert|present|source; insert|present|source", and_conflicts},
    {"conflict: exit, exits: [{library: '" + harness::exit_library("streams_judge") + "'}]", held_pair, "I 1|7; I 1|8",
     "1|8; insert|present|target; insert|present|source", and_conflicts},
};
// clang-format on

}  // namespace

TEST_CASE("what each mapping makes of each operation") {
    for (const Cell& cell : cells) {
        on_every_engine([&](StreamProject& site) {
            INFO(cell.entry, ": ", cell.changes);
            if (!cell.setup.empty()) site.sql(cell.setup);
            site.tables(fmt::format("{{source: t, {}, {}}}", pair_schema, cell.entry));
            const harness::Finished finished = site.play(pair, cell.changes, script::Format::Debezium);
            if (cell.result.starts_with('!')) {
                CHECK_REFUSED(finished, 12, cell.result.substr(1));
                return;
            }
            CHECK_STATUS(finished, 0);
            std::string found;
            for (const std::string& query : script::split(cell.query, "; ")) {
                if (finished.status == 0) found += (found.empty() ? "" : "; ") + site.sql(query);
            }
            CHECK(found == cell.result);
        });
    }
}

TEST_CASE("a default that stands in a delete for a value that was not sent is not taken as real") {
    const std::string columns = "id bigint, state text, n bigint";
    StreamProject site;
    site.tables("{source: t, mapping: audit, schema: " + script::definition(columns) + "}");
    CHECK_STATUS(site.play(columns, "U none > 1|paid|5; D 1|new|0"), 0);
    CHECK(site.sql("SELECT id, state, n FROM t WHERE entry_type = 'DL'") == "1|NULL|NULL");
}

TEST_CASE("a suppressed write still calls its exits") {
    StreamProject site;
    site.tables(fmt::format("{{source: t, {}, suppress: [delete, clear], exits: [{}]}}", pair_schema, witness()));
    CHECK_STATUS(site.play(pair, "D 1|5; T"), 0);
    CHECK(site.read("calls.txt") == "7:1:5 8:1:5 1 2 ");
}

TEST_CASE("where a mapping merges, a classic exit gets defaults before the write and the written row after it") {
    const std::pair<std::string, std::string> mappings[] = {
        {"adaptive", "3:0:0 4:1:5 3:0:0 4:1:2 "},
        {"consolidate_one", "3:0:0 4:1:5 3:0:0 4:1:2 "},
        {"consolidate_many", "3:0:0 4:1:5 3:0:0 4:1:2 "},
        {"summarize, key: [id], accumulate: {n: n}", "3:0:0 4:1:5 3:0:0 4:1:7 "}};
    for (const auto& mapping : mappings) {
        INFO(mapping.first);
        const auto entry = [&](const std::string& exit) {
            return fmt::format("{{source: t, {}, mapping: {}, exits: [{}]}}", pair_schema, mapping.first, exit);
        };
        StreamProject site;
        site.tables(entry(witness()));
        CHECK_STATUS(site.play(pair, "I 1|5; I 1|2"), 0);
        CHECK(site.read("calls.txt") == mapping.second);
        site.tables(entry(witness("points: [before_insert]", true)));
        CHECK_REFUSED(site.play(pair, "I 2|1"), 12, "scribble");
    }
}

TEST_CASE("new_columns decides about a column that comes later") {
    const std::string triple = "id bigint, n bigint, note text";
    for (const std::string& definition : {pair_schema, std::string("key: [id]")}) {
        on_every_engine([&](StreamProject& site) {
            INFO(definition);
            const auto play = [&](const char* rule, std::string_view columns, std::string_view changes) {
                site.tables(fmt::format("{{source: t, {}, new_columns: {}}}", definition, rule));
                return site.play(columns, changes, script::Format::Wal2json2);
            };
            CHECK_STATUS(play("stop", pair, "I 1|1"), 0);
            CHECK_REFUSED(play("stop", triple, "I 2|2|secret"), 12, "new_columns");
            CHECK(site.rows() == "1|1");
            CHECK_STATUS(play("ignore", triple, "I 3|3|secret"), 0);
            CHECK_STATUS(play("add", triple, "I 4|4|new"), 0);
            CHECK(site.rows() == "1|1|NULL; 2|2|NULL; 3|3|NULL; 4|4|new");
        });
    }
}

TEST_CASE("a native exit carries on while columns are added, reordered, dropped and widened") {
    on_every_engine([](StreamProject& site) {
        site.tables(
            "{source: '*', key: [id], new_columns: add, clear: [x], exits: [{stock: mask, params: {columns: {v: "
            "redact}}}]}");
        int number = 0;
        for (const auto& [columns, changes] :
             {std::pair{"id integer, v varchar(9), w varchar(2), n integer", "I 1|a|b|1"},
              {"n integer, w varchar(2), v varchar(9), id integer", "I 2|b|a|2"},
              {"id integer, v varchar(9), x text", "I 3|a|x; other:I 1|a|y"},
              {"id bigint, v varchar(9), w varchar(5), n bigint", "I 5000000000|a|wider|5000000000"}}) {
            site.more_changes(script::write(script::Format::Wal2json2, columns, changes, number += 10));
        }
        CHECK_STATUS(site.run(), 0);
        CHECK(site.rows() == "1|***|b|1|NULL; 2|***|b|2|NULL; 3|***|NULL|NULL|x; 5000000000|***|wider|5000000000|NULL");
        CHECK(site.rows("other") == "1|***|y");
    });
}

TEST_CASE("a classic exit keeps its layout while the table changes") {
    on_every_engine([](StreamProject& site) {
        site.tables(fmt::format("{{source: t, {}, new_columns: add, exits: [{}]}}", pair_schema,
                                witness("points: [3], protects: false")));
        CHECK_STATUS(site.play("extra bigint, n bigint, id bigint", "I 7|2|1"), 0);
        CHECK_STATUS(site.play(pair, "I 3|4"), 0);
        CHECK(site.rows() == "1|2|7; 3|4|NULL");
        CHECK_REFUSED(site.play("id bigint", "I 5"), 12, "partial_images");
        CHECK(site.read("calls.txt") == "3:1:2 3:3:4 ");
    });
}

TEST_CASE("a truncate that comes before a table's columns are known is applied ahead of its first row") {
    StreamProject site;
    site.tables("{source: t, mapping: audit}");
    CHECK_STATUS(site.play(pair, "T; I 1|1", script::Format::Wal2json2), 0);
    CHECK(site.sql("SELECT entry_type, sequence FROM t ORDER BY rowid") == "CR|1; PT|2");
}

TEST_CASE("changes come from standard input and from gzip") {
    StreamProject site;
    const std::string entry = "{source: t, " + pair_schema + "}";
    site.tables(entry, "source: {type: file, path: '-'}");
    CHECK_STATUS(site.rowhook("run CONFIG", script::write(script::Format::Maxwell, pair, "I 1|1")), 0);
    site.tables(entry, "source: {type: file, path: changes.jsonl.gz}");
    site.changes(script::write(script::Format::Canal, pair, "I 2|2"));
    CHECK_STATUS(harness::run({"gzip", site.path("changes.jsonl")}), 0);
    CHECK_STATUS(site.run(), 0);
    CHECK_STATUS(site.run(), 0);
    CHECK(site.rows() == "1|1; 2|2");
}
