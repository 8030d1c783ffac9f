#include "project.hpp"

namespace {

struct Event {
    int level;
    int code, wide_code;
    std::string fields;
};

}  // namespace

TEST_CASE("each notify method at each level gets just its events, in order, with the summary's counts") {
    const std::vector<Event> events = {{3, 3, 3, "1"},
                                       {3, 13, 13, "TST0001,3,1,2"},
                                       {3, 2, 14, "4"},
                                       {3, 11, 15, "4"},
                                       {4, 12, 17, "1,4,2,1,1,0"},
                                       {3, 13, 13, "RHMISS,5,1,0"},
                                       {3, 13, 13, "TST0002,6,1,2"},
                                       {3, 2, 14, "7"},
                                       {3, 11, 15, "7"},
                                       {4, 12, 17, "1,7,2,2,3,1"},
                                       {3, 4, 18, "1,7,2,2,3,1"},
                                       {4, 12, 17, "1,7,2,2,3,1"},
                                       {2, 10, 19, "I,t,1"},
                                       {2, 10, 19, "U,t,1"},
                                       {3, 5, 16, "2"},
                                       {1, 9, 9, "4"}};
    const char* const levels[] = {"off", "low", "medium", "high", "ultra"};
    for (const std::string method : {"exit", "exit64", "exit_eon"}) {
        for (int level = 0; level <= 4; ++level) {
            INFO(method, " ", level);
            ApplyProject site;
            site.set(table(before("end") + "," + after("judge bad, judge other")),
                     "burst: 4\non_error: error_table\nnotify: " +
                         witness("string: hi, method: " + method + ", level: " + levels[level]));
            site.changes(ins(1) + ins(2, "skip") + ins(3, "bad") + ins(4, "", 0, "unlisted") + upd(5, 5, 1) +
                         ins(6, "other") + upd(1, 1, 1));
            site.write("witness.txt", "");
            const Finished finished = site.rowhook("run CONFIG --json");
            CHECK_STATUS(finished, 4);

            std::string expected = level == 0 ? "" : method == "exit_eon" ? "20:hi " : "0:hi ";
            for (const Event& event : events) {
                if (event.level <= level)
                    expected += fmt::format("{}:{} ", method == "exit" ? event.code : event.wide_code, event.fields);
            }
            CHECK(site.read("witness.txt") == expected);
            CHECK(figure(finished.out, "read") == 7);
            // The exit's feedback keeps the last of them out of the error table.
            CHECK_CONTAINS(finished.out, level >= 3 ? R"("applied":2,"skipped":1,"handled":0,"failed":1,"held":2)"
                                                    : R"("applied":2,"skipped":1,"handled":0,"failed":0,"held":3)");
            CHECK(site.states() == (level >= 3 ? "hh" : "hhh"));
        }
    }
}

TEST_CASE_FIXTURE(ApplyProject, "each file of a spool is an import") {
    set(table(), "source: {type: spool, path: inbox}\nnotify: " + witness("level: high"));
    write("inbox/a", inserts(1, 2));
    write("inbox/b", ins(3));
    CHECK_STATUS(run(), 0);
    CHECK(read("witness.txt") == "0: 3:1 2:2 11:2 4:1,2,0,0,2,0 3:2 2:1 11:1 4:2,1,0,0,1,0 10:I,t,3 9:0 ");
}

TEST_CASE_FIXTURE(ApplyProject, "a notify exit's result stops the run only under on_error: stop") {
    write("veto", "");
    changes(ins(1));
    set(table(), "notify: " + witness("level: high, on_error: stop"));
    CHECK_STATUS(run(), 12);
    CHECK(read("witness.txt") == "0: 3:1 2:1 8 9:12 ");
    CHECK(ids().empty());
    set(table(), "notify: " + witness("level: high"));
    CHECK_STATUS(run(), 0);
    CHECK(ids() == "1");
}

TEST_CASE_FIXTURE(ApplyProject, "a notify exit hears of a run that is refused at its start") {
    const std::string notify = "notify: " + witness("level: high");
    changes(ins(1));
    SUBCASE("the input is missing") {
        set(table(), "source: {type: file, path: none/none.jsonl}\n" + notify);
    }
    SUBCASE("the login is refused") {
        std::string url = servers::shared_postgres().create_database().url;
        url.insert(url.find('@'), "-not");
        set(table(), "target: {type: postgres, url: '" + url + "'}\n" + notify);
    }
    SUBCASE("another exit does not load") {
        set(table("{library: none.so}"), notify);
    }
    SUBCASE("another subscription is refused") {
        const auto subscription = [&](const std::string& name, const std::string& input, const std::string& keys) {
            return fmt::format("- {{name: {}, source: {{type: file, path: {}}}, target: {}, tables: [{}], {}}}\n", name,
                               input, target(name), table(), keys);
        };
        write("rowhook.yaml", "subscriptions:\n" + subscription("a", "changes.jsonl", notify) +
                                  subscription("b", "none/none.jsonl", ""));
    }
    for (const char* command : {"run CONFIG", "daemon CONFIG"}) {
        INFO(command);
        write("witness.txt", "");
        CHECK_STATUS(rowhook(command), 8);
        CHECK(read("witness.txt") == "0: 8 9:8 ");
    }
}

TEST_CASE_FIXTURE(ApplyProject, "a notify exit's events and counts agree with the error table, where changes wait") {
    set(table(after("judge bad")), "on_error: error_table\nnotify: " + witness("level: high"));
    // The exit asks to drop a change whose note is `other`, which does not count for one that only waits.
    changes(ins(1, "bad") + upd(1, 1, 1) + upd(1, 1, 2, "other") + upd(1, 1, 3) + ins(2));
    CHECK_STATUS(run(), 4);
    CHECK(states() == "hwww");
    CHECK(read("witness.txt") ==
          "0: 3:1 13:TST0001,1,1,1 13:RHWAIT,2,1,0 13:RHWAIT,3,1,0 13:RHWAIT,4,1,0 2:5 11:5 4:1,5,0,4,1,0 10:I,t,1 5:4 "
          "9:4 ");
}
