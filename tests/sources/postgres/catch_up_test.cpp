#include <csignal>

#include "link.hpp"

namespace {

/// About 9 MB of log in 40 transactions, and more messages than the first chunk has.
constexpr const char* backlog = R"(
    DO $$ BEGIN FOR round IN 0..39 LOOP
        INSERT INTO t SELECT n, repeat('x', 100) FROM generate_series(round * 1000 + 1, round * 1000 + 1000) n;
        COMMIT;
    END LOOP; END $$)";

constexpr const char* table = "CREATE TABLE t (id int PRIMARY KEY, note text)";
constexpr const char* with_origin =
    "{source: t, mapping: audit, columns: {change: {journal: change_id}, at: {journal: position}}}";
constexpr const char* copies =
    "SELECT count(*) FROM pg_replication_slots WHERE temporary AND database = current_database()";

}  // namespace

TEST_CASE("a backlog is read from a copy of the slot, and the stream goes on where that ends") {
    Link link(table);
    link.configure("{source: t, mapping: audit, exits: [" + Link::gate() + "]}");
    link.expect(0);
    link.source.query(backlog);
    link.folder.append("link.yaml", "limits: {read_ahead: 256KiB}\n");

    link.close_gate();
    auto daemon = link.start({"daemon"});
    REQUIRE(link.waits_at_gate());
    CHECK(link.source.query(copies) == "1");
    link.open_gate();
    REQUIRE(harness::eventually([&] { return link.target("SELECT count(id) > 0 FROM t") == "1"; }));
    daemon->signal(SIGKILL);
    daemon->wait();
    link.await_free_slot();

    link.source.query("INSERT INTO t SELECT n, repeat('y', 100) FROM generate_series(40001, 80000) n");
    daemon = link.start({"daemon"});
    REQUIRE(link.reaches("SELECT count(id), count(DISTINCT id) FROM t", "80000|80000"));
    link.source.query("INSERT INTO t VALUES (0, 'streamed')");
    CHECK(link.reaches("SELECT count(id), count(DISTINCT id), count(DISTINCT sequence) FROM t WHERE id >= 0",
                       "80001|80001|80001"));
    CHECK(harness::eventually([&] { return link.source.query(copies) == "0"; }));
    stop(*daemon);
    link.expect(0);
    CHECK(link.target("SELECT count(id) FROM t") == "80001");
}

TEST_CASE("with no slot to spare the backlog is streamed, and each change has the same id and position") {
    const auto server = servers::start_postgres({"wal_level=logical", "max_replication_slots=2"});
    Link link(table, *server);
    link.configure(with_origin);
    link.expect(0);
    link.source.query("SELECT pg_copy_logical_replication_slot('" + link.slot + "', 'again')");
    link.target("VACUUM INTO '" + link.folder.path("before.db") + "'");
    link.source.query(backlog);

    const std::string all = "SELECT count(id), group_concat(change || at) FROM t";
    CHECK_CONTAINS(link.expect(0), "the backlog is streamed");
    const std::string streamed = link.target(all);
    CHECK(streamed.starts_with("40000|"));

    link.await_free_slot();
    link.source.query("SELECT pg_drop_replication_slot('" + link.slot + "')");
    link.source.query("SELECT pg_copy_logical_replication_slot('again', '" + link.slot + "')");
    link.source.query("SELECT pg_drop_replication_slot('again')");
    harness::run({"mv", link.folder.path("before.db"), link.folder.path("target.db")});
    CHECK_LACKS(link.expect(0), "the backlog is streamed");
    CHECK((link.target(all) == streamed));
}

TEST_CASE("a bookmark that is ahead of the slot gets a copy of its own, also with only one slot to spare") {
    const auto server = servers::start_postgres({"wal_level=logical", "max_replication_slots=3"});
    Link link(table, *server);
    link.configure("{source: t, mapping: audit}");
    link.expect(0);
    link.source.query("SELECT pg_copy_logical_replication_slot('" + link.slot + "', 'earlier')");
    link.source.query("INSERT INTO t VALUES (0, 'applied, but not confirmed')");
    link.expect(0);
    link.await_free_slot();
    link.source.query("SELECT pg_drop_replication_slot('" + link.slot + "')");
    link.source.query("SELECT pg_copy_logical_replication_slot('earlier', '" + link.slot + "')");
    link.source.query(backlog);

    CHECK_LACKS(link.expect(0), "the backlog is streamed");
    CHECK(link.target("SELECT count(id), count(DISTINCT id) FROM t") == "40001|40001");
}
