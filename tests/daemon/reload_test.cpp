#include <fmt/core.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "harness/sanitizers.hpp"
#include "harness/touch.hpp"
#include "project.hpp"
#include "servers/servers.hpp"

using harness::contains;
using harness::eventually;

TEST_CASE_FIXTURE(DaemonProject, "a library's file can be overwritten, and the new build runs after a reload") {
    SUBCASE("in the process") {}
    SUBCASE("isolated") {
        configure(tables(", isolation: process"));
    }
    launch();
    REQUIRE(has_rows("1:1"));
    write("stamp.so", "half a file");
    more_changes(row(2));
    REQUIRE(has_rows("1:1 2:1"));
    install(2);
    more_changes(row(3));
    REQUIRE(has_rows("1:1 2:1 3:1"));
    reload();
    more_changes(row(4));
    CHECK(has_rows("1:1 2:1 3:1 4:2"));
    CHECK(shows(R"(exit_calls_total{subscription="shop",table="t",exit="stamp"} 4)"));
    CHECK_CONTAINS(stop().out, "4 applied");
}

TEST_CASE_FIXTURE(DaemonProject, "a reload that does not check or load is refused, and the old one runs on") {
    launch();
    REQUIRE(has_rows("1:1"));
    const auto is_refused_for = [&](const std::string& cause) {
        reload("the reload is refused, and configuration 1 runs on");
        CHECK_CONTAINS(daemon->err_so_far(), cause);
        configure(tables());
        install(2);
    };
    write("stamp.so", read("stamp.so").substr(0, 5000));
    is_refused_for("is cut short");
    configure(tables() + "\nbursts: 5");
    is_refused_for("did you mean");
    configure(tables(", params: {refuse: 1}"));
    is_refused_for("the params are refused");
    configure(tables() + "\ntarget: {type: sqlite, path: target.db, scope: map}");
    is_refused_for("scope: map");
    std::filesystem::remove(path("rowhook.yaml"));
    is_refused_for("cannot be read");

    more_changes(row(2));
    CHECK(has_rows("1:1 2:1"));
    CHECK(shows(R"(reloads_total{result="refused"} 5)"));
    CHECK(shows("last_reload_refused 1"));
    reload();
    CHECK(shows("last_reload_refused 0"));
    stop();
}

TEST_CASE_FIXTURE(DaemonProject, "where the set-up fails after the check, the old configuration goes on") {
    launch();
    REQUIRE(has_rows("1:1"));
    query("CREATE INDEX u ON t (note)");
    configure(tables("", "t, target: u"));
    install(2);
    reload("configuration 2 is refused, and 1 stays");
    more_changes(row(2));
    CHECK(has_rows("1:1 2:1"));
    CHECK_CONTAINS(stop().out, "2 applied");
}

TEST_CASE_FIXTURE(DaemonProject, "a reload adds and removes subscriptions") {
    configure_all({subscription("a"), subscription("b")});
    for (const char* file : {"a.jsonl", "b.jsonl", "c.jsonl"}) write(file, row(1));
    launch();
    REQUIRE(has_rows("1:1", "a.db"));
    configure_all({subscription("b"), subscription("c")});
    reload("subscription a: it is no longer configured");
    for (const char* file : {"a.jsonl", "b.jsonl", "c.jsonl"}) append(file, row(2));
    CHECK(has_rows("1:1 2:1", "b.db"));
    CHECK(has_rows("1:1 2:1", "c.db"));
    CHECK(ask("/healthz").body == "ok\nb: streaming\nc: streaming\n");
    CHECK(query("SELECT id FROM t", "a.db") == "1");

    configure_all({subscription("a")});
    reload("is accepted");
    CHECK(has_rows("1:1 2:1", "a.db"));
    stop();
}

TEST_CASE_FIXTURE(DaemonProject,
                  "a stopped subscription that does not check holds up no other, and a pipe is left alone") {
    configure_all({subscription("a"), subscription("b"), subscription("pipe")});
    write("a.jsonl", row(1, "bad"));
    write("b.jsonl", "");
    REQUIRE(mkfifo(path("pipe.jsonl").c_str(), 0600) == 0);
    launch();
    REQUIRE(is_in_state("stopped", "a"));
    std::filesystem::remove(path("a.jsonl"));
    install(2);
    reload("subscription b: configuration 2 has taken over");
    CHECK(logs("subscription a: it is not reloaded"));
    CHECK(logs("subscription pipe: it is not reloaded"));
    REQUIRE(is_in_state("streaming", "pipe"));
    append("pipe.jsonl", row(1));
    append("b.jsonl", row(1));
    CHECK(has_rows("1:1", "pipe.db"));
    CHECK(has_rows("1:2", "b.db"));
    stop();
}

TEST_CASE_FIXTURE(DaemonProject,
                  "a reload restarts only what is stopped, or has other settings, definitions or bytes") {
    const std::string definition = "{key: [id], columns: [{name: id, type: bigint}, {name: note, type: text}]}";
    write("t.yaml", definition);
    const std::string defined = subscription("b", "tables: [{source: t, schema: t.yaml}]");
    configure_all({subscription("a"), defined});
    write("a.jsonl", row(1));
    write("b.jsonl", row(1));
    launch();
    REQUIRE(has_rows("1:1", "a.db"));
    int number = 1;
    const auto restarts_only = [&](const std::string& restarted, const std::string& other) {
        const std::string unchanged = fmt::format("subscription {}: it is unchanged", other);
        const std::size_t before = occurrences(daemon->err_so_far(), unchanged);
        reload(fmt::format("subscription {}: configuration {} has taken over", restarted, ++number));
        CHECK(logs(unchanged, before + 1));
    };
    // The same bytes in a new file, and the same settings on other lines.
    install(1);
    write("rowhook.yaml", "# A comment.\n" + read("rowhook.yaml"));
    reload("subscription b: it is unchanged");
    ++number;
    CHECK(logs("subscription a: it is unchanged"));

    append("a.jsonl", row(2, "bad"));
    REQUIRE(is_in_state("stopped", "a"));
    restarts_only("a", "b");
    install(2);
    restarts_only("a", "b");
    REQUIRE(has_rows("1:1 2:2", "a.db"));
    install(1);
    restarts_only("a", "b");
    write("t.yaml", "{key: [id], columns: [{name: id, type: bigint}, {name: note, type: text, max_bytes: 99}]}");
    restarts_only("b", "a");
    configure_all({subscription("a", tables() + ", error_limit: 7"), defined});
    restarts_only("a", "b");
    CHECK(occurrences(stop().err, "has taken over") == 5);
}

