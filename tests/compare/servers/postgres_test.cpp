#include <atomic>
#include <thread>

#include "sources/postgres/link.hpp"

namespace {

const std::string accounts =
    "CREATE TABLE t (id int PRIMARY KEY, n int, email text, tags text[], j jsonb); "
    "INSERT INTO t SELECT id, 0, 'ann@x', '{a}', '{\"a\":1}' FROM generate_series(1, 2000) id";
const std::string masking_entry = "{source: t, exits: [{stock: mask, params: {columns: {email: redact}}}]}";

}  // namespace

TEST_CASE("verify tells the slot's changes from differences, and moves nothing") {
    Link link(accounts);
    link.configure(masking_entry);
    CHECK_CONTAINS(link.expect(8, {"verify"}), "has no slot");
    link.expect(0);
    CHECK_CONTAINS(link.expect(0, {"verify"}), "no difference in 1 table");
    link.await_free_slot();
    const std::string confirmed = link.of_slot("confirmed_flush_lsn");

    link.source.query("UPDATE t SET n = 1 WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (0)");
    link.target("DELETE FROM t WHERE id = 7");
    CHECK_CONTAINS(link.expect(4, {"verify", "--repair", "--json"}),
                   R"("missing":1,"extra":0,"differing":0,"unexplained":0,"in_flight":3)");
    CHECK(link.of_slot("confirmed_flush_lsn") == confirmed);
    CHECK_CONTAINS(link.expect(0), "3 changes read");
    CHECK_CONTAINS(link.expect(0, {"verify", "--json"}), "\"in_flight\":0");

    link.source.query("CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1)");
    link.configure(masking_entry + ", {source: later}");
    CHECK_CONTAINS(link.expect(4, {"verify", "--repair"}), "later: not judged: it has not been loaded yet");
    link.expect(0);
}

TEST_CASE("beside a daemon under load, verify finds only real differences and its repairs never trip the stream") {
    std::vector<servers::Server*> targets = {nullptr, &servers::shared_postgres()};
#ifdef ROWHOOK_WITH_MARIADB
    targets.push_back(&servers::shared_mariadb());
#endif
    for (servers::Server* const server : targets) {
        Link link(accounts);
        if (server != nullptr) link.into(*server);
        link.configure(masking_entry);
        link.expect(0);
        link.target(
            "DELETE FROM t WHERE id = 1999; UPDATE t SET n = 5 WHERE id = 2000; INSERT INTO t (id) VALUES (-1)");
        const auto daemon = link.start({"daemon"});
        std::atomic<bool> is_done = false;
        std::thread writer([&] {
            for (int round = 0; !is_done; ++round) {
                const std::string id = std::to_string(round % 1000 + 1);
                link.source.query("UPDATE t SET n = n + 1 WHERE id % 50 = " + id + " % 50 AND id < 1000; " +
                                  "WITH gone AS (DELETE FROM t WHERE id = " + id +
                                  " RETURNING id) INSERT INTO t (id) " + "SELECT " + id +
                                  " WHERE NOT EXISTS (SELECT FROM gone); INSERT INTO t (id) VALUES (" +
                                  std::to_string(round + 5000) + ")");
            }
        });
        const harness::Finished repaired = link.rowhook({"verify", "--repair"});
        const harness::Finished again = link.rowhook({"verify", "--repair"});
        is_done = true;
        writer.join();
        CHECK_CONTAINS(repaired.out + repaired.err, "3 differences in 1 table, 3 repaired");
        CHECK_CONTAINS(again.out + again.err, "no difference in 1 table");
        const std::string totals = "SELECT count(*), sum(id), sum(n) FROM t";
        CHECK(link.reaches(totals, link.source.query(totals)));
        CHECK_CONTAINS(link.expect(0, {"verify", "--json"}), "\"in_flight\":0");
        CHECK_LACKS(stop(*daemon).err, "RH");
    }
}

TEST_CASE("shadow reads a slot without moving it, also beside a daemon") {
    Link link(accounts);
    link.configure(masking_entry);
    link.folder.write("other.yaml", link.folder.read("link.yaml"));
    link.configure("{source: t}");
    link.expect(0);
    link.await_free_slot();
    const std::string confirmed = link.of_slot("confirmed_flush_lsn");
    link.source.query("UPDATE t SET n = 1 WHERE id <= 3; DELETE FROM t WHERE id = 9");
    CHECK_CONTAINS(link.expect(4, {"shadow", "--with", "other.yaml"}), "4 changes compared, 3 with another result");
    CHECK(link.of_slot("confirmed_flush_lsn") == confirmed);

    const auto daemon = link.start({"daemon"});
    CHECK(link.reaches("SELECT sum(n) FROM t", "3"));
    const auto shadow = link.start({"shadow", "--with", "other.yaml", "--wait", "1"});
    while (shadow->is_running()) link.source.query("UPDATE t SET n = n + 1 WHERE id = 1");
    const harness::Finished finished = shadow->wait();
    CHECK_CONTAINS(finished.out + finished.err, "t: email differs in");
    CHECK_LACKS(finished.out, "not listed\"");
    CHECK(link.reaches("SELECT sum(n) FROM t", link.source.query("SELECT sum(n) FROM t")));
    stop(*daemon);
    CHECK(harness::eventually(
        [&] { return link.source.query("SELECT 1 FROM pg_replication_slots WHERE temporary").empty(); }));
}
