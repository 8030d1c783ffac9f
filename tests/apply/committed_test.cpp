// Exits that learn exactly what has committed: by gathering, and by messages.

#include "harness/sanitizers.hpp"
#include "project.hpp"
#include "proxy.hpp"

namespace {

std::string gatherer(std::string_view point, std::string_view habit = "", std::string_view keys = "") {
    return fmt::format(
        "{{library: {}, name: gatherer, points: [{}_insert], params: {{habit: '{}'}}, protects: false, {}}}",
        harness::exit_library("pipeline_gatherer"), point, habit, keys);
}

void check_published(const ApplyProject& site, const std::string& expected) {
    for (const char* file : {"published.txt", "messages.txt"}) {
        const std::string found = site.exists(file) ? site.read(file) : "";
        CHECK_MESSAGE((found == expected), file, " has: ", found.substr(0, 2000));
    }
}

std::string counted(int first, int last) {
    std::string words;
    for (int id = first; id <= last; ++id) words += std::to_string(id) + " ";
    return words;
}

}  // namespace

TEST_CASE("one duplicate among 400 inserts costs a gathering exit no other id, in any mode and under any policy") {
    const std::string changes = inserts(1, 299) + ins(7) + inserts(300, 399);
    for (const char* mode : {"", "apply: row", "apply: batch", "apply: net"}) {
        for (const char* policy : {"skip", "error_table", "retry\nretry: {attempts: 2, delay: 0, then: skip}"}) {
            for (const char* point : {"before", "after"}) {
                INFO(mode, ", ", policy, ", ", point);
                ApplyProject site;
                site.set(table(gatherer(point), mode), std::string("on_error: ") + policy);
                site.changes(changes);
                CHECK_STATUS(site.run(), 4);
                check_published(site, counted(1, 399));
            }
        }
    }
}

TEST_CASE("what survives is delivered again from standard input too, and to an isolated exit") {
    const std::string changes = inserts(1, 299) + ins(7) + inserts(300, 399);
    on_every_target([&](servers::Server* server) {
        ApplyProject site(server);
        site.set(table(gatherer("after", "", "isolation: process")), "on_error: skip\nsource: {type: file, path: '-'}");
        CHECK_STATUS(site.rowhook("run CONFIG", changes), 4);
        check_published(site, counted(1, 399));
        CHECK(site.sql("SELECT count(*) FROM rowhook_state WHERE name LIKE 'commit%'") == "0");
    });
}

TEST_CASE_FIXTURE(ApplyProject, "at 1% failures a gathering exit's calls stay linear") {
    const int count = harness::is_sanitized ? 10'000 : 100'000;
    std::string lines;
    std::string expected;
    for (int id = 1; id <= count; ++id) {
        lines += ins(id, id % 100 == 0 ? "bad" : "", 1);
        if (id % 100 != 0) expected += std::to_string(id) + " ";
    }
    changes(lines);
    const std::string refuser = "{stock: require, params: {condition: \"note <> 'bad'\"}}";
    set(table(gatherer("before") + "," + refuser), "on_error: skip\nerror_limit: 10000");
    CHECK_STATUS(run(), 4);
    check_published(*this, expected);
    CHECK(std::stoi(read("calls.txt")) <= 4 * count);
}

TEST_CASE_FIXTURE(ApplyProject, "the trace shows what is delivered again, and only to the exit that gathers") {
    set(table(gatherer("before") + ", {stock: require, params: {condition: \"note <> 'bad'\"}}", "apply: row"),
        "on_error: skip");
    changes(ins(1) + ins(2, "bad") + ins(3));
    const std::string trace = rowhook("run CONFIG --trace").err;
    CHECK(occurrences(trace, "require before_insert") == 3);
    CHECK_CONTAINS(trace,
                   "trace: - public.t gatherer on_rollback\n"
                   "trace: changes.jsonl:1 public.t gatherer before_insert -> ok (again)\n"
                   "trace: changes.jsonl:3 public.t gatherer before_insert -> ok (again)\n"
                   "trace: - public.t gatherer on_committed\n"
                   "trace: - public.t gatherer on_committed\n"
                   "trace: - public.t gatherer on_commit\n");
}

