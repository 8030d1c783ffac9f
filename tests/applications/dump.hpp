#pragma once

#include <fmt/core.h>

#include <csignal>

#include "sources/postgres/link.hpp"

/// Runs a script with the server's own programs on the PATH, and requires that it succeeds.
inline std::string shell(const std::string& script, harness::Launch launch = {}) {
    const std::string path =
        fmt::format("PATH='{}:{}':$PATH\n", harness::build_path("bin"), servers::postgres_programs());
    const harness::Finished finished = harness::run({"bash", "-euo", "pipefail", "-c", path + script}, launch);
    REQUIRE_MESSAGE(finished.status == 0, script, finished.out, finished.err);
    return finished.out;
}

/// Gives the link a target with its source's own schema, as a user does.
inline void into_own_dump(Link& link) {
    shell(fmt::format("pg_dump --schema-only --no-publications '{}' | psql -q -v ON_ERROR_STOP=1 '{}'", link.source.url,
                      link.into(servers::shared_postgres()).url));
}

inline void load_pagila(Link& link, const std::string& folder) {
    shell(
        fmt::format("(grep -v 'OWNER TO\\|^GRANT\\|^REVOKE' '{0}/pagila-schema.sql'; zcat '{0}/pagila-data.sql.gz') | "
                    "psql -q -v ON_ERROR_STOP=1 '{1}'",
                    folder, link.source.url));
    into_own_dump(link);
}

/// A line for each table, with its own rows and not those of its children.
inline std::string contents(const servers::Database& database) {
    return database.query(
        "SELECT name || ' ' || (xpath('//h/text()', query_to_xml('SELECT count(*) || md5(coalesce(string_agg(t::text, "
        "'','' ORDER BY t::text), '''')) h FROM ONLY ' || name || ' t', false, true, '')))[1] FROM (SELECT "
        "format('%I.%I', schemaname, tablename) AS name FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', "
        "'information_schema') AND tablename NOT LIKE 'rowhook%' OFFSET 0) tables ORDER BY 1");
}

/// Lets a daemon work while `work` runs, and kills it. It must not have stopped by itself.
inline void kill_daemon_after(const Link& link, const std::function<void()>& work) {
    const auto daemon = link.start({"daemon"});
    work();
    daemon->signal(SIGKILL);
    const harness::Finished finished = daemon->wait();
    REQUIRE_MESSAGE(finished.status == 128 + SIGKILL, finished.err);
    CHECK_LACKS(finished.err, "error");
}
