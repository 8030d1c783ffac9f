#include "harness/sqlite.hpp"
#include "link.hpp"

namespace {

const std::string large = large_text;

struct Hazard {
    const char* name;
    std::string setup;
    std::string changes;
    const char* query;
    const char* rows;
};

const Hazard hazards[] = {
    {"NULL in a row match",
     "CREATE TABLE a(x int, y text); ALTER TABLE a REPLICA IDENTITY FULL; INSERT INTO a VALUES (1, NULL)",
     "UPDATE a SET y = 'x'", "SELECT * FROM a", "1|x"},
    {"equal rows with no key", "CREATE TABLE b(x int, j json); ALTER TABLE b REPLICA IDENTITY FULL",
     "INSERT INTO b VALUES (7, '{}'), (7, '{}'), (7, '{}'); UPDATE b SET x = 8 WHERE ctid = '(0,1)'; DELETE FROM b "
     "WHERE ctid = '(0,2)'",
     "SELECT x FROM b ORDER BY x", "7; 8"},
    {"order within a burst", "CREATE TABLE c(id int PRIMARY KEY, v text); INSERT INTO c VALUES (1, 'old')",
     "DELETE FROM c; INSERT INTO c VALUES (1, 'new'), (2, 'a'); UPDATE c SET v = 'b' WHERE id = 2; DELETE FROM c WHERE "
     "id = 2",
     "SELECT * FROM c", "1|new"},
    {"keys that change", "CREATE TABLE d(id int PRIMARY KEY, v text); INSERT INTO d VALUES (1, 'a'), (2, 'b')",
     "UPDATE d SET id = 3 WHERE id = 2; UPDATE d SET id = 2 WHERE id = 1", "SELECT * FROM d ORDER BY id", "2|a; 3|b"},
    {"keys that shift under a deferrable constraint",
     "CREATE TABLE e(id int PRIMARY KEY DEFERRABLE, v text); ALTER TABLE e REPLICA IDENTITY FULL; INSERT INTO e VALUES "
     "(1, 'a'), (2, 'b')",
     "UPDATE e SET id = id + 1", "SELECT * FROM e ORDER BY id", "2|a; 3|b"},
    {"an unchanged large value", "CREATE TABLE f(id int PRIMARY KEY, n int, doc text)",
     "INSERT INTO f VALUES (1, 0, " + large + "); UPDATE f SET n = 1; UPDATE f SET id = 2",
     "SELECT id, n, length(doc) FROM f", "2|1|12800"},
    {"an index as the identity",
     "CREATE TABLE g(id int PRIMARY KEY, code int NOT NULL UNIQUE); ALTER TABLE g REPLICA IDENTITY USING INDEX "
     "g_code_key;"
     "INSERT INTO g VALUES (1, 10), (2, 20)",
     "UPDATE g SET id = 5 WHERE id = 1; UPDATE g SET code = 11 WHERE id = 5; DELETE FROM g WHERE id = 2",
     "SELECT * FROM g", "5|11"},
    {"no identity", "CREATE TABLE h(id int PRIMARY KEY); ALTER TABLE h REPLICA IDENTITY NOTHING",
     "INSERT INTO h VALUES (1)", "SELECT * FROM h", "1"},
    {"NULL over a default", "CREATE TABLE i(id int PRIMARY KEY, n int DEFAULT 5)", "INSERT INTO i VALUES (1, NULL)",
     "SELECT * FROM i", "1|NULL"},
    {"numbers beyond a double", "CREATE TABLE j(id bigint PRIMARY KEY, n numeric(38,2))",
     "INSERT INTO j VALUES (9007199254740993, -123456789012345678901234567890123456.5), (9007199254740992, -0.01)",
     "SELECT * FROM j ORDER BY id",
     "9007199254740992|-0.01; 9007199254740993|-123456789012345678901234567890123456.50"},
    {"odd names",
     R"(CREATE TABLE "order"("select" int PRIMARY KEY, "Mixed.Case" text, "a-b" text, "q""x" text); INSERT INTO "order" VALUES (1, 'm', 'a', 'q'))",
     R"(UPDATE "order" SET "q""x" = 'z')", R"(SELECT "select", "Mixed.Case", "a-b", "q""x" FROM "order")", "1|m|a|z"},
    {"JSON null", "CREATE TABLE k(id int PRIMARY KEY, j jsonb NOT NULL)", "INSERT INTO k VALUES (1, 'null')",
     "SELECT * FROM k", "1|null"},
    {"infinite times", "CREATE TABLE l(id int PRIMARY KEY, t timestamp); INSERT INTO l VALUES (1, '-infinity')",
     "INSERT INTO l VALUES (2, '-infinity')", "SELECT * FROM l ORDER BY id", "1|-infinity; 2|-infinity"},
    {"a generated column",
     "CREATE TABLE m(id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED); INSERT INTO m VALUES (1)",
     "INSERT INTO m VALUES (2)", "SELECT * FROM m ORDER BY id", "1; 2"},
    {"inheritance",
     "CREATE TABLE n(id int); CREATE TABLE o() INHERITS (n); INSERT INTO n VALUES (1); INSERT INTO o VALUES (2)",
     "INSERT INTO o VALUES (3)", "SELECT id FROM n UNION ALL SELECT sum(id) FROM o ORDER BY 1", "1; 5"},
    {"a truncate", "CREATE TABLE p(id int PRIMARY KEY); INSERT INTO p VALUES (1), (2)",
     "TRUNCATE p; INSERT INTO p VALUES (2)", "SELECT * FROM p", "2"},
    {"a large key that does not change",
     "CREATE TABLE q(id text PRIMARY KEY, n int); ALTER TABLE q ALTER id SET STORAGE EXTERNAL;"
     "INSERT INTO q VALUES (repeat('k', 2500), 0)",
     "UPDATE q SET n = 1", "SELECT length(id), n FROM q", "2500|1"},
};

constexpr const char* create_items = "CREATE TABLE items(id int PRIMARY KEY, name text);";
constexpr const char* partitions =
    "CREATE TABLE sales(id int PRIMARY KEY, v text) PARTITION BY RANGE (id);"
    "CREATE TABLE low PARTITION OF sales FOR VALUES FROM (0) TO (10);"
    "CREATE TABLE high(v text, id int NOT NULL); ALTER TABLE sales ATTACH PARTITION high FOR VALUES FROM (10) TO (20);"
    "INSERT INTO sales VALUES (1, 'a'), (11, 'b');";

}  // namespace

