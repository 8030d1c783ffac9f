#pragma once

#include <functional>
#include <string>

#include "harness/check.hpp"
#include "harness/project.hpp"
#include "servers/servers.hpp"

/// A PostgreSQL source that publishes all of its tables, and a target: a database of `server`, or else a SQLite file.
struct Replica : harness::Project {
    explicit Replica(servers::Server* server = &servers::shared_postgres());
    ~Replica();

    /// Runs SQL on the source and on the target.
    void both(const std::string& sql) const;
    std::string target(const std::string& sql) const;
    /// `tables` is the inside of a list. The others are further keys, each with a comma before it.
    void set(const std::string& tables = "{source: '*'}", const std::string& target_keys = "",
             const std::string& source_keys = "") const;
    /// The same with `changes.jsonl` for the source.
    void set_file(const std::string& tables, const std::string& target_keys = "") const;
    /// Connects to a PostgreSQL target as a new user with no rights, and returns its name.
    std::string become_plain_user();

    /// Requires the status, and returns all that was printed.
    std::string expect(int status, const std::string& command = "run", const std::string& options = "") const;
    /// Runs the statements that a message quotes after "run", on the target.
    void follow_advice(const std::string& printed) const;
    void check_equal(const std::string& query) const { CHECK(target(query) == source.query(query)); }

    servers::Database source;
    servers::Database server_target;
    std::string address;  ///< The target's `type`, and its `url` or `path`.
};

/// A subcase for each kind of target.
void on_every_target(const std::function<void(Replica&)>& body);

/// `parent` and `child`, in SQL that every target takes.
std::string family(const std::string& actions = "ON DELETE CASCADE ON UPDATE CASCADE");
/// A PostgreSQL trigger that adds the `id` of each new row of `table` to `log`, which has that one column.
std::string logging_trigger(const std::string& name, const std::string& table, const std::string& log);
