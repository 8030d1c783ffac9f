// Failure policies, and the error table with its commands.

#include <csignal>

#include "project.hpp"

TEST_CASE("the nearest policy wins") {
    struct Case {
        std::string subscription, table, exit;
        int status;
        std::string ids, states;
    };
    for (const Case& each :
         std::vector<Case>{{"", "", "", 12, "", ""},
                           {"on_error: skip", "", "", 4, "1 4", ""},
                           {"on_error: skip", "on_error: error_table", "", 4, "1 4", "hh"},
                           {"", "on_error: error_table", "on_error: skip", 4, "1 4", ""},
                           {"on_error: skip", "", "on_error: stop", 12, "", ""},
                           {"", "", "on_error: skip, on_code: {TST0002: error_table}", 4, "1 4", "h"},
                           {"", "", "on_code: {TST0001: skip}", 12, "", ""},
                           {"on_error: retry\nretry: {attempts: 2, delay: 1ms}", "", "", 12, "", ""},
                           {"on_error: retry\nretry: {delay: 1ms}", "retry: {then: error_table}", "", 4, "1 4", "hh"},
                           {"on_error: skip\nerror_limit: 1", "", "", 12, "", ""},
                           {"on_error: error_table\nerror_limit: 1", "", "", 12, "", ""},
                           {"on_error: error_table\nerror_limit: 2", "", "", 4, "1 4", "hh"}}) {
        INFO(each.subscription, " / ", each.table, " / ", each.exit);
        ApplyProject site;
        site.set(table(after("judge bad, judge other", each.exit), each.table), each.subscription);
        site.changes(ins(1) + ins(2, "bad") + ins(3, "other") + ins(4));
        CHECK_STATUS(site.run(), each.status);
        CHECK(site.ids() == each.ids);
        CHECK(site.states() == each.states);
    }
}

TEST_CASE("a change that succeeds at a later try is applied once") {
    for (const std::string word : {"flaky", "retry"}) {
        ApplyProject site;
        site.set(table(after("sql, judge " + word)), "burst: 2\nretry: {attempts: 3, delay: 1ms}\n" +
                                                         std::string(word == "flaky" ? "on_error: retry" : ""));
        site.changes(ins(1) + harness::inserted("t", row(2, 2, word)) + ins(3) +
                     harness::inserted("t", row(4, 3, word)));
        const Finished finished = site.run();
        CHECK_STATUS(finished, 12);
        CHECK_CONTAINS(finished.err, "changes.jsonl:4: " + std::string(word == "flaky" ? "TST0001" : "RHRETRY"));
        CHECK(site.ids() == "1 2");
        CHECK(site.ids("stated") == "1 2");
    }
}

TEST_CASE("later changes wait behind a held key, through restarts and key changes") {
    on_every_target([](servers::Server* server) {
        ApplyProject site(server);
        site.set(table(after("emit, judge bad")), "on_error: error_table");
        site.changes(ins(1) + ins(2, "bad") + upd(2, 3, 1));
        CHECK_STATUS(site.run(), 4);
        site.more_changes(upd(3, 3, 2) + upd(1, 1, 7) + ins(2) + ins(4));
        CHECK_STATUS(site.run(), 4);
        CHECK(site.sql("SELECT id, n FROM t ORDER BY id") == "1|7; 4|0");
        CHECK(site.states() == "hwww");
        CHECK_STATUS(site.rowhook("errors replay CONFIG"), 4);
        CHECK(site.states() == "hwww");
        site.mend();
        CHECK_CONTAINS(site.rowhook("errors replay CONFIG --dry-run").out, "4 changes would be replayed");
        CHECK_STATUS(site.rowhook("errors replay CONFIG --code TST0001"), 0);
        CHECK_STATUS(site.rowhook("errors replay CONFIG"), 0);
        CHECK(site.sql("SELECT id, n FROM t ORDER BY id") == "1|7; 2|0; 3|2; 4|0");
        CHECK(site.ids("emitted") == "1 1 2 2 3 3 4");
        CHECK(site.sql("SELECT count(*), count(payload) FROM rowhook_errors WHERE state = 'replayed'") == "4|0");
    });
}