TEST_CASE("a second delivery gets the answers of the first, and asks the target only for what was cached") {
    on_every_target([](servers::Server* server) {
        ApplyProject site(server);
        site.set(table(gatherer("before", "counts")), "on_error: skip");
        site.changes(inserts(1, 2) + ins(1) + ins(3));
        CHECK_STATUS(site.run(), 4);
        check_published(site, "1:0 2:1 3:2 ");

        site.sql("CREATE TABLE names (id int, name text)");
        site.sql("INSERT INTO names VALUES (1, 'ann')");
        site.set(table(gatherer("before", "caches")), "on_error: skip\nburst: 2");
        site.more_changes(inserts(4, 6) + ins(1));
        CHECK_STATUS(site.run(), 4);
        check_published(site, "1:0 2:1 3:2 4:ann 5:ann 6:ann ");
    });
}

TEST_CASE_FIXTURE(ApplyProject, "an exit that does otherwise on a second delivery stops the run before the commit") {
    changes(inserts(1, 2) + ins(1) + ins(3));
    for (const auto& each : {std::pair("numbers", "`writes_vary: true`"), std::pair("fickle", "TST0003")}) {
        const char* const habit = each.first;
        set(table(gatherer("before", habit)), "on_error: skip");
        const Finished stopped = run();
        CHECK_STATUS(stopped, 12);
        CHECK_CONTAINS(stopped.err, "exit gatherer at before_insert, changes.jsonl:1");
        CHECK_CONTAINS(stopped.err, each.second);
        CHECK(ids().empty());
        check_published(*this, "");
    }
    set(table(gatherer("before", "numbers", "writes_vary: true")), "on_error: skip");
    CHECK_STATUS(run(), 4);
    check_published(*this, "1 2 3 ");
}

TEST_CASE_FIXTURE(ApplyProject, "an isolated exit that loses its process is given again what it had gathered") {
    set(table(gatherer("after", "", "isolation: process")));
    changes(inserts(1, 2) + ins(3, "crash") + ins(4));
    CHECK_STATUS(run(), 0);
    CHECK(exists("crashed"));
    check_published(*this, "1 2 3 4 ");
}

TEST_CASE_FIXTURE(ApplyProject, "messages that outgrow memory come back whole") {
    set(table(gatherer("before", "bulky")), "on_error: skip\nburst: all");
    changes(inserts(1, 180) + ins(1) + inserts(181, 200));
    CHECK_STATUS(run(), 4);
    std::string expected;
    for (int id = 1; id <= 200; ++id) expected += std::to_string(id) + std::string(100'000, '.') + " ";
    check_published(*this, expected);
}

TEST_CASE("a commit whose request or reply is lost is published once, also in a replay") {
    on_every_server([](servers::Server* server) {
        for (const CuttingProxy::Loses loses : {CuttingProxy::Loses::Reply, CuttingProxy::Loses::Request}) {
            ApplyProject site(server);
            const CuttingProxy proxy(server->port(), 3, loses);
            site.set(table(gatherer("before") + "," + after("judge bad")),
                     "burst: 2\non_error: error_table\n" + proxy.target_of(site));
            site.changes(inserts(1, 2) + ins(3, "bad") + inserts(4, 8));
            CHECK_STATUS(site.run(), 4);
            CHECK(proxy.cuts() >= 2);
            check_published(site, "1 2 4 5 6 7 8 ");

            const CuttingProxy before_replay(server->port(), 2, CuttingProxy::Loses::Reply);
            site.set(table(gatherer("before")), before_replay.target_of(site));
            CHECK_STATUS(site.rowhook("errors replay CONFIG"), 0);
            CHECK(before_replay.cuts() == 1);
            check_published(site, "1 2 4 5 6 7 8 3 ");
        }
    });
}

TEST_CASE("an exit stops the run after its transaction, even from a batch that has gone further") {
    for (const char* point : {"before", "after"}) {
        for (const char* mode : {"apply: row", "apply: batch"}) {
            INFO(point, ", ", mode);
            ApplyProject site;
            site.set(table(gatherer(point), mode));
            site.changes(ins(1) + ins(2, "stop", 7) + ins(3, "", 7) + inserts(4, 5));
            const Finished stopped = site.run();
            CHECK_STATUS(stopped, 0);
            CHECK_CONTAINS(stopped.err, "_insert, changes.jsonl:2: the exit has stopped the subscription");
            CHECK(site.ids() == "1 2 3");
            CHECK_STATUS(site.run(), 0);
            check_published(site, "1 2 3 4 5 ");
        }
    }
}
