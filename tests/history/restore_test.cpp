#include "history.hpp"
#include "servers/postgres.hpp"

namespace {

servers::Postgres& restorable() {
    static servers::Postgres server({"wal_level=logical", "autovacuum=off"});
    return server;
}

/// Returns a position that is past the bookmark.
std::string run_to_end(const Link& link) {
    link.expect(0);
    link.await_free_slot();
    return end_of_log(link);
}

}  // namespace

TEST_CASE("a source that is restored from before the bookmark is a stop, whatever it has written since") {
    const Link link(two_tables, restorable());
    link.configure("{source: t}, {source: t, target: t_log, mapping: audit}");
    link.expect(0);
    restorable().back_up();
    write_unpublished(link);
    insert_hundred(link, 100);
    const std::string bookmark = run_to_end(link);

    restorable().restore();
    expect_refusal(link, short_log);
    // With only unrelated log.
    grow_log_past(link, bookmark);
    expect_refusal(link, other_log);
    // With rows after the bookmark.
    insert_hundred(link, 200);
    expect_refusal(link, other_log);

    // With rows before the bookmark.
    restorable().restore();
    insert_hundred(link, 300);
    grow_log_past(link, bookmark);
    expect_refusal(link, other_log);
    // Some segments and a restart later.
    for (int segment = 0; segment < 2; ++segment) {
        link.source.query("SELECT pg_switch_wal()");
        insert_hundred(link, 400 + 100 * segment);
    }
    restorable().restart();
    take_way_on(link, expect_refusal(link, other_log));
    // The audit keeps its record of what the source has lost.
    CHECK(link.target("SELECT count(*) FROM t_log WHERE id BETWEEN 100 AND 199") == "100");
}

TEST_CASE("the older schema of a restored source is not followed as a migration") {
    const Link link(two_tables, restorable());
    link.configure("{source: t}", "", follow);
    link.expect(0);
    restorable().back_up();
    link.source.query("ALTER TABLE t RENAME v TO w");
    insert_hundred(link, 100);
    const std::string bookmark = run_to_end(link);

    restorable().restore();
    grow_log_past(link, bookmark);
    expect_refusal(link, other_log);
    CHECK(link.target("SELECT name FROM pragma_table_info('t')") == "id; w");
}

TEST_CASE("a restore from before a refresh is noticed, though the stream has lost nothing") {
    const Link link(two_tables, restorable());
    link.expect(0);
    restorable().back_up();
    write_unpublished(link);
    insert_hundred(link, 100);
    link.expect(0, {"refresh"});
    const std::string snapshot = end_of_log(link);

    restorable().restore();
    expect_refusal(link, short_log);
    insert_hundred(link, 200);
    grow_log_past(link, snapshot);
    take_way_on(link, expect_refusal(link, "was loaded before the source was last started"));
}

TEST_CASE("a copy that is taken between a refresh and the next run") {
    const Link link(two_tables, restorable());
    link.expect(0);
    insert_hundred(link, 100);
    link.expect(0, {"refresh"});
    restorable().back_up();
    insert_hundred(link, 200);

    // It serves while no run has gone beyond it.
    restorable().restore();
    insert_hundred(link, 300);
    const std::string bookmark = run_to_end(link);
    check_equal(link, all_rows);

    // Afterwards it is a stop.
    restorable().restore();
    insert_hundred(link, 400);
    grow_log_past(link, bookmark);
    take_way_on(link, expect_refusal(link, other_log));
}

TEST_CASE("a crash, a restart or a restore that loses nothing published is no stop") {
    const Link link(two_tables, restorable());
    link.configure("{source: t}, {source: t, target: t_log, mapping: audit}");
    link.expect(0);
    int rows = 0;
    const auto go_on = [&] {
        insert_hundred(link, rows += 100);
        run_to_end(link);
        check_equal(link, all_rows);
        CHECK(link.target("SELECT count(*) FROM t_log WHERE id > 0") == std::to_string(rows));
    };

    go_on();
    const std::string confirmed = link.of_slot("confirmed_flush_lsn");
    restorable().kill();
    restorable().start();
    CHECK(link.of_slot("confirmed_flush_lsn < '" + confirmed + "'") == "1");
    go_on();
    restorable().restart();
    go_on();

    // The copy has the last rows in its log, and its slot is from before them.
    insert_hundred(link, rows += 100);
    restorable().back_up();
    write_unpublished(link);
    const std::string bookmark = run_to_end(link);
    restorable().restore();
    grow_log_past(link, bookmark);
    go_on();
}