TEST_CASE_FIXTURE(ApplyProject, "a table with no key is held whole, and so is one whose clear waits") {
    set(table(after("judge bad")) + "," + table(after("judge bad"), "", "u", ""), "on_error: error_table");
    changes(ins(1) + ins(2, "bad") + harness::event("t", 't', "null", "null") + ins(3) + ins(1, "", 0, "u") +
            ins(2, "bad", 0, "u") + ins(3, "", 0, "u"));
    CHECK_STATUS(run(), 4);
    CHECK(ids() + "/" + ids("u") + "/" + states() == "1/1/hwwhw");
    mend();
    CHECK_STATUS(rowhook("errors replay CONFIG --table u"), 0);
    CHECK(ids() + "/" + ids("u") == "1/1 2 3");
    CHECK_STATUS(rowhook("errors replay CONFIG"), 0);
    CHECK(ids() == "3");
}

TEST_CASE_FIXTURE(ApplyProject, "list, show and discard") {
    set(table(after("judge bad")), "on_error: error_table");
    changes(ins(1) + upd(1, 1, 1, "bad") + upd(1, 1, 2, "secret") + upd(1, 1, 3) + ins(2, "bad"));
    CHECK_STATUS(run(), 4);
    const std::string list = rowhook("errors list CONFIG").out;
    CHECK(occurrences(list, "changes.jsonl:") == 4);
    CHECK_LACKS(list, "secret");
    CHECK_CONTAINS(rowhook("errors show CONFIG 2 --json").out, R"("note":"secret")");
    for (const char* wrong :
         {"errors show CONFIG 9", "errors discard CONFIG", "errors hold CONFIG 1", "errors hold CONFIG stopped"})
        CHECK_STATUS(rowhook(wrong), 8);
    CHECK_STATUS(rowhook("errors replay CONFIG 2"), 4);
    CHECK_STATUS(rowhook("errors discard CONFIG 1 --dry-run"), 0);
    CHECK(states() == "hwwh");
    CHECK_STATUS(rowhook("errors discard CONFIG 1"), 0);
    CHECK(states() == "dhwh");
    CHECK_STATUS(rowhook("errors replay CONFIG 2"), 0);
    CHECK(states() == "drrh");
    CHECK(sql("SELECT id, n FROM t") == "1|3");
    CHECK_STATUS(rowhook("errors discard CONFIG --all"), 0);
    CHECK(sql("SELECT count(payload) FROM rowhook_errors") == "0");
}

TEST_CASE_FIXTURE(ApplyProject, "the change that stopped a run can be held, and no other") {
    set(table(after("emit, judge bad")));
    changes(ins(1) + ins(2, "bad") + upd(2, 2, 1) + ins(3, "bad") + ins(4));
    for (const char* position : {"changes.jsonl:2", "changes.jsonl:4"}) {
        CHECK_CONTAINS(run().err, "rowhook errors hold rowhook.yaml stopped");
        CHECK_STATUS(rowhook("errors hold CONFIG stopped --dry-run"), 0);
        CHECK_CONTAINS(run().err, position);
        CHECK_CONTAINS(rowhook("errors show CONFIG stopped").out, position);
        CHECK_CONTAINS(rowhook("errors hold CONFIG stopped --json").out, fmt::format(R"("position":"{}")", position));
    }
    CHECK_STATUS(run(), 4);
    CHECK(ids("emitted") + "/" + states() == "1 4/hwh");
    CHECK_LACKS(rowhook("status CONFIG").out, "TST0001");
    mend();
    CHECK_STATUS(rowhook("errors replay CONFIG"), 0);
    CHECK(ids("emitted") == "1 2 2 3 4");
}

TEST_CASE_FIXTURE(ApplyProject, "a line that cannot be decoded is held with its bytes") {
    set(table(), "on_error: error_table");
    changes(ins(1) + "{\"op\": torn\n" + harness::inserted("t", R"({"id":2,"n":"1.5","note":""})") + upd(2, 2, 1) +
            ins(3));
    CHECK_STATUS(run(), 4);
    CHECK(ids() + "/" + states() == "1 3/hhw");
    CHECK_CONTAINS(rowhook("errors show CONFIG 1").out, "torn");
    CHECK_CONTAINS(rowhook("errors replay CONFIG 1").err, "--force");
    CHECK_CONTAINS(rowhook("errors replay CONFIG 1 --force").err, "RHPARSE");

    std::string config = read("rowhook.yaml");
    write("rowhook.yaml", config.replace(config.find("n, type: bigint"), 15, "n, type: double"));
    CHECK_STATUS(rowhook("errors replay CONFIG 2"), 0);
    CHECK(ids() + "/" + states() == "1 2 3/hrr");
}

