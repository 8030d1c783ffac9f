#include <string>

#include "apply/project.hpp"

namespace {

using harness::deleted;
using harness::inserted;
using harness::updated;

constexpr const char* placements[] = {"", "isolation: process"};

std::string across(std::string_view does, std::string_view keys = "") {
    return fmt::format("{{library: {}, params: {{does: {}}}, protects: false, {}}}",
                       harness::exit_library("exit_across"), does, keys);
}

std::string collector(std::string_view keys = "") {
    return fmt::format("{{library: {}, protects: false, {}}}", harness::exit_library("exit_collector"), keys);
}

std::string people(std::string_view exits, std::string_view keys = "", std::string_view name = "t") {
    return fmt::format(
        "{{source: {}, schema: {{key: [id], columns: [{{name: id, type: integer}}, {{name: region, type: text}}, "
        "{{name: ssn, type: char(9)}}]}}, exits: [{}], {}}}",
        name, exits, keys);
}

std::string routed(std::string_view later_exits = "", std::string_view keys = "") {
    return people(fmt::format("{}, {}", across("route"), later_exits), fmt::format("routes: [t_eu], {}", keys));
}

std::string person(int id, std::string_view region = "", std::string_view ssn = "123456789") {
    return fmt::format(R"({{"id":{},"region":{},"ssn":"{}"}})", id,
                       region.empty() ? "null" : fmt::format("\"{}\"", region), ssn);
}

std::string key_of(int id) {
    return fmt::format(R"({{"id":{}}})", id);
}

constexpr const char* masks_ssn = "{stock: mask, params: {columns: [ssn]}}";

}  // namespace

TEST_CASE("routed rows are inserted, moved, deleted and cleared alike in every mode") {
    on_every_target([](servers::Server* server) {
        for (const std::string mode : {"row", "batch", "net"}) {
            INFO(mode);
            ApplyProject site(server);
            site.set(people(across("route", placements[mode == "batch" ? 1 : 0]) + ", " + masks_ssn,
                            "routes: [t_eu], apply: " + mode));
            std::string lines;
            for (int id = 1; id <= 6; ++id) lines += inserted("t", person(id, id % 2 == 0 ? "eu" : ""));
            site.changes(lines + updated("t", key_of(1), person(1, "eu")) + updated("t", key_of(2), person(12)) +
                         updated("t", key_of(4), person(14, "eu")) + updated("t", key_of(1), person(1)) +
                         updated("t", key_of(3), person(3, "eu")) + deleted("t", key_of(5)) + deleted("t", key_of(6)));
            const Finished finished = site.rowhook("run CONFIG --json");
            CHECK_STATUS(finished, 0);
            CHECK((figure(finished.out, "inserted") == 6 && figure(finished.out, "updated") == 5));
            CHECK(site.ids("t") == "1 12");
            CHECK(site.ids("t_eu") == "3 14");
            CHECK(site.sql("SELECT count(*) FROM t_eu WHERE ssn LIKE '***%'") == "2");

            site.more_changes(harness::event("t", 't', "null", "null") + inserted("t", person(3, "eu")));
            CHECK_STATUS(site.run(), 0);
            CHECK(site.ids("t") + "/" + site.ids("t_eu") == "/3");
        }
    });
}

TEST_CASE("a failed move leaves the row where it was, and holds the later changes to its key") {
    ApplyProject site;
    site.set(routed(), "on_error: error_table");
    site.sql(
        "CREATE TABLE t_eu (own integer DEFAULT 5, ssn text CHECK (ssn <> 'bad456789'), region text, id integer "
        "PRIMARY KEY)");
    site.changes(inserted("t", person(1)) + updated("t", key_of(1), person(1, "eu", "bad456789")) +
                 deleted("t", key_of(1)) + inserted("t", person(2, "eu")) + inserted("t", person(3, "mars")) +
                 inserted("t", person(4)) + updated("t", key_of(4), R"({"id":4,"region":"eu"})"));
    const Finished finished = site.rowhook("run CONFIG --trace");
    CHECK_STATUS(finished, 4);
    CHECK_CONTAINS(finished.err, "before_update -> ok, from t, routed to t_eu");
    CHECK_LACKS(finished.err, "mars");
    CHECK(site.ids("t") == "1 4");
    CHECK(site.sql("SELECT * FROM t_eu") == "5|123456789|eu|2");
    CHECK(site.states() == "hwhh");
    CHECK(site.sql("SELECT code FROM rowhook_errors ORDER BY id DESC LIMIT 2") == "RHABSENT; RHEXIT");
}

