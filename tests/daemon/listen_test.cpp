#include <httplib.h>
#include <unistd.h>

#include <filesystem>

#include "project.hpp"
#include "servers/servers.hpp"
#include "sources/postgres/link.hpp"

using harness::contains;
using harness::eventually;

namespace {

/// As JSON and YAML spell it.
const std::string markup = R"(<img src=x onerror=\"document.title=1\">\\</td>)";

/// A daemon that has met an odd table, a secret param, and a failure whose text holds a value.
struct Busy : DaemonProject {
    Busy() {
        configure(tables(", params: {key: secret-param}", "'*', apply: row") + "\non_error: error_table");
        changes(row(1, "slow") + row(2, "bad-secret-value") + row(3, "", markup) + row(1, "secret-twin") +
                harness::deleted("t", R"({"id":1})") + row(4) +
                harness::updated("t", "null", R"({"id":4,"note":"x"})"));
        launch();
        REQUIRE(shows(R"(read_total{subscription="shop"} 7)"));
        REQUIRE(shows(R"(held_changes{subscription="shop",state="held"} 2)"));
    }
};

std::string rendered(const std::string& url) {
    const harness::Scratch profile;
    std::vector<std::string> command = {"timeout",
                                        "300",
                                        "chromium",
                                        "--headless",
                                        "--disable-gpu",
                                        "--disable-quic",
                                        "--no-first-run",
                                        "--disable-background-networking",
                                        "--disable-component-update",
                                        "--disable-sync",
                                        "--user-data-dir=" + profile.folder(),
                                        "--virtual-time-budget=2500",
                                        "--dump-dom",
                                        url};
    if (geteuid() == 0) command.emplace_back("--no-sandbox");
    const harness::Finished browser = harness::run(command);
    REQUIRE_MESSAGE(browser.status == 0, "is chromium installed? ", browser.err);
    return browser.out.substr(0, browser.out.find("<script>"));
}

}  // namespace

TEST_CASE_FIXTURE(Busy, "the metrics tell what happened, and promtool accepts them") {
    const std::string table = R"({subscription="shop",table="public.t",target="t",into="main",)";
    CHECK(metric("changes_total" + table + R"(operation="insert"})") == 2);
    CHECK(metric("changes_total" + table + R"(operation="update"})") == 1);
    CHECK(metric("outcomes_total" + table + R"(outcome="held"})") == 2);
    CHECK(metric("outcomes_total" + table + R"(outcome="waiting"})") == 1);
    CHECK(metric("exit_tally" + table + R"(name="stamped"})") == 2);
    const std::string exit = R"({subscription="shop",table="public.t",exit="stamp"})";
    CHECK(metric("exit_calls_total" + exit) == 4);
    CHECK(metric("exit_failures_total" + exit) == 1);
    CHECK(metric("exit_seconds_total" + exit) >= 0.02);
    CHECK(metric(R"(burst_seconds_sum{subscription="shop"})") >= 0.02);
    CHECK(shows(R"(lag_seconds{subscription="shop"} 0)"));
    CHECK(shows(R"(lag_bytes{subscription="shop"} 0)"));

    const std::string metrics = ask("/metrics").body;
    CHECK_CONTAINS(metrics, "onerror");
    CHECK_STATUS(harness::run({"promtool", "check", "metrics"}, {.input = metrics}), 0);

    CHECK_STATUS(rowhook("errors discard CONFIG --code STP0001"), 0);
    CHECK(shows(R"(held_changes{subscription="shop",state="held"} 1)"));
    stop();
}

TEST_CASE_FIXTURE(Busy, "no route shows a value or a secret, or changes anything") {
    configure(tables() + "\non_error: secret-word");
    reload("the reload is refused");
    for (const char* route : {"/", "/status", "/metrics", "/healthz"}) {
        const Answer answer = ask(route);
        CHECK(answer.status == 200);
        CHECK_LACKS(answer.body, "secret");
        CHECK(ask(route, "POST").status == 405);
    }
    CHECK(ask("/rowhook.yaml").status == 404);

    const std::string status = write("status.json", ask("/status").body);
    CHECK(query("SELECT s ->> '$.healthy', s ->> '$.reloads.refused', s ->> '$.subscriptions[0].state', "
                "s ->> '$.subscriptions[0].error_table.waiting', s ->> '$.subscriptions[0].failures[0].code', "
                "s ->> '$.subscriptions[0].failures[1].code' FROM (SELECT '" +
                harness::read_file(status) + "' AS s)") == "1|1|streaming|1|RHDUP|STP0001");
    CHECK_CONTAINS(stop().err, "bad-secret-value");
}

