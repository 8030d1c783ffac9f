#include <fmt/core.h>

#include <string>

#include "harness/check.hpp"
#include "harness/project.hpp"
#include "harness/sanitizers.hpp"
#include "history.hpp"
#include "trial.hpp"

namespace {

struct Scenario {
    unsigned seed;
    unsigned rarity;
    const char* exit;
    const char* on_error;
};

std::string outcome(const std::string& kind, const Scenario& scenario, const std::string& mode) {
    return outcome_of(kind,
                      {.seed = scenario.seed,
                       .shape = {scenario.rarity},
                       .on_error = scenario.on_error,
                       .entries = {{"source: \"*\"", "{library: " + harness::exit_library(scenario.exit) + "}"}}},
                      mode);
}

}  // namespace

TEST_CASE("every mode leaves the rows, the emitted rows and the failures of row mode") {
    const Scenario scenarios[] = {{1, 1'000'000, "exit_modes", "stop"},  {2, 150, "exit_modes", "skip"},
                                  {3, 300, "exit_modes", "error_table"}, {4, 500, "exit_modes", "stop"},
                                  {5, 120, "exit_modes_after", "skip"},  {6, 200, "exit_modes_both", "error_table"}};
    for (const std::string& kind : kinds()) {
        // SQLite is quick enough for more seeds.
        for (int round = 0; round < (kind == "sqlite" ? harness::rounds(8) : 1); ++round) {
            for (Scenario scenario : scenarios) {
                scenario.seed += 100 * round;
                INFO(kind, " with seed ", scenario.seed);
                const std::string meaning = outcome(kind, scenario, "row");
                if (scenario.rarity > 1000) CHECK_CONTAINS(meaning, "\"applied\":900");
                for (const char* mode : {"batch", "net", "pipeline"}) {
                    if (kind == "sqlite" && mode == std::string("pipeline")) continue;
                    INFO("in ", std::string(mode), " mode");
                    CHECK(first_difference(meaning, outcome(kind, scenario, mode)) == "");
                }
            }
        }
    }
}

#ifdef ROWHOOK_WITH_POSTGRES
TEST_CASE("net mode writes only the last state of a key, and batch mode each") {
    std::string lines = harness::inserted("plain", R"({"id":0,"n":0,"doc":"first"})") +
                        harness::inserted("plain", R"({"id":1,"n":0,"doc":"long"})");
    for (int n = 1; n <= 50; ++n) {
        lines += harness::updated("plain", "null",
                                  fmt::format(R"({{"id":1,"n":{},"doc":"__debezium_unavailable_value"}})", n));
    }
    // Each write of a row makes a new version of it, in the next place of the page.
    for (const auto& [mode, place] : {std::pair{"net", "(0,2)"}, {"batch", "(0,52)"}}) {
        const Trial trial("postgres");
        trial.sql(history_tables);
        trial.changes(lines);
        trial.configure_with(fmt::format("tables: [{{source: plain, apply: {}}}]\n", mode));
        CHECK_STATUS(trial.run(), 0);
        CHECK(trial.sql("SELECT n, doc, ctid FROM plain WHERE id = 1") == std::string("50|long|") + place);
    }
}
#endif

TEST_CASE("a trigger sees the rows that after exits emit in their place") {
    std::string lines = harness::inserted("plain", R"({"id":1,"n":0})");
    for (int n = 1; n <= 3; ++n) lines += harness::updated("plain", "null", fmt::format(R"({{"id":1,"n":{}}})", n));
    const std::string triggers[] = {"AFTER INSERT ON seen BEGIN INSERT INTO log SELECT n FROM plain; END",
                                    "AFTER UPDATE ON plain BEGIN INSERT INTO log SELECT count(*) FROM seen; END"};
    for (const std::string& trigger : triggers) {
        const Trial trial("sqlite");
        trial.sql(fmt::format("{} CREATE TABLE log (n); CREATE TRIGGER watch {}", history_tables, trigger));
        trial.changes(lines);
        trial.configure_with(fmt::format("tables: [{{source: plain, apply: batch, exits: [{{library: {}}}]}}]\n",
                                         harness::exit_library("exit_modes_after")));
        CHECK_STATUS(trial.run(), 0);
        CHECK(trial.sql("SELECT n FROM log WHERE n > 0") == "1; 2; 3");
    }
}

TEST_CASE("check says which mode a table starts in, and why") {
    const Trial trial("sqlite");
    trial.sql(std::string(history_tables) +
              "CREATE TABLE watched (id bigint PRIMARY KEY, n integer, doc text, link bigint);"
              "CREATE TRIGGER watch AFTER UPDATE ON watched BEGIN SELECT 1; END");
    const std::string both = harness::exit_library("exit_modes_both");
    const std::pair<std::string, std::string> cases[] = {
        {"target: plain", "net: nothing sees"},
        {"target: plain, apply: row", "row: `apply` says so"},
        {"target: checked", "batch: the target table has a check constraint"},
        {"target: watched, apply: net", "batch: the target table has a trigger"},
        {"target: children", "batch: a foreign key"},
        {"target: distinct_links", "batch: a second unique index"},
        {"target: plain, mapping: adaptive", "net: nothing sees"},
        {"target: watched, conflict: source_wins", "row: each write depends on the target's row"},
        {"target: plain, exits: [{library: " + both + "}]", "row: exit_modes_both has before and after points"},
        {"target: plain, exits: [{library: " + both + ", batch_safe: true}]", "net: nothing sees"}};
    trial.changes(harness::inserted("t", R"({"id":1,"n":0})"));
    for (const auto& keys_and_mode : cases) {
        trial.configure_with("tables: [{source: t, " + keys_and_mode.first + "}]\n");
        const std::string printed = trial.rowhook("check CONFIG").out;
        CHECK_CONTAINS(printed, keys_and_mode.second);
    }
}