TEST_CASE("changes that break other appliers give the right rows") {
    std::string setup;
    for (const Hazard& hazard : hazards) setup += hazard.setup + ";";
    Link link(setup);
    SUBCASE("in SQLite") {}
    SUBCASE("in PostgreSQL") {
        link.into(servers::shared_postgres());
    }
    link.expect(0);
    for (const Hazard& hazard : hazards) link.source.query(hazard.changes);
    link.expect(0);
    for (const Hazard& hazard : hazards)
        CHECK_MESSAGE(link.target(hazard.query) == hazard.rows, std::string(hazard.name));
}

TEST_CASE("a table with full identity keeps its primary key, and one with none gets no key") {
    Link link(std::string(create_items) +
              "CREATE TABLE bare(a int, b int); ALTER TABLE items REPLICA IDENTITY FULL; ALTER TABLE bare REPLICA "
              "IDENTITY FULL");
    link.configure("{source: '*'}", ", initial_refresh: false");
    link.expect(0);
    link.source.query("INSERT INTO items VALUES (1, 'a'); INSERT INTO bare VALUES (1, 1)");
    link.expect(0);
    CHECK(link.target("SELECT name FROM pragma_table_info('items') WHERE pk") == "id");
    CHECK(link.target("SELECT count(*) FROM pragma_table_info('bare') WHERE pk") == "0");
}