TEST_CASE("a route is protected, watched and refreshed with its entry's table") {
    ApplyProject site(&servers::shared_postgres());
    const std::string refresh = "refresh: {csv: rows.csv}";
    site.write("rows.csv", "id,region,ssn\n7,eu,123456789\n");
    site.set(routed("", refresh));
    site.changes(inserted("t", person(2, "eu")));
    CHECK_STATUS(site.run(), 0);

    site.set(routed(masks_ssn, refresh));
    const Finished refused = site.run();
    CHECK_STATUS(refused, 8);
    CHECK_CONTAINS(refused.err, "t_eu holds rows");
    CHECK_STATUS(site.rowhook("refresh CONFIG"), 0);
    CHECK(site.sql("SELECT id, rtrim(ssn) FROM t_eu") == "7|***");
    const Finished verified = site.rowhook("verify CONFIG --repair");
    CHECK_CONTAINS(verified.out + verified.err, "routes rows itself");
    CHECK(site.ids("t").empty());

    site.sql("DROP TABLE t_eu");
    site.more_changes(inserted("t", person(8, "eu")));
    CHECK_STATUS(site.run(), 12);
    CHECK_STATUS(site.rowhook("refresh CONFIG"), 0);
    CHECK_STATUS(site.run(), 0);
    CHECK(site.ids("t_eu") == "7 8");
}

TEST_CASE("a route that was out of the list while a mask was added needs a refresh") {
    ApplyProject site;
    const std::string refresh = "refresh: {csv: rows.csv}";
    site.write("rows.csv", "id,region,ssn\n2,eu,123456789\n");
    site.set(routed("", refresh));
    site.changes(inserted("t", person(2, "eu")));
    CHECK_STATUS(site.run(), 0);
    site.set(people(masks_ssn, refresh));
    CHECK_STATUS(site.rowhook("refresh CONFIG"), 0);

    site.set(routed(masks_ssn, refresh));
    const Finished refused = site.run();
    CHECK_STATUS(refused, 8);
    CHECK_CONTAINS(refused.err, "ssn is now masked, and t_eu holds rows");
    CHECK_STATUS(site.rowhook("refresh CONFIG"), 0);
    CHECK_STATUS(site.run(), 0);
    CHECK(site.sql("SELECT id, rtrim(ssn) FROM t_eu") == "2|***");
}

TEST_CASE("a mask that can collide is refused under the unique index of a route") {
    ApplyProject site;
    site.set(routed(masks_ssn));
    site.sql("CREATE TABLE t_eu (id integer PRIMARY KEY, region text, ssn text UNIQUE)");
    site.changes("");
    for (const char* command : {"check CONFIG", "run CONFIG"}) {
        const Finished finished = site.rowhook(command);
        CHECK_STATUS(finished, 8);
        CHECK_CONTAINS(finished.err, "under a unique index");
    }
}

TEST_CASE("routes that a clear or a mapping could not keep right are refused") {
    const std::pair<std::string, const char*> cases[] = {
        {routed() + ", " + people("", "", "t_eu"), "a table of its own"},
        {people(across("route"), "routes: [t]"), "a table of its own"},
        {people(across("route"), "routes: [t_eu]", "'t*'"), "is a glob"},
        {people("", "routes: [t_eu]"), "needs an exit"},
        {routed("", "conflict: source_wins"), "no `conflict`"},
        {routed("{stock: soft_delete}"), "`soft_delete`"}};
    for (const auto& each : cases) {
        ApplyProject site;
        site.set(each.first);
        site.changes("");
        const Finished finished = site.run();
        CHECK_STATUS(finished, 8);
        CHECK_CONTAINS(finished.err, each.second);
    }
}

TEST_CASE("the tables of a subscription share an exit's state, and call it in order") {
    for (const std::string keys : placements) {
        INFO(keys);
        ApplyProject site;
        site.set(people(across("number", keys), "apply: batch") + ", " +
                 people(across("number", keys), "apply: batch", "u") + ", " + people(across("nothing", keys), "", "v"));
        site.changes(inserted("t", person(1)) + inserted("u", person(2)) + inserted("v", person(9)) +
                     inserted("u", person(3)) + inserted("t", person(4)));
        CHECK_STATUS(site.run(), 0);
        CHECK(site.sql("SELECT id, arrival FROM t UNION ALL SELECT id, arrival FROM u ORDER BY 1") ==
              "1|1; 2|2; 3|3; 4|4");
    }
    ApplyProject site;
    site.set(people(across("number")) + ", " + people(across("number", placements[1]), "", "u"));
    site.changes("");
    CHECK_CONTAINS(site.run().err, "give both the same `isolation`");
}

