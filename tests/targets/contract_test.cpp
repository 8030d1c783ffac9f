#include "bench.hpp"
#include "model/types/conform.hpp"

using namespace std::string_view_literals;

namespace {

const rh::Table people = table_of("people", {"id bigint", "name text"}, {"id"});

Values found(rh::TargetTable& table, const Values& match, rh::Arena& arena) {
    Values row(match.size());
    REQUIRE(table.find(match, row, arena, rh::RowLock::Exclusive));
    return row;
}

}  // namespace

TEST_CASE("every type is created, described, stored, matched and read back exactly") {
    on_every_target([](Bench& b) {
        const std::string large(3'000'000, '\xfe');
        const std::vector<std::pair<std::string, Value>> samples = {
            {"boolean", number(1)},
            {"smallint", number(-32768)},
            {"integer", number(2147483647)},
            {"bigint", number(9007199254740993)},
            {"real", Value::real(3.14)},
            {"double", Value::real(0.1 + 0.2)},
            {"decimal(12,2)", text("12.50")},
            {"decimal(38,2)", text("123456789012345678901234567890123456.78")},
            {"decimal(70,1)", text("-0.5")},
            {"decimal", text("1.25")},
            {"char(4)", text("ab  ")},
            {"varchar(191)", text("007")},
            {"varchar(4000)", text("")},
            {"text", text("ż 😀 '\\ ")},
            {"json", text("null")},
            {"jsonb", text(R"({"a": 1})")},
            {"uuid", text("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")},
            {"binary", Value::bytes(large)},
            {"binary", Value::bytes("\0a\0"sv)},
            {"date", text("2024-02-29")},
            {"time(6)", text("13:05:00.25")},
            {"timestamp(3)", text("2024-02-29 13:05:00.25")},
            {"timestamptz(6)", text("2124-02-29 13:05:00+00:00")},
        };
        std::vector<std::string> columns;
        Values row;
        for (const auto& sample : samples) {
            columns.push_back("c" + std::to_string(row.size()) + " " + sample.first);
            row.push_back(sample.second);
        }
        const rh::Table definition = table_of("kinds", columns);
        const auto table = b.create(definition);
        const rh::Table described = b.target->describe("kinds").value().table;
        b.target->begin();
        table->insert(row);
        table->insert(Values(row.size(), null));
        rh::Arena arena;
        const Values read = found(*table, row, arena);
        for (std::size_t at = 0; at < row.size(); ++at) {
            CAPTURE(samples[at].first);
            CHECK(read[at] == row[at]);
            CHECK(to_string(described.columns[at].type) == samples[at].first);
        }
        CHECK(table->remove(row, Reach::AnyOne) == 1);
        CHECK(table->remove(Values(row.size(), null), Reach::AnyOne) == 1);
        CHECK(table->count(Values(row.size())) == 0);
    });
}

TEST_CASE("writes count the rows that match, and absent columns take no part") {
    on_every_target([](Bench& b) {
        b.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, n INT DEFAULT 5, doc TEXT)");
        const auto table = b.open("t");
        b.target->begin();
        table->insert(Values{number(1), absent, text("long")});
        table->insert(Values{number(2), null, absent});
        const Values one{number(1), absent, absent};
        CHECK(table->update(one, Values{number(1), number(5), absent}, Reach::Key) == 1);
        CHECK(table->update(one, one, Reach::Key) == 1);
        CHECK(table->update(one, Values(3), Reach::Key) == 1);
        CHECK(table->update(one, Values{number(3), absent, absent}, Reach::Key) == 1);
        CHECK(table->update(one, Values{absent, number(6), absent}, Reach::Key) == 0);
        CHECK(table->remove(one, Reach::Key) == 0);
        b.target->commit();
        CHECK(b.sql("SELECT * FROM t ORDER BY id") == "2|NULL|NULL; 3|5|long");

        b.target->begin();
        CHECK(table->update(Values(3), Values{absent, number(7), absent}, Reach::All) == 2);
        table->clear();
        CHECK(table->count(Values(3)) == 0);
        b.target->rollback();
        CHECK(table->count(Values{absent, number(5), absent}) == 1);
    });
}

TEST_CASE("without a key just one row is touched, and text is matched exactly") {
    on_every_target([](Bench& b) {
        b.sql(b.kind == TargetKind::Sqlite ? "CREATE TABLE t (rowid INT, s TEXT COLLATE NOCASE, j JSON)"
                                           : "CREATE TABLE t (n INT, s VARCHAR(9), j JSON)");
        const auto table = b.open("t");
        b.target->begin();
        for (const char* word : {"A", "a ", "a", "a", "a"}) table->insert(Values{null, text(word), text("[1]")});
        const Values match{null, text("a"), text("[1]")};
        CHECK(table->update(match, Values{number(8), absent, absent}, Reach::AnyOne) == 1);
        CHECK(table->update(match, Values(3), Reach::AnyOne) == 1);
        CHECK(table->remove(match, Reach::AnyOne) == 1);
        CHECK(table->count(match) == 1);
        CHECK(table->count(Values{number(8), text("a"), absent}) == 1);
        CHECK(table->count(Values{null, text("A"), absent}) == 1);
        CHECK(table->count(Values{null, text("a "), absent}) == 1);
    });
}