TEST_CASE("a row that enters the publication's filter without its large value") {
    Link link("CREATE TABLE docs(id int PRIMARY KEY, doc text, secret text); INSERT INTO docs VALUES (1, " + large +
              ", 's'), (20, 'short', 's'); CREATE PUBLICATION pub FOR TABLE docs(id, doc) WHERE (id > 10)");
    link.expect(0);
    CHECK(link.target("SELECT * FROM docs") == "20|short");
    link.source.query("UPDATE docs SET id = 2 WHERE id = 20; UPDATE docs SET id = 11 WHERE id = 1");
    CHECK_CONTAINS(link.expect(12), "RHABSENT");
    link.configure("{source: docs, on_absent: fetch}");
    link.expect(0);
    CHECK(link.target("SELECT id, length(doc) FROM docs") == "11|12800");
}

TEST_CASE("under full identity an unchanged large value comes from the old row") {
    Link link(
        "CREATE TABLE docs(id int PRIMARY KEY, n int, doc text); ALTER TABLE docs REPLICA IDENTITY FULL; INSERT INTO "
        "docs VALUES (1, 0, " +
        large + ")");
    link.configure("{source: docs, mapping: adaptive}", ", initial_refresh: false");
    link.expect(0);
    link.source.query("UPDATE docs SET n = 1");
    link.expect(0);
    CHECK(link.target("SELECT n, length(doc) FROM docs") == "1|12800");
}

TEST_CASE("partitions feed their root, and are told as its members") {
    Link link(partitions);
    link.configure("{source: sales, columns: {part: {journal: member}}}, {source: low}");
    link.expect(0);
    CHECK(link.target("SELECT id, v, part FROM sales ORDER BY id") == "1|a|low; 11|b|high");
    link.source.query("UPDATE sales SET id = 12 WHERE id = 1; INSERT INTO sales VALUES (2, 'c')");
    link.expect(0);
    CHECK(link.target("SELECT id, v, part FROM sales ORDER BY id") == "2|c|low; 11|b|high; 12|a|high");
    CHECK(link.target("SELECT * FROM low") == "2|c");

    link.source.query("TRUNCATE low");
    CHECK_CONTAINS(link.expect(12), "public.sales had only some of its partitions truncated");
    link.expect(0, {"refresh", "--table", "public.sales"});
    link.expect(0);
    CHECK(link.target("SELECT id FROM sales UNION ALL SELECT id FROM low ORDER BY id") == "11; 12");

    link.source.query("TRUNCATE sales; INSERT INTO sales VALUES (3, 'd')");
    link.expect(0);
    CHECK(link.target("SELECT id FROM sales") == "3");
}

TEST_CASE("a publication can send partitions as their root") {
    Link link(std::string(partitions) + "CREATE PUBLICATION pub FOR TABLE sales WITH (publish_via_partition_root)");
    link.expect(0);
    link.source.query("UPDATE sales SET id = 12 WHERE id = 1");
    link.expect(0);
    CHECK(link.target("SELECT * FROM sales ORDER BY id") == "11|b; 12|a");
    CHECK(link.target("SELECT name FROM sqlite_schema WHERE type = 'table' AND name IN ('sales', 'low', 'high')") ==
          "sales");
}

TEST_CASE("columns can come, widen and go") {
    Link link(
        "CREATE TABLE people(id int PRIMARY KEY, name varchar(3), age int); INSERT INTO people VALUES (1, 'ann', 30)");
    link.into(servers::shared_postgres());
    link.expect(0);
    link.source.query(
        "ALTER TABLE people ADD ssn text, ALTER name TYPE varchar(9), DROP age; INSERT INTO people VALUES (2, "
        "'beatrice', '123')");
    CHECK_CONTAINS(link.expect(12), "RHNEWCOL");
    CHECK(link.target("SELECT * FROM people") == "1|ann|30");
    link.target("ALTER TABLE people ALTER name TYPE text");
    link.configure("{source: people, new_columns: add}");
    link.expect(0);
    CHECK(link.target("SELECT * FROM people ORDER BY id") == "1|ann|30|NULL; 2|beatrice|NULL|123");
}