TEST_CASE("a source transaction is skipped or held whole, also one that fills many batches") {
    for (const std::string policy : {"skip", "error_table"}) {
        ApplyProject site;
        site.set(table(after("emit, count, judge bad")), "error_unit: transaction\non_error: " + policy);
        std::string lines = ins(1, "", 1);
        for (int id = 100; id < 1300; ++id) lines += ins(id, id == 1200 ? "bad" : std::string(1500, 'x'), 2);
        site.changes(lines + ins(2, "", 3) + ins(3, "", 4) + upd(100, 100, 1, "", 4));
        const Finished finished = site.rowhook("run CONFIG --json");
        CHECK(finished.status == 4);
        CHECK(site.ids() + "/" + site.ids("emitted") == "1 2/1 2");
        CHECK(figure(finished.out, "seen") == 2);
        if (policy == "skip") continue;
        CHECK(site.states() == std::string(1200, 'h') + "ww");
        CHECK(site.rowhook("errors replay CONFIG 1").status == 4);
        CHECK(site.ids() == "1 2");
        site.mend();
        CHECK_STATUS(site.rowhook("errors replay CONFIG 1"), 0);
        CHECK(site.sql("SELECT count(*), sum(n) FROM t; SELECT count(*) FROM emitted") == "1203|1; 1204");
    }
}

TEST_CASE_FIXTURE(ApplyProject, "error_key keeps held rows unreadable") {
    const std::string masked = table("{stock: mask, params: {columns: {note: redact}}}," + after("judge secret"));
    changes(ins(1, "secret"));
    set(masked, "on_error: error_table");
    CHECK_CONTAINS(run().err, "error_key");
    set(masked, "on_error: error_table\nerror_key: ${KEY}");
    environment = {"KEY=right"};
    CHECK_STATUS(run(), 4);
    CHECK_LACKS(read("target.db"), "secret");
    CHECK_CONTAINS(rowhook("errors show CONFIG 1").out, "secret");
    mend();
    environment = {"KEY=wrong"};
    more_changes(upd(1, 1, 5));
    CHECK_STATUS(run(), 4);
    CHECK_CONTAINS(rowhook("errors replay CONFIG").err, "`error_key` does not open it");
    CHECK(states() == "hw");
    environment = {"KEY=right"};
    CHECK_CONTAINS(rowhook("errors replay CONFIG").err, "`error_key` does not open it");
    CHECK(states() == "rw");
    environment = {"KEY=wrong"};
    CHECK_STATUS(rowhook("errors replay CONFIG"), 0);
    CHECK(sql("SELECT id, n FROM t") == "1|5");
}

TEST_CASE("a replay gets its turn beside a busy daemon") {
    on_every_target([](servers::Server* server) {
        ApplyProject site(server);
        site.set(table(after("emit, judge bad")),
                 "on_error: error_table\nburst: {fetch_unit: 100, rate: 1000}\npatience: 1s\ntarget: " +
                     site.target("target", "lock_timeout: 2s"));
        std::string lines = ins(0, "bad");
        for (int id = 1; id <= 20'000; ++id) lines += id % 50 == 0 ? upd(0, 0, id) : ins(id);
        site.changes(lines);
        const auto daemon = site.start("daemon CONFIG");
        REQUIRE(harness::eventually([&] { return !site.ids().empty(); }));
        CHECK_STATUS(site.rowhook("errors replay CONFIG"), 4);
        site.mend();
        CHECK_STATUS(site.rowhook("errors replay CONFIG"), 0);
        const std::string replayed = site.sql("SELECT n FROM t WHERE id = 0");
        CHECK(harness::eventually([&] { return site.sql("SELECT n FROM t WHERE id = 0") != replayed; }));
        daemon->signal(SIGTERM);
        CHECK_STATUS(daemon->wait(), 0);
        CHECK(site.states().find_first_not_of('r') == std::string::npos);
        CHECK(site.sql("SELECT count(*) FROM emitted") == site.sql("SELECT sequence FROM rowhook_bookmarks"));
    });
}
