#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "migrations/migrated.hpp"

/// `t` is published, and `other` is not.
constexpr const char* two_tables =
    "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (0, 'first'); CREATE TABLE other (v text);"
    "CREATE PUBLICATION pub FOR TABLE t";
constexpr const char* all_rows = "SELECT * FROM t ORDER BY id";
constexpr const char* other_log = "is not the one that was applied";
constexpr const char* short_log = "past the end of the source's log";

inline void insert_hundred(const Link& link, int first) {
    link.source.query("INSERT INTO t SELECT " + std::to_string(first) + " + n, 'v' FROM generate_series(0, 99) n");
}

inline std::string end_of_log(const Link& link) {
    return link.source.query("SELECT pg_current_wal_insert_lsn()");
}

inline void write_unpublished(const Link& link) {
    link.source.query("INSERT INTO other SELECT md5(n::text) FROM generate_series(1, 5000) n");
}

inline void grow_log_past(const Link& link, const std::string& position) {
    while (link.source.query("SELECT pg_current_wal_flush_lsn() > '" + position + "'") == "0") write_unpublished(link);
}

/// Requires that a run stops with `cause` and leaves the rows alone. Returns the message.
inline std::string expect_refusal(const Link& link, const std::string& cause) {
    const std::string before = link.target(all_rows);
    std::string printed = link.expect(12);
    CHECK_CONTAINS(printed, cause);
    CHECK(link.target(all_rows) == before);
    return printed;
}

/// Runs the message's commands word for word, and requires that the target then follows its source again.
inline void take_way_on(const Link& link, const std::string& message) {
    for (std::size_t at = message.find("`rowhook ", message.rfind("error: ")); at != std::string::npos;
         at = message.find("`rowhook ", at + 1)) {
        std::istringstream text(message.substr(at + 1, message.find('`', at + 1) - at - 1));
        std::vector<std::string> words;
        for (std::string word; text >> word;) words.push_back(word);
        words.front() = harness::build_path("bin/rowhook");
        const harness::Finished finished = harness::run(words, {.folder = link.folder.folder(), .input = "y\n"});
        REQUIRE_MESSAGE(finished.status == 0, message, finished.err);
    }
    insert_hundred(link, 9000);
    link.expect(0);
    check_equal(link, all_rows);
}
