#pragma once

#include <string>
#include <vector>

#include "sources/postgres/link.hpp"

constexpr const char* follow = ", schema_changes: follow";
constexpr const char* three_rows =
    "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');";
constexpr const char* two_partitions =
    "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);"
    "CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (1000); CREATE TABLE t2 PARTITION OF t FOR VALUES FROM "
    "(1000) TO (2000);"
    "INSERT INTO t VALUES (1, 'a'), (1001, 'b');";

/// The words of the first rowhook command in a message, without the configuration's; none where it has no command.
inline std::vector<std::string> printed_command(const std::string& message) {
    const std::string start = "`rowhook ";
    const std::size_t at = message.find(start, message.rfind("error: "));
    std::vector<std::string> words;
    for (std::size_t next = at + start.size(); at != std::string::npos && message[next - 1] != '`';) {
        const std::size_t end = message.find_first_of(" `", next);
        if (message.compare(next, end - next, "link.yaml") != 0) words.push_back(message.substr(next, end - next));
        next = end + 1;
    }
    return words;
}

/// Requires that a run stops with `cause`, and that the command which it prints goes on.
inline void expect_stop(const Link& link, const std::string& cause) {
    const std::string printed = link.expect(12);
    CHECK_CONTAINS(printed, cause);
    REQUIRE_MESSAGE(!printed_command(printed).empty(), printed);
    link.expect(0, printed_command(printed));
    link.expect(0);
}

inline void check_equal(const Link& link, const std::string& query) {
    CHECK(link.target(query) == link.source.query(query));
}