TEST_CASE_FIXTURE(DaemonProject, "a mended exit takes over from one that is being retried") {
    configure(tables() + "\non_error: retry\nretry: {attempts: 100, delay: 1h}");
    changes(row(1, "bad"));
    launch();
    REQUIRE(logs("try 1 of 100"));
    install(2);
    reload();
    CHECK(has_rows("1:2"));
    stop();
}

#ifdef ROWHOOK_WITH_POSTGRES
namespace {

/// Sanitizers hold freed memory back, and the leak checker needs every library's file to the end.
using harness::is_sanitized;

std::size_t descriptors(pid_t process) {
    std::size_t count = 0;
    for (const auto& entry : std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", process))) {
        std::error_code closed_meanwhile;
        const std::string file = std::filesystem::read_symlink(entry, closed_meanwhile);
        count += is_sanitized && contains(file, "stamp.so") ? 0 : 1;
    }
    return count;
}

std::int64_t resident_bytes(pid_t process) {
    const std::string status = harness::read_file(fmt::format("/proc/{}/status", process));
    return std::stoll(status.substr(status.find("VmRSS:") + 6)) * 1024;
}

}  // namespace

TEST_CASE_FIXTURE(DaemonProject, "hot swaps under pgbench handle each change once, by one build") {
    int swaps = 50;
    std::string source_keys;
    std::string exit_keys;
    SUBCASE("fifty") {}
    SUBCASE("isolated, with a source that is acknowledged early") {
        swaps = 6;
        source_keys = ", scope: card";
        exit_keys = ", isolation: process";
    }
    const servers::Database source = servers::shared_postgres().create_database();
    const servers::Database target = servers::shared_postgres().create_database();
    source.query("CREATE TABLE t (id bigserial PRIMARY KEY, note text); CREATE PUBLICATION pub FOR TABLE t");
    source.query("ALTER TABLE t REPLICA IDENTITY FULL");
    // With no key, a change that came twice would give two rows.
    target.query("CREATE TABLE t (id bigint, note text, build integer, burst bigint DEFAULT txid_current())");
    configure(
        fmt::format("source: {{type: postgres, url: '{}', publication: pub, slot: {}{}}}\n"
                    "target: {{type: postgres, url: '{}'}}\nburst: {{latency: 20ms}}\n"
                    "tables: [{{source: t, key: [], exits: [{{library: stamp.so{}}}]}}]",
                    source.url, source.name, source_keys, target.url, exit_keys));
    launch("--json");
    write("script.sql", "INSERT INTO t (note) VALUES ('a'), ('b'), ('c');\n");
    harness::Process pgbench({"pgbench", "-n", "-c2", "-R200", "-T900", "-f", path("script.sql"), source.url});

    const auto last_build_is = [&](int build) {
        return eventually(
            [&] { return target.query("SELECT build FROM t ORDER BY burst DESC LIMIT 1") == std::to_string(build); });
    };
    REQUIRE(last_build_is(1));
    // The first reload brings in the code that checks.
    harness::touch_configuration(*this);
    reload();
    const std::string rows_then = target.query("SELECT count(*) FROM t");
    REQUIRE(eventually([&] { return target.query("SELECT count(*) FROM t") != rows_then; }));
    const std::size_t descriptors_before = descriptors(daemon->id());
    const std::int64_t bytes_before = resident_bytes(daemon->id());
    for (int swap = 1; swap <= swaps; ++swap) {
        install(1 + swap % 2);
        reload();
        REQUIRE(last_build_is(1 + swap % 2));
    }
    CHECK(eventually([&] { return descriptors(daemon->id()) <= descriptors_before; }));
    const std::int64_t growth = resident_bytes(daemon->id()) - bytes_before;
    MESSAGE(swaps, " swaps grew the daemon by ", growth, " bytes; the library has ", read("stamp.so").size());
    // A few swaps would be lost in the noise of the allocator.
    if (!is_sanitized && swaps == 50) CHECK(growth <= swaps * std::ssize(read("stamp.so")));

    pgbench.signal(SIGKILL);
    pgbench.wait();
    REQUIRE(eventually([&] {
        return source.query("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'") == "0";
    }));
    const std::string digest = "SELECT count(*), md5(string_agg(id || note, ' ' ORDER BY id)) FROM t";
    CHECK(eventually([&] { return target.query(digest) == source.query(digest); }));
    CHECK(target.query("SELECT burst FROM t GROUP BY burst HAVING count(DISTINCT build) <> 1").empty());
    CHECK(target.query("SELECT count(*) FROM (SELECT build <> lag(build) OVER (ORDER BY burst) AS swapped FROM t) x "
                       "WHERE swapped") == std::to_string(swaps));
    const harness::Finished finished = stop();
    CHECK_CONTAINS(finished.out, "\"stamped\":" + source.query("SELECT count(*) FROM t") + "}");
    CHECK_LACKS(finished.err, "error:");
}
#endif
