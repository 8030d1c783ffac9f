// Exits that are called around source transactions, before a commit, and for what is set aside.

#include <csignal>

#include "project.hpp"

namespace {

std::string auditor(std::string_view keys = "") {
    return fmt::format("{{library: {}, name: auditor, protects: false, {}}}", harness::exit_library("pipeline_auditor"),
                       keys);
}

std::string entry(int id, int n, int transaction, std::string_view note = "") {
    return harness::inserted("t", row(id, n, note), transaction);
}

std::string noted(ApplyProject& site) {
    return site.sql("SELECT line FROM noted ORDER BY number");
}

std::string marked(int transaction, const std::string& lines) {
    return fmt::format("{{\"status\":\"BEGIN\",\"id\":\"{0}\"}}\n{1}{{\"status\":\"END\",\"id\":\"{0}\"}}\n",
                       transaction, lines);
}

}  // namespace

TEST_CASE("a transaction that fails at its begin, a change or its end is held whole, and the exit hears of it") {
    on_every_target([](servers::Server* server) {
        for (const char* isolation : {"", "isolation: process"}) {
            ApplyProject site(server);
            site.set(table(auditor(isolation)), "on_error: error_table");
            site.changes(entry(1, 1, 1) + entry(2, 2, 1) + entry(3, 6, 2) + entry(4, 7, 2) + entry(5, 0, 666) +
                         entry(6, 1, 3) + entry(1, 1, 3) + entry(3, 4, 4) + entry(7, 5, 5));
            const Finished finished = site.run();
            CHECK_STATUS(finished, 4);
            CHECK(site.ids() + "/" + site.states() == "1 2 7/hhhhhw");
            CHECK(noted(site) ==
                  "CM 1=3; held 3 TST0005; held 4 TST0005; held 5 TST0004; held 6 RHDUP; held 1 RHDUP; "
                  "waiting 3 RHWAIT; CM 5=5; commit 3");
            CHECK_CONTAINS(finished.err, "exit auditor at on_transaction_end, changes.jsonl:3: TST0005");
            CHECK(occurrences(finished.err, "committed ") == 2);
        }
    });
}

TEST_CASE_FIXTURE(ApplyProject, "a refused transaction stops the run by default, and can then be held") {
    set(table(auditor()));
    changes(entry(1, 1, 1) + entry(2, 6, 2) + entry(3, 7, 2) + entry(4, 1, 3));
    CHECK_STATUS(run(), 12);
    CHECK(ids() + noted(*this) == "");
    CHECK_STATUS(rowhook("errors hold CONFIG stopped"), 0);
    CHECK_STATUS(run(), 4);
    CHECK(ids() + "/" + states() == "1 4/hh");
}

TEST_CASE_FIXTURE(ApplyProject, "what an exit has added up is put right after a retry within the transaction") {
    set(table(auditor("writes_vary: true") + "," + after("judge retry")), "retry: {delay: 0}");
    changes(entry(1, 10, 1) + entry(2, 2, 1, "retry") + entry(3, 30, 1));
    CHECK_STATUS(run(), 0);
    CHECK(noted(*this) == "CM 1=42; commit 3");
}

TEST_CASE_FIXTURE(ApplyProject, "a failure just before the commit rolls back every target, whatever on_error says") {
    set(table("", "into: a") + "," + table(auditor(), "into: b"),
        fmt::format("on_error: skip\ntargets: {{a: {}, b: {}}}", target("a"), target("b", "on_failure: commit")));
    changes(entry(1, 66, 1));
    const Finished stopped = run();
    CHECK_STATUS(stopped, 12);
    CHECK_CONTAINS(stopped.err, "exit auditor at before_commit: TST0006");
    CHECK(ids("t", "a") + ids("t", "b") == "");
}

