#pragma once

#include <memory>
#include <string>
#include <vector>

#include "link.hpp"

/// pgbench's own tables, with few enough accounts to be loaded in a moment.
constexpr const char* bank =
    "CREATE TABLE pgbench_branches(bid int PRIMARY KEY, bbalance int, filler char(88));"
    "CREATE TABLE pgbench_tellers(tid int PRIMARY KEY, bid int, tbalance int, filler char(84));"
    "CREATE TABLE pgbench_accounts(aid int PRIMARY KEY, bid int, abalance int, filler char(84));"
    "CREATE TABLE pgbench_history(tid int, bid int, aid int, delta int, mtime timestamp, filler char(22));"
    "INSERT INTO pgbench_branches VALUES (1, 0); INSERT INTO pgbench_tellers SELECT n, 1, 0 FROM generate_series(1, "
    "10) n;"
    "INSERT INTO pgbench_accounts SELECT n, 1, 0, '' FROM generate_series(1, 2000) n";

constexpr const char* transfer = R"(\set aid random(1, 2000)
\set tid random(1, 10)
\set delta random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid;
UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid;
UPDATE pgbench_branches SET bbalance = bbalance + :delta WHERE bid = 1;
INSERT INTO pgbench_history VALUES (:tid, 1, :aid, :delta, CURRENT_TIMESTAMP);
END;
)";

inline std::unique_ptr<harness::Process> start_pgbench(const Link& link) {
    const std::string folder = link.source.query("SELECT setting FROM pg_config WHERE name = 'BINDIR'");
    return std::make_unique<harness::Process>(
        std::vector<std::string>{folder + "/pgbench", "--no-vacuum", "--client=2", "--rate=300", "--time=600",
                                 "--file=" + link.folder.write("transfer.sql", transfer), link.source.url});
}

inline void end_pgbench(const Link& link, std::unique_ptr<harness::Process>& pgbench) {
    pgbench.reset();
    REQUIRE(harness::eventually([&] {
        return link.source.query("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'") == "0";
    }));
}

/// The target must be PostgreSQL too.
inline void check_same_bank(const Link& link) {
    for (const std::string table : {"branches", "tellers", "accounts", "history"}) {
        const std::string sql =
            "SELECT count(*), md5(string_agg(t::text, ',' ORDER BY t::text)) FROM pgbench_" + table + " t";
        CHECK_MESSAGE(link.target(sql) == link.source.query(sql), table);
    }
}