TEST_CASE("only the key gives RHDUP, and no message holds a value") {
    on_every_target([](Bench& b) {
        b.sql(
            "CREATE TABLE parent (id INT PRIMARY KEY); CREATE TABLE t (id INT PRIMARY KEY, mail VARCHAR(30) NOT NULL "
            "UNIQUE, p INT CHECK (p > 0), FOREIGN KEY (p) REFERENCES parent (id))");
        const rh::TableFacts facts = b.target->describe("t").value();
        CHECK(facts.table.key == std::vector<std::string>{"id"});
        CHECK(facts.unique_keys == std::vector<std::vector<std::string>>{{"mail"}});
        CHECK(facts.references == std::vector<std::string>{"parent"});
        CHECK(b.target->table_names() == std::vector<std::string>{"parent", "t"});
        const auto table = b.open("t");
        b.target->begin();
        table->insert(Values{number(1), text("ann@x"), null});
        table->insert(Values{number(2), text("bob@x"), null});
        const std::pair<Values, std::string> cases[] = {
            {{number(1), text("ann@x"), null}, "RHDUP"},         {{number(1), text("new@x"), null}, "RHDUP"},
            {{number(3), text("ann@x"), null}, "RHREFUSE"},      {{number(3), null, null}, "RHREFUSE"},
            {{number(3), text("new@x"), number(9)}, "RHREFUSE"}, {{number(3), text("new@x"), number(0)}, "RHREFUSE"},
        };
        for (const auto& each : cases) {
            const rh::Failure failure = b.refusal([&] { table->insert(each.first); });
            CHECK(failure.code == each.second);
            CHECK_LACKS(describe(failure), "@x");
            CHECK(!failure.advice.empty());
            CHECK(b.refusal([&] {
                       table->update(Values{number(2), absent, absent}, each.first, Reach::Key);
                   }).code == each.second);
        }
        rh::Table by_mail = facts.table;
        by_mail.key = {"mail"};
        CHECK(b.refusal([&] { b.target->open_table(by_mail)->insert(cases[2].first); }).code == "RHDUP");
        b.target->commit();
        CHECK(b.sql("SELECT id FROM t ORDER BY id") == "1; 2");
    });
}

TEST_CASE("odd names are kept, and long ones refused") {
    on_every_target([](Bench& b) {
        const rh::Table odd =
            table_of("order", {"select text", "Mixed.Case int", "a-b int", "q\"x`?@ int"}, {"select"});
        const auto table = b.create(odd);
        b.target->create_index("order", {"select", "a-b"});
        const Values row{text("k"), number(2), number(3), number(4)};
        table->insert(row);
        rh::Arena arena;
        CHECK(found(*table, row, arena) == row);
        CHECK(b.target->describe("order")->table.column_names() == odd.column_names());
        CHECK(!b.target->describe("no.such"));
        b.create(table_of("no.such", {"a int"}))->insert(Values{absent});
        CHECK(b.open("no.such")->count(Values{null}) == 1);
        if (b.kind == TargetKind::Sqlite) return;
        CHECK(failure_of([&] { b.create(table_of(std::string(65, 't'), {"a int"})); }).fault == Fault::Usage);
        CHECK(failure_of([&] { b.create(table_of("t", {std::string(65, 'c') + " int"})); }).fault == Fault::Usage);
    });
}

TEST_CASE("identities are numbered, computed columns are left alone, and a plain key is never made up") {
    on_every_target([](Bench& b) {
        rh::Table numbered = people;
        numbered.name = "numbered";
        numbered.columns[0].generated = rh::Generated::Identity;
        const auto log = b.create(numbered);
        const auto plain = b.create(people);
        b.sql("CREATE TABLE c (id INT PRIMARY KEY, a INT, twice INT GENERATED ALWAYS AS (a * 2) STORED)");
        const auto computed = b.open("c");
        CHECK(b.target->describe("numbered")->table.columns[0].generated == rh::Generated::Identity);
        CHECK(b.target->describe("people")->table.columns[0].generated == rh::Generated::No);
        b.target->begin();
        log->insert(Values(2));
        log->insert(Values{absent, text("b")});
        log->insert(Values{number(0), text("kept")});
        CHECK(b.refusal([&] { log->insert(Values{null, null}); }).code == "RHREFUSE");
        CHECK(b.refusal([&] { plain->insert(Values{null, null}); }).code == "RHREFUSE");
        CHECK(b.refusal([&] { plain->insert(Values{absent, null}); }).code == "RHREFUSE");
        computed->insert(Values{number(1), number(2), number(99)});
        CHECK(computed->update(Values{number(1), absent, absent}, Values{number(1), number(3), number(99)},
                               Reach::Key) == 1);
        b.target->commit();
        CHECK(b.sql("SELECT * FROM numbered ORDER BY id") == "0|kept; 1|NULL; 2|b");
        CHECK(b.sql("SELECT * FROM c") == "1|3|6");
    });
}

