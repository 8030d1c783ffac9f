// `daemon`, which shares the partitions with the other members of its group.

#include <csignal>
#include <thread>

#include "project.hpp"
#include "servers/servers.hpp"

using namespace kafka_test;
using harness::eventually;
using harness::Process;

namespace {

/// Each change adds one to `times` of its id, so one that lands twice shows.
const std::string tally =
    "{source: orders, mapping: summarize, key: [id], count: times, schema: {key: [id], " + columns + "}}";
const std::string tally_query = "SELECT count(*), max(times) FROM orders";

std::string each_once(int changes) {
    return std::to_string(changes) + "|1";
}

/// How many partitions the runtime was last assigned.
std::size_t share_of(const Process& runtime) {
    const std::string log = runtime.err_so_far();
    const std::size_t at = log.rfind(" assigns ");
    return at == std::string::npos ? 0 : times_in(log.substr(at, log.find('\n', at) - at), "orders/");
}

std::string stop(Process& runtime) {
    runtime.signal(SIGTERM);
    const harness::Finished finished = runtime.wait();
    CHECK_MESSAGE(finished.status == 0, finished.err);
    return finished.err;
}

}  // namespace

TEST_CASE("a daemon is fenced by a later claim, lets a run pass and outlasts its brokers") {
    KafkaProject site;
    site.tables = tally;
    site.source = ", start: latest";
    site.insert(-2, 0);
    const auto daemon = site.launch("daemon");
    REQUIRE(eventually([&] { return share_of(*daemon) == 1; }));
    const auto has_taken = [&](int changes) {
        return eventually([&] { return site.query(tally_query) == each_once(changes); });
    };
    site.insert(1, 3);
    CHECK(has_taken(3));
    CHECK(eventually([&] { return site.cluster.group_offset("rowhook_shop", "orders", 0) == 6; }));
    CHECK(site.query("SELECT epoch FROM rowhook_bookmarks") == "1");

    site.cluster.set_up(false);
    site.cluster.set_up(true);
    site.insert(4, 4);
    CHECK(has_taken(4));

    site.query("UPDATE rowhook_bookmarks SET epoch = 7");
    site.insert(5, 6);
    CHECK(has_taken(6));
    CHECK(site.query("SELECT epoch FROM rowhook_bookmarks") == "8");

    daemon->signal(SIGSTOP);
    site.insert(7, 9);
    site.call("run");
    CHECK(site.query(tally_query) == each_once(9));
    daemon->signal(SIGCONT);

    site.cluster.set_up(false);
    CHECK(eventually([&] { return harness::contains(daemon->err_so_far(), "cannot reach the brokers"); }));
    site.cluster.set_up(true);
    site.insert(10, 12);
    CHECK(has_taken(12));
    site.cluster.set_up(false);
    stop(*daemon);
}

TEST_CASE("a daemon stops at a bookmark beyond the end of its partition") {
    KafkaProject site;
    site.insert(1, 1);
    site.call("run");
    site.query("UPDATE rowhook_bookmarks SET source_offset = 2");
    const std::string err = site.call("daemon", 12).err;
    CHECK_CONTAINS(err, "beyond the partition's end");
}

#ifdef ROWHOOK_WITH_POSTGRES
TEST_CASE("two runtimes add to the same sums") {
    const servers::Database database = servers::shared_postgres().create_database();
    KafkaProject site(2);
    site.target = "target: {type: postgres, url: '" + database.url + "'}";
    site.tables = "{source: orders, mapping: summarize, key: [n], count: times, schema: {key: [id], " + columns + "}}";
    site.more = "burst: {fetch_unit: 20, rate: 400}";
    site.call("run");
    const auto first = site.launch("daemon");
    const auto second = site.launch("daemon");
    REQUIRE(eventually([&] { return share_of(*first) == 1 && share_of(*second) == 1; }));
    for (int id = 0; id < 200; ++id) site.cluster.send("orders", id % 2, change("c", id, id / 2));
    site.cluster.flush();
    CHECK(eventually([&] { return database.query("SELECT count(*), min(times) FROM orders") == "100|2"; }));
    stop(*first);
    stop(*second);
}

TEST_CASE("a runtime with a full queue stays in the group, and hands over without starting again") {
    // On SQLite the write lock would make a claim wait for the open burst, and hide a handover that came too early.
    const servers::Database database = servers::shared_postgres().create_database();
    KafkaProject site(2);
    site.target = "target: {type: postgres, url: '" + database.url + "'}";
    site.tables = tally;
    site.options += ", max.poll.interval.ms: 3000";
    // The last burst stays open for longer than the mock takes to assign the partitions anew.
    site.more = "burst: {fetch_unit: 30, rate: 40, latency: 3s}\nlimits: {read_ahead: 1}";
    const auto first = site.launch("daemon");
    REQUIRE(eventually([&] { return share_of(*first) == 2; }));
    site.insert(1, 160, 2);
    REQUIRE(eventually([&] { return std::stoi(database.query("SELECT count(*) FROM orders")) >= 150; }));
    CHECK(times_in(first->err_so_far(), " assigns ") == 1);

    const auto second = site.launch("daemon");
    REQUIRE(eventually([&] { return share_of(*first) == 1 && share_of(*second) == 1; }));
    site.insert(161, 220, 2);
    CHECK(eventually([&] { return database.query(tally_query) == each_once(220); }));
    CHECK(times_in(stop(*first), "joining the group") == 1);
    CHECK(times_in(stop(*second), "joining the group") == 1);
}

TEST_CASE("every change lands once while one runtime is killed and another is paused until the group drops it") {
    constexpr int partitions = 4;
    const servers::Database database = servers::shared_postgres().create_database();
    KafkaProject site(partitions);
    site.tables = tally;
    site.target = "target: {type: postgres, url: '" + database.url + "'}";
    site.more = "burst: {fetch_unit: 20}";
    int sent = 0;
    const auto under_load = [&](const std::function<bool()>& condition) {
        return eventually([&] {
            site.insert(sent + 1, sent + 5, partitions);
            sent += 5;
            return condition();
        });
    };

    auto killed = site.launch("daemon");
    const auto paused = site.launch("daemon");
    REQUIRE(under_load([&] { return share_of(*killed) == 2 && share_of(*paused) == 2; }));
    const auto has_caught_up = [&] { return database.query(tally_query) == each_once(sent); };
    REQUIRE(eventually(has_caught_up));
    REQUIRE(under_load([&, until = sent + 100] { return sent >= until; }));
    killed->signal(SIGKILL);
    killed->wait();

    // It is paused with no transaction open, whose locks would hold up the next owner until it went on.
    const std::string open =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND "
        "xact_start IS NOT NULL AND backend_type = 'client backend' AND pid <> pg_backend_pid()";
    REQUIRE(eventually([&] {
        paused->signal(SIGSTOP);
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        if (database.query(open) == "0") return true;
        paused->signal(SIGCONT);
        return false;
    }));
    const auto heir = site.launch("daemon");
    REQUIRE(under_load([&] { return share_of(*heir) == partitions; }));
    REQUIRE(eventually(has_caught_up));

    const std::size_t assignments = times_in(paused->err_so_far(), " assigns ");
    paused->signal(SIGCONT);
    REQUIRE(under_load([&] { return times_in(paused->err_so_far(), " assigns ") > assignments; }));
    CHECK_MESSAGE(eventually(has_caught_up), database.query(tally_query), " of ", sent);
    stop(*paused);
    stop(*heir);
    CHECK(has_caught_up());
    CHECK(database.query("SELECT sum(sequence)::bigint FROM rowhook_bookmarks") == std::to_string(sent));
}
#endif
