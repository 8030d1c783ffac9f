// Holds the mappings and the services that depend on the target's rows to `row` mode.
#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "harness/check.hpp"
#include "harness/sanitizers.hpp"
#include "trial.hpp"

namespace {

using Jobs = std::map<std::string, Job>;

constexpr unsigned never = 1'000'000;

/// Each job runs with no failures, so that its batches are kept, and with some.
void check_against_row_mode(const std::string& kind, const Jobs& jobs) {
    const char* const asked = std::getenv("ROWHOOK_TEST_ROUNDS");
    const int rounds = asked != nullptr ? std::stoi(asked) : kind == "sqlite" ? harness::rounds(2) : 1;
    unsigned seed = 0;
    for (int round = 0; round < rounds; ++round) {
        for (const auto& named : jobs) {
            Job job = named.second;
            job.seed = ++seed;
            if ((seed + round * (jobs.size() + 1)) % 2 == 0) job.shape.rarity = 250;
            if (seed % 3 == 0) job.on_error = "error_table";
            INFO(named.first, " on ", kind, " with seed ", job.seed);
            const std::string meaning = outcome_of(kind, job, "row");
            CHECK_LACKS(meaning, "\"applied\":0,");
            CHECK(first_difference(meaning, outcome_of(kind, job, seed % 4 == 0 ? "default" : "net")) == "");
        }
    }
}

Job job_of(std::vector<std::string> tables, unsigned drift, std::vector<Job::Entry> entries,
           std::vector<std::string> queries = {}, std::string setup = {}) {
    return {.shape = {.rarity = never, .drift = drift, .tables = std::move(tables)},
            .entries = std::move(entries),
            .setup = std::move(setup),
            .queries = std::move(queries)};
}

Jobs mapping_jobs() {
    const std::vector<std::string> mirrors = {"plain", "plain", "checked", "distinct_links"};
    const std::string conflicts = "SELECT position, kind, winner, target_row FROM rowhook_conflicts ORDER BY id";
    const std::string wide = "SELECT * FROM wide ORDER BY 1, 2";
    Jobs jobs = {
        {"adaptive", job_of(mirrors, 12, {{"source: \"*\", mapping: adaptive, on_absent: default"}})},
        {"adaptive, seldom wrong", job_of(mirrors, 400, {{"source: \"*\", mapping: adaptive, on_absent: default"}})},
        {"adaptive with a hashed key",
         job_of({"plain"}, 12,
                {{"source: plain, mapping: adaptive, on_absent: default",
                  "{stock: mask, params: {key: a-secret-that-is-long-enough, columns: {id: hash}}}"}})},
        {"source_wins",
         job_of(mirrors, 20, {{"source: \"*\", conflict: source_wins, on_absent: default"}}, {conflicts})},
        {"largest",
         job_of({"plain"}, 20, {{"source: plain, conflict: {largest: n}, on_absent: default"}}, {conflicts})},
        {"a key with no index", job_of({"keyless"}, 600, {{"source: keyless, key: [id]"}})},
        {"summarize",
         job_of({"plain", "checked"}, never,
                {{"source: plain"},
                 {"source: plain, target: sums, mapping: summarize, key: [n], accumulate: {ids: id}, count: members"},
                 {"source: checked, target: sums, mapping: summarize, key: [n], deduct: {ids: id}"}},
                {"SELECT * FROM sums ORDER BY 1"},
                "CREATE TABLE sums (n bigint PRIMARY KEY, ids decimal(12,0), members bigint);")},
        {"summarize by NULL",
         job_of({"plain"}, never,
                {{"source: plain, target: sums, mapping: summarize, key: [link], accumulate: {ns: n}"}},
                {"SELECT * FROM sums"}, "CREATE TABLE sums (link bigint, ns bigint);")},
        {"consolidations", job_of({"plain", "checked"}, 30,
                                  {{"source: plain, target: wide, mapping: consolidate_one, exclude: [doc, link]"},
                                   {"source: checked, target: wide, mapping: consolidate_many, key: [n], columns: "
                                    "{last_id: id}, exclude: [doc, link]"}},
                                  {wide}, "CREATE TABLE wide (id bigint PRIMARY KEY, n integer, last_id bigint);")},
        {"snapshots", job_of(mirrors, never, {{"source: \"*\""}})}};
    jobs["snapshots"].shape.has_snapshots = true;
    return jobs;
}

/// A write to `checked` changes the same row of `parents`.
std::string trigger_for(const std::string& kind) {
    const std::string body = "UPDATE parents SET n = NEW.n WHERE id = NEW.id;";
    if (kind == "mariadb") return "CREATE TRIGGER copy AFTER UPDATE ON checked FOR EACH ROW " + body;
    if (kind == "sqlite") return "CREATE TRIGGER copy AFTER UPDATE ON checked BEGIN " + body + " END;";
    return "CREATE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN " + body +
           " RETURN NULL; END$$; CREATE TRIGGER copy AFTER UPDATE ON checked FOR EACH ROW EXECUTE FUNCTION copy();";
}

Jobs service_jobs(const std::string& kind) {
    const std::vector<std::string> tallies = {"SELECT * FROM tallies ORDER BY 1"};
    const std::string seeded = "INSERT INTO tallies VALUES (0, 0), (1, 0), (2, 0), (3, 0);";
    const auto bulk = [](const char* library, const std::string& params) {
        return fmt::format("{{library: {}, params: {{{}}}}}", harness::exit_library(library), params);
    };
    Jobs jobs;
    for (const char* library : {"exit_reader", "exit_reader_after"}) {
        for (const char* use :
             {"lookup add emit", "execute subquery join", "lookup add execute join declared nonsense"}) {
            jobs[fmt::format("{} with {}", library, use)] =
                job_of({"plain", "checked"}, never,
                       {{"source: \"*\"", bulk(library, fmt::format("use: {}, table: plain", use))}}, tallies, seeded);
        }
    }
    jobs["totals alone"] =
        job_of({"plain"}, never, {{"source: plain", bulk("exit_reader_after", "use: add emit")}}, tallies);
    jobs["a lookup under a trigger"] =
        job_of({"plain", "checked", "parents"}, never,
               {{"source: plain", bulk("exit_reader", "use: lookup")}, {"source: parents"}, {"source: checked"}}, {},
               trigger_for(kind));
    jobs["a lookup under a trigger"].triggers = "fire";
    const std::string followers =
        "CREATE TABLE followers (id bigint PRIMARY KEY, n integer, doc text, link bigint, "
        "FOREIGN KEY (link) REFERENCES checked (id) ON DELETE CASCADE ON UPDATE SET NULL);";
    jobs["a lookup under a cascade"] = job_of({"plain", "checked"}, never,
                                              {{"source: plain", bulk("exit_reader", "use: lookup, table: followers")},
                                               {"source: checked", bulk("exit_reader_after", "use: follow")}},
                                              {"SELECT * FROM followers ORDER BY 1"}, followers);
    jobs["stock exits"] =
        job_of({"plain", "plain", "checked"}, never,
               {{"source: plain", "{stock: history}"},
                {"source: checked",
                 "{stock: soft_delete}, {stock: lookup, params: {table: plain, on: [id], columns: {its_doc: doc}}}"}},
               {"SELECT * FROM plain_history ORDER BY id, revision"});
    return jobs;
}

}  // namespace

TEST_CASE("every mapping gives in a batch what it gives in row mode") {
    for (const std::string& kind : kinds()) check_against_row_mode(kind, mapping_jobs());
}

TEST_CASE("exits that read what has just been written find in a batch what they find in row mode") {
    for (const std::string& kind : kinds()) check_against_row_mode(kind, service_jobs(kind));
}