TEST_CASE("savepoints nest") {
    on_every_target([](Bench& b) {
        const auto table = b.create(people);
        const auto add = [&](int id) { table->insert(Values{number(id), null}); };
        b.target->begin();
        b.target->savepoint();
        add(1);
        b.target->release();
        b.target->savepoint();
        b.target->undo();
        b.target->savepoint();
        b.target->savepoint();
        add(2);
        b.target->release();
        b.target->savepoint();
        CHECK(table->count(Values(2)) == 2);
        b.target->undo();
        b.target->undo();
        add(3);
        CHECK(b.sql("SELECT count(*) FROM people") == "0");
        b.target->commit();
        b.target->rollback();
        CHECK(b.sql("SELECT id FROM people ORDER BY id") == "1; 3");
    });
}

TEST_CASE("scans page in order, cursors read to the end, and more shapes than the cache holds still work") {
    on_every_target([](Bench& b) {
        const auto table =
            b.create(table_of("t", {"id int", "a int", "b int", "c int", "d int", "e int", "f int", "g int"}, {"id"}));
        b.target->begin();
        for (int id = 127; id >= 0; --id) {
            Values row{number(id)};
            for (int bit = 0; bit < 7; ++bit) row.push_back((id >> bit & 1) != 0 ? number(1) : absent);
            table->insert(row);
        }
        Values odd(8);
        odd[1] = number(1);
        std::string ids;
        table->scan(odd, {0, number(5), 3}, [&](rh::Row row) { ids += rh::text_of(row[0]) + " "; });
        CHECK(ids == "7 9 11 ");
        CHECK_THROWS_AS(table->scan(odd, {}, [](rh::Row) { throw std::logic_error("stop"); }), std::logic_error);
        b.target->commit();

        const auto cursor = b.target->query("SELECT x.id FROM t x, t y WHERE y.id < 10;");
        CHECK(cursor->columns().at(0).name == "id");
        std::int64_t sum = 0;
        while (const auto row = cursor->next()) {
            if (sum == 0) CHECK(table->count(odd) == 64);
            sum += (*row)[0].as_integer();
        }
        CHECK(sum == 127 * 64 * 10);
        CHECK(!cursor->next());
    });
}

TEST_CASE("the schema changes under open tables") {
    on_every_target([](Bench& b) {
        const auto table = b.create(table_of("t", {"id int", "n smallint", "s varchar(2)"}, {"id"}));
        table->insert(Values{number(1), number(7), text("ab")});
        b.target->begin();
        table->insert(Values{number(2), number(8), text("cd")});
        b.create(people)->insert(Values{number(1), null});
        b.target->create_table(people);
        b.target->commit();

        const rh::Table wide = table_of("t", {"id int", "n decimal(30,2)", "s varchar(9)", "extra date"}, {"id"});
        int restarts = 0;
        for (bool done = false; !done && restarts < 9;) {
            try {
                b.target->begin();
                table->insert(Values{number(3), null, null});
                b.target->create_index("t", {"s"});
                b.target->add_column("t", wide.columns[3]);
                for (const rh::Column& column : wide.columns) b.target->widen_column("t", column);
                done = true;
            } catch (const rh::Error& error) {
                REQUIRE_MESSAGE(error.failure().code == "RHAGAIN", rh::describe(error.failure(), true));
                ++restarts;
            }
        }
        CHECK(restarts == (b.kind == TargetKind::Mariadb ? 4 : 0));
        b.target->open_table(wide)->insert(
            Values{number(4), text("1234567890123456789012345.67"), text("abc"), text("2024-01-02")});
        table->insert(Values{number(5), null, null});
        b.target->commit();
        CHECK(b.sql("SELECT n, s, extra FROM t WHERE id = 4") == "1234567890123456789012345.67|abc|2024-01-02");
        CHECK(b.sql("SELECT count(*) FROM t") == "5");
        CHECK(b.open("t")->count(Values(4)) == 5);
        rh::Arena arena;
        CHECK(found(*b.target->open_table(wide), {number(1), text("7.00"), absent, absent}, arena)[1] == text("7.00"));
    });
}

