// What each target keeps after a failure, in subscriptions and in nested maps.

#include "project.hpp"

namespace {

struct Setting {
    std::string scope;
    std::string on_failure;

    [[nodiscard]] std::string keys() const { return "scope: " + scope + ", on_failure: " + on_failure; }
};

const std::string all = "1 2 3 4 5 6";

/// The last two are one transaction, and the last is bad.
std::string six_changes() {
    std::string lines;
    const int transactions[] = {1, 2, 3, 4, 5, 5};
    for (int id = 1; id <= 6; ++id) lines += ins(id, id == 6 ? "bad" : "", transactions[id - 1]);
    return lines;
}

std::string nested(ApplyProject& site, const std::string& name, const std::string& target_keys,
                   const std::string& exits, const std::string& keys = "") {
    return fmt::format("{}: {{target: {}, tables: [{}], {}}}", name, site.target(name, target_keys),
                       table(exits, "", "t", ""), keys);
}

}  // namespace

// The bursts are 1 to 3 and 4 to 6. Change 6 fails, and 5 is in its transaction.
TEST_CASE("each scope with each on_failure keeps what it should, and then takes every change once") {
    struct Case {
        Setting setting;
        /// What the cards hold where the first fails, and the first where the last fails.
        std::string first_failing, before_failing;
        /// What a nested target holds where its own map fails, and where its caller fails after the call.
        std::string nested_failing, below_failing;
    };
    on_every_target([](servers::Server* server) {
        // Making a database is slow on a server, so these are emptied between the failures.
        ApplyProject site(server);
        for (const Case& each : std::vector<Case>{{{"map", "rollback"}, "", "", "1 2 3", "1 2 3"},
                                                  {{"map", "commit"}, "1 2 3 4", "1 2 3 4", "1 2 3 4 5", all},
                                                  {{"burst", "rollback"}, "1 2 3", "1 2 3", "1 2 3 4 5", all},
                                                  {{"burst", "commit"}, "1 2 3 4", "1 2 3 4", "1 2 3 4 5", all},
                                                  {{"card", "rollback"}, "1 2 3", all, "1 2 3 4 5", all},
                                                  {{"card", "commit"}, "1 2 3 4", all, "1 2 3 4 5", all}}) {
            const std::string keys = each.setting.keys();
            site.changes(six_changes());
            const auto check = [&](const char* where, const std::string& in_a, const std::string& in_b) {
                INFO(keys, ", failing ", std::string(where));
                CHECK_STATUS(site.run(), 12);
                CHECK(site.ids("t", "a") == in_a);
                CHECK(site.ids("t", "b") == in_b);
                site.mend();
                CHECK_STATUS(site.run(), 0);
                for (const char* name : {"a", "b"}) {
                    CHECK(site.ids("t", name) == all);
                    site.sql("DELETE FROM t; DELETE FROM rowhook_bookmarks", name);
                }
                std::remove(site.path("mended").c_str());
            };
            const std::string judge = after("judge bad");
            const std::string cards =
                "burst: 3\ntargets: {a: " + site.target("a", keys) + ", b: " + site.target("b", keys) + "}";
            site.set(table(judge, "into: a", "t", "") + "," + table("", "into: b", "t", ""), cards);
            check("in the first card", each.first_failing, each.first_failing);
            site.set(table("", "into: a", "t", "") + "," + table(judge, "into: b", "t", ""), cards);
            check("in the last card", each.before_failing, each.first_failing);

            const std::string caller = "burst: 3\ntarget: " + site.target("a");
            site.set(table(after("run b"), "", "t", ""), caller, nested(site, "b", keys, judge));
            check("in a nested map", "1 2 3", each.nested_failing);
            CHECK_STATUS(site.rowhook("reset CONFIG --yes"), 0);
            site.set(table(after("run b, judge bad"), "", "t", ""), caller, nested(site, "b", keys, ""));
            check("above a nested map", "1 2 3", each.below_failing);
            site.sql("DELETE FROM rowhook_calls", "b");
        }
    });
}

TEST_CASE_FIXTURE(ApplyProject, "a put that fails keeps the burst from every target but one with scope card") {
    set(table("", "into: a") + "," + table("", "into: b") + "," + table(after("put out/put.txt"), "into: c"),
        "targets: {a: " + target("a", "scope: card") + ", b: " + target("b") + ", c: " + target("c") + "}");
    changes(inserts(1, 2));
    CHECK_CONTAINS(run().err, "out/put.txt");
    CHECK(ids("t", "a") + "/" + ids("t", "b") + "/" + ids("t", "c") == "1 2//");
    write("out/put.txt", "");
    CHECK_STATUS(run(), 0);
    CHECK(ids("t", "a") + "/" + ids("t", "b") + "/" + read("out/put.txt") == "1 2/1 2/1 2 ");
}

TEST_CASE_FIXTURE(ApplyProject,
                  "a target with scope card that goes on alone keeps no part of a transaction that is cut short") {
    set(table("", "into: b", "t", "") + "," + table(after("judge bad"), "into: c"),
        "targets: {a: " + target("a") + ", b: " + target("b", "scope: card") + ", c: " + target("c") + "}");
    const std::string whole = ins(1, "bad", 7) + ins(2, "", 7) + ins(3, "", 7);
    changes(whole.substr(0, whole.size() - 20));
    CHECK_STATUS(run(), 12);
    CHECK(ids("t", "b").empty());
    changes(whole);
    mend();
    CHECK_STATUS(run(), 0);
    CHECK(ids("t", "b") == "1 2 3");
}

