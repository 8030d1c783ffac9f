#include "trial.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/check.hpp"

Trial::Trial(const std::string& kind) : kind_(kind) {
    if (kind != "sqlite")
        database_ = (kind == "postgres" ? servers::shared_postgres() : servers::shared_mariadb()).create_database();
}

std::string Trial::sql(const std::string& statements) const {
    return database_ ? database_->query(statements) : query(statements);
}

std::string Trial::without_database_name(std::string text) const {
    const std::string name = database_ ? "`" + database_->name + "`" : "";
    for (std::size_t at = 0; database_ && (at = text.find(name, at)) != std::string::npos;) text.erase(at, name.size());
    return text;
}

void Trial::configure_with(const std::string& keys, const std::string& triggers) const {
    const std::string place = database_ ? fmt::format("url: \"{}\"", database_->url) : "path: target.db";
    configure(fmt::format("target: {{type: {}, {}, triggers: {}}}\n{}", kind_, place, triggers, keys));
}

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

namespace {

std::string tables_of(const Job& job, const std::string& mode) {
    const std::string apply = mode == "default" ? "" : "apply: " + (mode == "pipeline" ? "row" : mode) + ", ";
    // An exit with an after point has each write in `row` mode confirmed at once, also on a server.
    const std::string confirms = "{library: " + harness::exit_library("exit_modes_idle") + "}";
    std::string tables = "tables:\n";
    for (const Job::Entry& entry : job.entries) {
        const std::string exits =
            mode != "row" ? entry.exits : entry.exits + (entry.exits.empty() ? "" : ", ") + confirms;
        tables += fmt::format("  - {{{}, {}exits: [{}]}}\n", entry.keys, apply, exits);
    }
    return tables;
}

/// How often changes are shown ahead depends on the mode.
std::string without_upcoming(std::string log) {
    for (std::size_t at = 0; (at = log.find("in on_upcoming")) != std::string::npos;) {
        const std::size_t start = log.rfind('\n', at) + 1;
        log.erase(start, log.find('\n', at) + 1 - start);
    }
    return log;
}

}  // namespace

std::string outcome_of(const std::string& kind, const Job& job, const std::string& mode) {
    const Trial trial(kind);
    trial.sql(history_tables + job.setup);
    trial.changes(random_history(job.seed, 900, job.shape));
    trial.configure_with(fmt::format("on_error: {}\nerror_key: none\nburst: {{fetch_unit: 400}}\n{}", job.on_error,
                                     tables_of(job, mode)),
                         job.triggers);
    const harness::Finished run = trial.rowhook("run CONFIG --json");
    REQUIRE_MESSAGE(run.status != 8, run.err);

    std::string seen = run.out + without_upcoming(trial.without_database_name(run.err));
    for (const char* table : {"plain", "checked", "distinct_links", "parents", "children", "keyless", "seen"}) {
        seen += fmt::format("\n{}: {}", table, trial.sql(fmt::format("SELECT * FROM {} ORDER BY 1, 2, 3", table)));
    }
    for (const std::string& query : job.queries) seen += fmt::format("\n{}: {}", query, trial.sql(query));
    return seen + "\nerrors: " + trial.sql("SELECT position, state, code FROM rowhook_errors ORDER BY id");
}

std::string first_difference(const std::string& a, const std::string& b) {
    const auto at = static_cast<std::size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
    const std::size_t from = at - std::min<std::size_t>(at, 200);
    return a == b ? "" : a.substr(from, 400) + "\n  against\n" + b.substr(from, 400);
}