TEST_CASE("an exit's statements") {
    on_every_target([](Bench& b) {
        b.target->execute_script("CREATE TABLE t (id INT PRIMARY KEY, s TEXT); -- a;b\nINSERT INTO t VALUES (1, ';');");
        b.target->begin();
        CHECK(b.target->execute("INSERT INTO t VALUES (?, '?') /* ? */ -- ?", Values{number(2)}, nullptr) == 1);
        CHECK(b.target->execute("UPDATE t SET s = s;", {}, nullptr) == 2);
        CHECK(b.target->execute("SELECT * FROM t", {}, nullptr) == 0);
        CHECK(b.select("SELECT * FROM t WHERE id > ? ORDER BY id", {number(0)}) == "1|;; 2|?");
        const bool is_mysql = b.kind == TargetKind::Mariadb && servers::uses_mysql();
        CHECK(b.target->execute(is_mysql ? "INSERT INTO t VALUES (JSON_VALUE('3', '$' RETURNING SIGNED), '')"
                                         : "INSERT INTO t VALUES (3, '') RETURNING id",
                                {}, nullptr) == 1);
        CHECK(b.select("SELECT rh_add(?, rh_add('0.1', coalesce(id, 0))), rh_add(NULL, 1) FROM t WHERE id = 1",
                       {text("123456789012345678901234567890.22")}) == "123456789012345678901234567891.32|NULL");
        for (const char* wrong : {"COMMIT", " /* x */ rollback", "END", "SAVEPOINT a", "RELEASE rowhook_1", "BEGIN", "",
                                  "SELECT 1; COMMIT", "SELECT ?", "SELECT $1", "SELEC 1", "SELECT * FROM nowhere",
                                  "SELECT nothing_here FROM t", "SELECT rh_add(1)", "SET autocommit = 1"}) {
            CAPTURE(wrong);
            CHECK(b.refusal([&] { b.select(wrong); }).code == "RHSQL");
        }
        CHECK(b.refusal([&] { b.target->execute_script("DELETE FROM t; COMMIT"); }).code == "RHSQL");
        CHECK(b.refusal([&] { b.select("INSERT INTO t VALUES (1, '')"); }).code == "RHREFUSE");
        CHECK(b.refusal([&] { b.select("SELECT rh_add(?, 1)", {text("abc")}); }).fault == Fault::Row);
        CHECK(b.select("SELECT count(*) FROM t") == "3");
        b.target->rollback();
        CHECK(b.sql("SELECT id FROM t") == "1");
    });
}

TEST_CASE("locks, read-only access and a dropped column are never the fault of a row") {
    on_every_target([](Bench& b) {
        const auto table = b.create(people);
        b.config.lock_timeout = std::chrono::milliseconds(20);
        auto other = rh::open_target(b.config, rh::Access::ReadWrite);
        CHECK(other->try_lock_stream("shop"));
        CHECK(!b.target->try_lock_stream("shop"));
        CHECK(b.target->try_lock_stream("books"));

        const Values row{number(1), text("a")};
        b.target->begin();
        table->insert(row);
        const rh::Failure locked = failure_of([&] {
            other->begin();
            other->open_table(people)->insert(row);
        });
        CHECK(locked.fault == Fault::Transient);
        CHECK(locked.code == "RHLOCK");
        b.target->rollback();
        other.reset();
        CHECK(harness::eventually([&] { return b.target->try_lock_stream("shop"); }));

        const auto reader = rh::open_target(b.config, rh::Access::ReadOnly);
        CHECK(failure_of([&] { reader->open_table(people)->insert(row); }).fault == Fault::Fatal);
        b.sql("ALTER TABLE people DROP COLUMN name");
        CHECK(failure_of([&] { table->insert(row); }).fault == Fault::Fatal);
        CHECK(failure_of([&] { table->count(row); }).fault == Fault::Fatal);
    });
}

TEST_CASE("a deferred constraint that fails at commit is fatal") {
    on_every_target([](Bench& b) {
        if (b.kind == TargetKind::Mariadb) return;
        b.sql("CREATE TABLE t (id INT PRIMARY KEY, p INT REFERENCES t (id) DEFERRABLE INITIALLY DEFERRED)");
        b.target->begin();
        b.open("t")->insert(Values{number(1), number(2)});
        const rh::Failure failure = failure_of([&] { b.target->commit(); });
        CHECK(failure.fault == Fault::Fatal);
        CHECK_CONTAINS(failure.cause, "deferred");
        b.target->begin();
        CHECK(b.select("SELECT count(*) FROM t") == "0");
    });
}