TEST_CASE_FIXTURE(ApplyProject, "a change that was held alone is replayed as a partial transaction") {
    set(table(after("judge bad")), "on_error: error_table");
    changes(entry(1, 1, 1) + entry(2, 2, 1, "bad"));
    CHECK_STATUS(run(), 4);
    set(table(auditor()));
    CHECK_STATUS(rowhook("errors replay CONFIG"), 0);
    CHECK(noted(*this) == "CM part 1=2; commit 2");
}

TEST_CASE_FIXTURE(ApplyProject, "each call of a nested map is a transaction, and is undone with its caller") {
    set(table(after("run inner, judge bad")), "on_error: skip",
        fmt::format("inner: {{target: {}, tables: [{}]}}", target("inner", "scope: map"), table(auditor())));
    changes(entry(1, 1, 1) + entry(2, 2, 2, "bad") + entry(3, 13, 3) + entry(4, 4, 4));
    const Finished finished = run();
    CHECK_STATUS(finished, 4);
    CHECK(sql("SELECT line FROM noted ORDER BY number", "inner") == "CM 1=1; CM 4=4; commit 2");
    CHECK_CONTAINS(finished.err, "committed 1=1\ncommitted 4=4\n");
    CHECK(occurrences(finished.err, "committed ") == 2);
}

TEST_CASE_FIXTURE(ApplyProject, "a daemon's subscription that an exit has stopped goes on at a reload") {
    set(table(auditor()));
    changes(marked(1, entry(1, 99, 1)) + marked(2, entry(2, 1, 2)));
    const auto daemon = start("daemon CONFIG");
    REQUIRE(harness::eventually([&] { return harness::contains(daemon->err_so_far(), "stopped until a reload"); }));
    CHECK(ids() == "1");
    daemon->signal(SIGHUP);
    CHECK(comes_to("SELECT max(id) FROM t", "2"));
    daemon->signal(SIGTERM);
    CHECK_STATUS(daemon->wait(), 0);
}

TEST_CASE_FIXTURE(ApplyProject, "a followed file that does not mark its transactions is refused to such an exit") {
    set(table(auditor()));
    changes(entry(1, 1, 1));
    const auto daemon = start("daemon CONFIG");
    REQUIRE(
        harness::eventually([&] { return harness::contains(daemon->err_so_far(), "does not mark where they end"); }));
    daemon->signal(SIGTERM);
    daemon->wait();
    CHECK(ids().empty());
}

TEST_CASE("the journal header has the source's own position, in each format") {
    const auto debezium = [](std::string_view source) {
        return fmt::format(R"({{"op":"c","after":{{"id":1}},"source":{{"table":"t",{}}}}})", source);
    };
    const std::vector<std::pair<std::string, std::string>> records = {
        {debezium(R"("lsn":24023128)"), "24023128"},
        {debezium(R"("gtid":"3e11:23","file":"bin.000003","pos":154)"), "3e11:23"},
        {debezium(R"("gtid":null,"file":"bin.000003","pos":154)"), "bin.000003:154"},
        {debezium(R"("scn":"2122185")"), "2122185"},
        {debezium(R"("change_lsn":"00000027:00000758:0003")"), "00000027:00000758:0003"},
        {debezium(R"("db":"shop")"), "NULL"},
        {R"({"action":"I","lsn":"0/16B3748","table":"t","columns":[{"name":"id","type":"bigint","value":1}]})",
         "0/16B3748"},
        {R"({"database":"shop","table":"t","type":"insert","position":"bin.000001:80","data":{"id":1}})",
         "bin.000001:80"},
        {R"({"table":"SHOP.t","op_type":"I","pos":"00000000000000001444","after":{"id":1}})", "00000000000000001444"}};
    for (const auto& [record, position] : records) {
        ApplyProject site;
        site.set(table("", "columns: {at: {journal: source_position}}, on_absent: default"));
        site.changes(record + "\n");
        CHECK_STATUS(site.run(), 0);
        CHECK(site.sql("SELECT at FROM t") == position);
    }
}
