#include <sys/wait.h>
#include <unistd.h>

#include <cmath>

#include "bench.hpp"
#include "harness/files.hpp"
#include "harness/sqlite.hpp"

using namespace std::string_view_literals;

TEST_CASE("SQLite keeps a value or refuses it, whatever the affinity") {
    struct Case {
        std::string declared;
        std::string type;
        Value value;
        bool kept;
    };
    const Case cases[] = {
        {"DECIMAL(12,2)", "decimal(12,2)", text("12.50"), true},
        {"DECIMAL(12,2)", "decimal(12,2)", text("12.00"), true},
        {"DECIMAL(38,2)", "decimal(38,2)", text("9007199254740993.00"), true},
        {"DECIMAL(38,2)", "decimal(38,2)", text("1234567890123456789012345678.91"), false},
        {"REAL", "decimal(38,2)", text("0.10"), true},
        {"NUMERIC", "decimal", text("NaN"), true},
        {"REAL", "bigint", number(9007199254740993), false},
        {"REAL", "bigint", number(12), true},
        {"TEXT", "bigint", number(12), true},
        {"TEXT", "double", Value::real(0.1 + 0.2), true},
        {"INTEGER", "double", Value::real(2), true},
        {"REAL", "double", Value::real(NAN), true},
        {"REAL", "double", Value::real(-INFINITY), true},
        {"STRING", "text", text("007"), false},
        {"STRING", "text", text(" 7"), false},
        {"STRING", "text", text("1e3"), false},
        {"STRING", "text", text("7"), true},
        {"REAL", "text", text("7"), false},
        {"JSON", "json", text("1.0"), false},
        {"DATETIME", "timestamp", text("2024-02-29 13:05:00"), true},
        {"TEXT", "text", text("ab\0cd"sv), true},
        {"", "text", text("007"), true},
    };
    const auto target = rh::open_target(rh::target_from_url("sqlite::memory:", ""), rh::Access::ReadWrite);
    for (const Case& each : cases) {
        CAPTURE(&each - cases);
        target->execute_script("DROP TABLE IF EXISTS t; CREATE TABLE t (v " + each.declared + ")");
        const auto table = target->open_table(table_of("t", {"v " + each.type}));
        const Values row{each.value};
        if (!each.kept) {
            CHECK(failure_of([&] { table->insert(row); }).advice == "declare it TEXT");
            continue;
        }
        table->insert(row);
        Values read(1);
        rh::Arena arena;
        CHECK(table->find(row, read, arena, rh::RowLock::None));
        CHECK(read == row);
    }
}

TEST_CASE("SQLite's conflict clauses and triggers lose no row silently") {
    Bench b(TargetKind::Sqlite);
    b.target->execute_script(
        "CREATE TABLE t (id INT PRIMARY KEY ON CONFLICT REPLACE, n INT UNIQUE ON CONFLICT IGNORE) STRICT, WITHOUT "
        "ROWID;"
        "CREATE TRIGGER a BEFORE INSERT ON t WHEN new.n = 7 BEGIN SELECT RAISE(IGNORE); END;"
        "CREATE TRIGGER b AFTER INSERT ON t WHEN new.n = 8 BEGIN SELECT RAISE(FAIL, 'no'); END;"
        "CREATE TRIGGER c BEFORE DELETE ON t BEGIN SELECT CASE WHEN 1 THEN RAISE(IGNORE) END; END;"
        "CREATE TRIGGER d BEFORE INSERT ON t WHEN new.n = 9 BEGIN SELECT RAISE(ROLLBACK, 'no'); END");
    const auto table = b.open("t");
    const auto add = [&](int id, int n) { table->insert(Values{number(id), number(n)}); };
    b.target->begin();
    add(1, 1);
    CHECK(failure_of([&] { add(1, 2); }).code == "RHDUP");
    for (const int n : {1, 7, 8}) CHECK(failure_of([&] { add(2, n); }).code == "RHREFUSE");
    CHECK(failure_of([&] { table->remove(Values{number(1), number(1)}, Reach::AnyOne); }).code == "RHREFUSE");
    CHECK(failure_of([&] { table->clear(); }).code == "RHREFUSE");
    CHECK(failure_of([&] { b.target->open_table(table_of("t", {"id text"}))->insert(Values{text("x")}); }).code ==
          "RHDATA");
    CHECK(b.select("SELECT * FROM t") == "1|1");

    CHECK(failure_of([&] { add(2, 9); }).fault == Fault::Fatal);
    CHECK(failure_of([&] { add(3, 3); }).fault == Fault::Fatal);
    CHECK(failure_of([&] { b.target->commit(); }).fault == Fault::Fatal);
    CHECK(b.sql("SELECT count(*) FROM t") == "0");
}

