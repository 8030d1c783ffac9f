#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "harness/check.hpp"
#include "harness/project.hpp"
#include "harness/sanitizers.hpp"
#include "history.hpp"
#include "servers/servers.hpp"

namespace {

/// A project with a fresh database of one of the three kinds.
class Trial : public harness::Project {
public:
    explicit Trial(const std::string& kind) : kind_(kind) {
        if (kind != "sqlite")
            database_ = (kind == "postgres" ? servers::shared_postgres() : servers::shared_mariadb()).create_database();
    }

    std::string sql(const std::string& statements) const {
        return database_ ? database_->query(statements) : query(statements);
    }

    /// MariaDB names it in its messages, and each trial has another.
    std::string without_database_name(std::string text) const {
        const std::string name = database_ ? "`" + database_->name + "`" : "";
        for (std::size_t at = 0; database_ && (at = text.find(name, at)) != std::string::npos;)
            text.erase(at, name.size());
        return text;
    }

    void configure_with(const std::string& keys) const {
        configure(database_ ? fmt::format("target: {{type: {}, url: \"{}\"}}\n{}", kind_, database_->url, keys) : keys);
    }

private:
    std::string kind_;
    std::optional<servers::Database> database_;
};

std::vector<std::string> kinds() {
    return {
        "sqlite",
#ifdef ROWHOOK_WITH_POSTGRES
        "postgres",
#endif
#ifdef ROWHOOK_WITH_MARIADB
        "mariadb",
#endif
    };
}

struct Scenario {
    unsigned seed;
    unsigned rarity;
    const char* exit;
    const char* on_error;
};

/// All that a run leaves for a user to see: the rows, the emitted rows, the failures and the summary's counts.
std::string outcome(const std::string& kind, const Scenario& scenario, const std::string& mode) {
    const Trial trial(kind);
    trial.sql(history_tables);
    trial.changes(random_history(scenario.seed, 900, scenario.rarity));
    // An exit with an after point has each write in `row` mode confirmed at once, also on a server.
    const std::string confirms =
        mode == "row" ? fmt::format(", {{library: {}}}", harness::exit_library("exit_modes_idle")) : "";
    trial.configure_with(fmt::format(
        "on_error: {}\nerror_key: none\nburst: {{fetch_unit: 400}}\ntables: [{{source: \"*\", apply: {}, exits: "
        "[{{library: "
        "{}}}{}]}}]\n",
        scenario.on_error, mode == "pipeline" ? "row" : mode, harness::exit_library(scenario.exit), confirms));
    const harness::Finished run = trial.rowhook("run CONFIG --json");
    REQUIRE_MESSAGE(run.status != 8, run.err);

    std::string seen = run.out + trial.without_database_name(run.err);
    for (const char* table : {"plain", "checked", "distinct_links", "parents", "children", "keyless", "seen"}) {
        seen += fmt::format("\n{}: {}", table, trial.sql(fmt::format("SELECT * FROM {} ORDER BY 1, 2, 3", table)));
    }
    return seen + "\nerrors: " + trial.sql("SELECT position, state, code FROM rowhook_errors ORDER BY id");
}

std::string first_difference(const std::string& a, const std::string& b) {
    const auto at = static_cast<std::size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
    const std::size_t from = at - std::min<std::size_t>(at, 200);
    return a == b ? "" : a.substr(from, 400) + "\n  against\n" + b.substr(from, 400);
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
        {"target: plain, mapping: adaptive", "row: the mapping adaptive"},
        {"target: plain, exits: [{library: " + both + "}]", "row: exit_modes_both has before and after points"},
        {"target: plain, exits: [{library: " + both + ", batch_safe: true}]", "batch: an exit has an after point"}};
    trial.changes(harness::inserted("t", R"({"id":1,"n":0})"));
    for (const auto& keys_and_mode : cases) {
        trial.configure_with("tables: [{source: t, " + keys_and_mode.first + "}]\n");
        const std::string printed = trial.rowhook("check CONFIG").out;
        CHECK_CONTAINS(printed, keys_and_mode.second);
    }
}