TEST_CASE_FIXTURE(Busy, "a browser shows the state, the charts, and markup as text") {
    REQUIRE(eventually([&] { return contains(ask("/status").body, "],["); }));
    const std::string page = rendered(url());
    CHECK_CONTAINS(page, "<title>shop is streaming · rowhook</title>");
    CHECK_CONTAINS(page, R"(&lt;img src=x onerror="document.title=1"&gt;\&lt;/td&gt;)");
    CHECK_LACKS(page, "<img");
    CHECK(occurrences(page, "<polyline") == 2);
    for (const char* shown :
         {"STP0001", "changes.jsonl:2", ">stamp<", "2 + 1", "Apply modes", ">row<", "`apply` says so"})
        CHECK_CONTAINS(page, shown);
    for (const char* hidden : {"secret", "NaN", "undefined"}) CHECK_LACKS(page, hidden);
    stop();
}

TEST_CASE_FIXTURE(DaemonProject, "status shows each table's mode, which is stored only when it changes") {
    const auto run_in = [&](const std::string& mode, int id) {
        configure(tables("", "t, apply: " + mode));
        more_changes(row(id));
        const harness::Finished run = rowhook("run CONFIG --json");
        CHECK_STATUS(run, 0);
        CHECK_LACKS(run.out, "says so");
    };
    run_in("row", 2);
    CHECK_CONTAINS(rowhook("status CONFIG").out, "t into t: row mode, since `apply` says so");

    query(
        "CREATE TABLE writes (mode); CREATE TRIGGER note AFTER INSERT ON rowhook_modes "
        "BEGIN INSERT INTO writes VALUES (new.mode); END");
    run_in("row", 3);
    run_in("batch", 4);
    CHECK(query("SELECT mode FROM writes") == "batch");
    CHECK_CONTAINS(rowhook("status CONFIG --json").out,
                   R"("modes":[{"source":"t","target":"t","mode":"batch","reason":"`apply` says so"}])");

    configure(tables("", "other"));
    CHECK_LACKS(rowhook("status CONFIG").out, "mode");
}

#ifdef ROWHOOK_WITH_POSTGRES
TEST_CASE("a role that may create no table runs without storing the modes") {
    Link link("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
    const servers::Database& target = link.into(servers::shared_postgres());
    link.configure("{source: t}");
    link.expect(0);
    CHECK_CONTAINS(link.expect(0, {"status"}), "public.t into t: net mode");

    target.query(
        "DROP TABLE rowhook_modes; CREATE ROLE narrow LOGIN PASSWORD 'word'; "
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC; GRANT ALL ON ALL TABLES IN SCHEMA public TO narrow");
    link.targets =
        "target: {type: postgres, url: 'postgresql://narrow:word" + target.url.substr(target.url.find('@')) + "'}";
    link.configure("{source: t}");
    link.source.query("INSERT INTO t VALUES (2)");
    CHECK_CONTAINS(link.expect(0), "rowhook_modes");
    CHECK(link.target("SELECT count(*) FROM t") == "2");
    CHECK_LACKS(link.expect(0, {"status"}), "mode");
}

TEST_CASE("a browser shows the tables that a glob leaves out") {
    Link link("CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE \"<b>kid\" () INHERITS (t)");
    link.configure("{source: t, exclude: [v]}, {source: '*'}");
    const auto daemon = link.start({"daemon", "--listen", "127.0.0.1:0"});
    REQUIRE(eventually([&] { return contains(daemon->err_so_far(), "listening on"); }));
    const std::string log = daemon->err_so_far();
    const std::size_t at = log.find("http://127.0.0.1:");
    const std::string url = log.substr(at, log.find('/', at + 7) - at);
    REQUIRE(eventually([&] {
        const httplib::Result status = httplib::Client(url).Get("/status");
        return status && contains(status->body, "is left out");
    }));
    CHECK_CONTAINS(rendered(url), "public.&lt;b&gt;kid is left out, since it inherits from the protected table");
    stop(*daemon);
}
#endif

TEST_CASE_FIXTURE(DaemonProject, "without --listen there is no socket") {
    launch("");
    REQUIRE(has_rows("1:1"));
    for (const auto& entry : std::filesystem::directory_iterator("/proc/" + std::to_string(daemon->id()) + "/fd")) {
        std::error_code closed_meanwhile;
        CHECK_LACKS(std::filesystem::read_symlink(entry, closed_meanwhile).string(), "socket:");
    }
    stop();
}