TEST_CASE("an exit that gathers into its shared state publishes each committed row of its tables and routes once") {
    for (const std::string keys : placements) {
        INFO(keys);
        ApplyProject site;
        site.set(people(collector("params: {route: t_eu}, " + keys), "routes: [t_eu]") + ", " +
                     people(collector(keys), "", "u"),
                 "on_error: skip");
        site.changes(inserted("t", person(1)) + inserted("u", person(2)) + inserted("t", person(1)) +
                     inserted("t", person(4)) + inserted("u", person(2)) + inserted("u", person(5)));
        CHECK_STATUS(site.run(), 4);
        CHECK(site.read("published.txt") == "1 2 4 5 ");
        CHECK(site.ids("t_eu") + "/" + site.ids("t") + "/" + site.ids("u") == "1/4/2 5");
    }
}

TEST_CASE("an exit that shares its state across targets is refused if it gathers") {
    ApplyProject site;
    const auto run_with = [&](const std::string& exit) {
        site.set(people(exit) + ", " + people(exit, "into: y", "u"),
                 fmt::format("targets: {{x: {}, y: {}}}", site.target("x"), site.target("y")));
        return site.run();
    };
    site.changes(inserted("t", person(1)) + inserted("u", person(2)));
    for (const char* keys : placements) {
        const Finished refused = run_with(collector(keys));
        CHECK_STATUS(refused, 8);
        CHECK_CONTAINS(refused.err, "gathers and shares its state");
    }
    CHECK_STATUS(run_with(across("number")), 0);
}

TEST_CASE("a crash in before_commit, which has no change, is logged with no position") {
    ApplyProject site;
    site.set(people(collector(placements[1])));
    site.changes(inserted("t", person(2)));
    site.write("crash", "");
    const Finished finished = site.run();
    CHECK_CONTAINS(finished.err, "exit_collector, before_commit: ");
}

TEST_CASE("an exit widens a column, in a new table and in one that has rows") {
    on_every_target([](servers::Server* server) {
        for (const bool exists : {false, true}) {
            INFO(exists);
            ApplyProject site(server);
            site.set(people(""));
            site.changes(exists ? inserted("t", person(1)) : "");
            if (exists) CHECK_STATUS(site.run(), 0);
            site.set(people(across("widen", placements[exists ? 1 : 0])), "new_columns: add");
            for (const int id : {2, 3}) {
                site.more_changes(inserted("t", person(id)));
                const Finished finished = site.run();
                CHECK_STATUS(finished, 0);
                if (!exists || id == 3) CHECK_LACKS(finished.err, "widened");
            }
            CHECK(site.sql("SELECT length(ssn) FROM t ORDER BY id") == (exists ? "9; 64; 64" : "64; 64"));
        }
    });
}

TEST_CASE("an emitted duplicate is blamed on the point that emitted it") {
    for (const char* keys : placements) {
        ApplyProject site;
        site.set(people(across("emit", keys)));
        site.changes(inserted("t", person(1)) + inserted("t", person(2)));
        const Finished finished = site.run();
        CHECK_STATUS(finished, 12);
        CHECK_CONTAINS(finished.err, "exit_across at before_insert");
    }
}

TEST_CASE("a test case can route, share and widen") {
    const harness::Project project;
    project.write("cases.yaml", fmt::format(R"(
source: t
schema: {{key: [id], columns: [{{name: id, type: integer}}, {{name: region, type: text}}, {{name: ssn, type: char(9)}}]}}
cases:
  - routes: [t_eu]
    exit: {0}
    update: {{before: {{id: 1, region: eu}}, after: {{id: 1, region: null, ssn: "123456789"}}}}
    expect: {{rows: {{t: [{{id: 1}}], t_eu: []}}}}
  - {{exits: [{1}, {2}, {3}], insert: {{id: 1}}, expect: {{final: {{arrival: 2, ssn: {4}}}}}}}
)",
                                            across("route"), across("number", "name: a"), across("number", "name: b"),
                                            across("widen"), std::string(64, 'x')));
    CHECK_STATUS(project.rowhook("test cases.yaml"), 0);
}