TEST_CASE_FIXTURE(ApplyProject, "a skipped change takes back its call of a map with scope map, but not its put") {
    set(table(after("run inner, run inner, put own.txt, judge bad")), "on_error: skip",
        nested(*this, "inner", "scope: map", after("put put.txt")));
    changes(ins(1) + ins(2, "bad") + ins(3));
    const Finished finished = run();
    CHECK_STATUS(finished, 4);
    CHECK(ids("t", "inner") == "1 1 3 3");
    CHECK(read("put.txt") + "/" + read("own.txt") == "1 1 2 2 3 3 /1 3 ");
    CHECK_CONTAINS(finished.out, "map inner: 6 changes read, 4 applied");
}

TEST_CASE_FIXTURE(ApplyProject, "an exit can go on after its nested map has failed") {
    set(table(after("try inner")), "", nested(*this, "inner", "", after("emit, judge bad")));
    changes(ins(1) + ins(2, "bad") + ins(3));
    CHECK_STATUS(run(), 0);
    CHECK(ids() + "/" + ids("emitted", "inner") == "1 2 3/1 3");
}

TEST_CASE_FIXTURE(ApplyProject, "maps nest to the limit") {
    set(table(after("run inner")), "on_error: error_table", nested(*this, "inner", "", after("descend inner")));
    changes(harness::inserted("t", row(1, 16)) + harness::inserted("t", row(2, 17)) +
            harness::inserted("t", row(3, 2)));
    const Finished finished = run();
    CHECK_STATUS(finished, 4);
    CHECK_CONTAINS(finished.err, "limits.run_depth");
    CHECK(sql("SELECT id, count(*) FROM t GROUP BY id", "inner") == "1|16; 3|2");
    CHECK(ids() == "1 3");
}

TEST_CASE_FIXTURE(ApplyProject, "a map below one that has taken the call is run again where it was rolled back") {
    set(table(after("run middle, judge bad")), "",
        nested(*this, "middle", "", after("run inner")) + "," + nested(*this, "inner", "scope: map", ""));
    changes(ins(1) + ins(2, "bad"));
    const Finished stopped = run();
    CHECK_CONTAINS(stopped.out, "map inner: 0 changes read, 0 applied");
    CHECK(ids("t", "middle") + "/" + ids("t", "inner") == "1 2/");
    mend();
    CHECK_STATUS(run(), 0);
    CHECK(ids("t", "middle") + "/" + ids("t", "inner") == "1 2/1 2");
}

TEST_CASE_FIXTURE(ApplyProject, "the rows of a refresh whose reading breaks off have change ids of that refresh") {
    set(table(after("run inner"), "refresh: {csv: rows.csv}"), "", nested(*this, "inner", "", ""));
    changes("");
    write("rows.csv", "id,n,note\n1,1,a\n2,2,\"never closed\n");
    CHECK_STATUS(rowhook("refresh CONFIG"), 12);
    CHECK_STATUS(rowhook("refresh CONFIG"), 12);
    // The second refresh's call is no repeat of the first's.
    CHECK(ids() + "/" + ids("t", "inner") == "/1 1");
}

TEST_CASE("a replay repeats no call, wherever the change was held") {
    for (const bool in_middle : {false, true}) {
        ApplyProject site;
        site.set(table(after(in_middle ? "run middle" : "run middle, judge bad")), "on_error: error_table",
                 nested(site, "middle", "", after(in_middle ? "run inner, judge bad" : "run inner"),
                        "on_error: error_table") +
                     "," + nested(site, "inner", "", ""));
        site.changes(ins(1) + ins(2, "bad"));
        CHECK_STATUS(site.run(), 4);
        site.mend();
        CHECK_STATUS(site.rowhook("errors replay CONFIG"), 0);
        CHECK(site.ids() + "/" + site.ids("t", "middle") + "/" + site.ids("t", "inner") == "1 2/1 2/1 2");
    }
}

TEST_CASE("a nested map's source is acknowledged after its outermost caller has committed") {
    for (const std::string scope : {"map", "burst"}) {
        CAPTURE(scope);
        ApplyProject site;
        site.set(
            table(after("load inner, judge bad")), "",
            nested(site, "inner", "scope: " + scope, "", "source: {type: spool, path: inbox, on_success: delete}"));
        site.write("inbox/a", inserts(1, 2));
        site.write("inbox/b", ins(3));
        site.changes(ins(1) + ins(2, "bad"));
        CHECK_STATUS(site.run(), 12);
        CHECK(site.ids("t", "inner") == (scope == "map" ? "" : "1 2 3"));
        CHECK((site.exists("inbox/a") && site.exists("inbox/b")));
        site.mend();
        CHECK_STATUS(site.run(), 0);
        CHECK(site.ids("t", "inner") == "1 2 3");
        CHECK_FALSE((site.exists("inbox/a") || site.exists("inbox/b")));
    }
}

TEST_CASE_FIXTURE(ApplyProject, "entries that differ only in their target make calls of their own") {
    set(table(after("run inner"), "into: a") + "," + table(after("run inner"), "into: b"),
        "targets: {a: " + target("a") + ", b: " + target("b") + "}", nested(*this, "inner", "", ""));
    changes(ins(1));
    CHECK_STATUS(run(), 0);
    CHECK(ids("t", "inner") == "1 1");
}