TEST_CASE("SQLite's stored decimals follow a wider scale") {
    Bench b(TargetKind::Sqlite);
    b.create(table_of("t", {"v decimal(5,1)"}, {"v"}))->insert(Values{text("1.5")});
    const rh::Table wide = table_of("t", {"v decimal(9,3)"}, {"v"});
    b.target->widen_column("t", wide.columns[0]);
    CHECK(b.target->open_table(wide)->count(Values{text("1.500")}) == 1);
}

TEST_CASE("a full SQLite file is fatal") {
    Bench b(TargetKind::Sqlite);
    const auto table = b.create(table_of("t", {"v text"}));
    b.select("PRAGMA max_page_count = 4");
    b.target->begin();
    const std::string large(100'000, 'x');
    const rh::Failure failure = failure_of([&] { table->insert(Values{text(large)}); });
    CHECK(failure.fault == Fault::Fatal);
    CHECK(failure.code == "RHFULL");
}

TEST_CASE("opening SQLite") {
    Bench b(TargetKind::Sqlite);
    CHECK(b.select("PRAGMA journal_mode") + b.select("PRAGMA synchronous") == "wal2");
    const auto open = [](const std::string& path, rh::Access access) {
        return rh::open_target(rh::local_target(path), access);
    };
    for (const std::string& path :
         {b.scratch.path("no/t.db"), b.scratch.write("text", "not a database at all"), b.scratch.folder()}) {
        const rh::Failure failure = failure_of([&] { open(path, rh::Access::ReadWrite); });
        CHECK(failure.fault == Fault::Usage);
        CHECK_CONTAINS(failure.cause, path);
    }
    CHECK(open(b.scratch.path("new.db"), rh::Access::ReadOnly)->table_names().empty());
    CHECK(!b.scratch.exists("new.db"));
    CHECK(failure_of([] { rh::target_from_url("oracle://x", ""); }).fault == Fault::Usage);
}

TEST_CASE("SQLite's stream lock keeps another process out, and ends with its holder") {
    Bench b(TargetKind::Sqlite);
    int ready[2];
    REQUIRE(pipe(ready) == 0);
    const pid_t child = fork();
    if (child == 0) {
        const char locked = b.target->try_lock_stream("shop") ? 'y' : 'n';
        if (write(ready[1], &locked, 1) == 1) sleep(60);
        _exit(0);
    }
    char locked = 0;
    CHECK(read(ready[0], &locked, 1) == 1);
    CHECK(locked == 'y');
    CHECK(!b.target->try_lock_stream("shop"));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    CHECK(b.target->try_lock_stream("shop"));
    for (const int end : ready) close(end);
}

TEST_CASE("the benchmark's rivals have the settings of the target") {
    Bench b(TargetKind::Sqlite);
    const std::string pragmas = harness::read_file(harness::source_path("tools/benchmark/pragmas.sql"));
    for (const std::string name :
         {"foreign_keys", "cache_size", "journal_mode", "synchronous", "secure_delete", "journal_size_limit",
          "locking_mode", "mmap_size", "page_size", "temp_store", "wal_autocheckpoint"}) {
        // Some of the settings print their new value first.
        const std::string rivals = harness::sqlite(b.scratch.path("rival.db"), pragmas + "PRAGMA " + name);
        CHECK_MESSAGE(rivals.ends_with("; " + b.select("PRAGMA " + name)), name, ": ", rivals);
    }
}

TEST_CASE("a savepoint can cover more pages than fit in memory") {
    Bench b(TargetKind::Sqlite);
    b.sql(
        "CREATE TABLE t AS WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 8000) "
        "SELECT 0 AS v, zeroblob(3000) AS pad FROM s");
    b.target->begin();
    b.target->savepoint();
    CHECK(b.target->execute("UPDATE t SET v = 1", {}, nullptr) == 8000);
    b.target->undo();
    CHECK(b.select("SELECT max(v) FROM t") == "0");
}