TEST_CASE("a value that does not fit is held, and replays under a wider definition") {
    Link link(
        "CREATE TABLE t(id int PRIMARY KEY, name text, raw bytea, ok bool); INSERT INTO t VALUES (1, 'too long', "
        "'\\x00ff', true)");
    const auto configure = [&](const std::string& type) {
        link.configure(
            "{source: t, on_error: error_table, schema: {key: [id], columns: [{name: id, type: integer}, {name: name, "
            "type: " +
            type + "}, {name: raw, type: binary}, {name: ok, type: boolean}]}}");
    };
    configure("varchar(3)");
    link.expect(4);
    link.source.query(
        "INSERT INTO t VALUES (2, 'also long', '\\x5c78', false), (3, 'ok', NULL, NULL); UPDATE t SET name = 'new' "
        "WHERE id = 2");
    link.expect(4);
    CHECK(link.target("SELECT id FROM t") == "3");
    CHECK(link.target("SELECT state FROM rowhook_errors ORDER BY id") == "held; held; waiting");
    configure("text");
    link.expect(0, {"errors", "replay"});
    CHECK(link.target("SELECT * FROM t ORDER BY id") == "1|too long|x'00ff'|1; 2|new|x'5c78'|0; 3|ok|NULL|NULL");
}

TEST_CASE("targets at different bookmarks each take a change once, under the same id") {
    Link link(create_items);
    link.targets = "targets: {a: {type: sqlite, path: target.db, scope: card}, b: {type: sqlite, path: b.db}}";
    const std::string entry = "{source: items, mapping: audit, columns: {change: {journal: change_id}}, into: ";
    link.configure(entry + "a}, " + entry + "b}", ", initial_refresh: false");
    const auto b = [&](const std::string& sql) { return harness::sqlite(link.folder.path("b.db"), sql); };
    link.expect(0);
    link.source.query("INSERT INTO items VALUES (1, 'a')");
    link.expect(0);
    const std::string confirmed = link.of_slot("confirmed_flush_lsn");

    b("CREATE TRIGGER refuse BEFORE INSERT ON items BEGIN SELECT RAISE(ABORT, 'no'); END");
    link.source.query("INSERT INTO items VALUES (2, 'b'), (3, 'c')");
    link.expect(12);
    CHECK(link.target("SELECT id FROM items") == "1; 2; 3");
    CHECK(b("SELECT id FROM items") == "1");
    CHECK(link.of_slot("confirmed_flush_lsn") == confirmed);

    b("DROP TRIGGER refuse");
    link.source.query("INSERT INTO items VALUES (4, 'd')");
    link.expect(0);
    CHECK(link.target("SELECT id, sequence FROM items") == "1|1; 2|2; 3|3; 4|4");
    CHECK(b("SELECT id, sequence, change FROM items") == link.target("SELECT id, sequence, change FROM items"));
}

TEST_CASE("a run ends at the position that the source had when it began") {
    Link link(std::string(create_items) + "CREATE TABLE other(id int)");
    link.configure("{source: items, exits: [" + Link::gate() + "]}");
    link.expect(0);
    link.source.query("SET synchronous_commit = off; INSERT INTO other VALUES (1); INSERT INTO items VALUES (1, 'a')");
    link.close_gate();
    const auto run = link.start({"run"});
    REQUIRE(link.waits_at_gate());
    link.source.query("INSERT INTO items VALUES (2, 'b')");
    link.open_gate();
    const harness::Finished finished = run->wait();
    CHECK(finished.status == 0);
    CHECK_CONTAINS(finished.out, "public.other");
    CHECK(link.target("SELECT id FROM items") == "1");
    CHECK_LACKS(link.expect(0, {"status"}), "lag: 0 bytes");
    CHECK_CONTAINS(link.expect(0, {"status"}), "lag: ");
    link.expect(0);
    CHECK(link.target("SELECT id FROM items") == "1; 2");
}

TEST_CASE("a row over the limit stops the run and names the setting") {
    Link link(create_items);
    link.expect(0);
    link.folder.append("link.yaml", "limits: {record_size: 1024}\n");
    link.source.query("INSERT INTO items VALUES (1, " + large + ")");
    CHECK_CONTAINS(link.expect(12), "record_size");
    CHECK_CONTAINS(link.expect(12, {"refresh"}), "record_size");
}
