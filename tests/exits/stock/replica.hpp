#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/check.hpp"
#include "servers/servers.hpp"

/// One change, as Debezium's letter and images, at a second of 2024-03-01 09:00 UTC. Images are JSON in which ' stands
/// for ", and empty for none.
struct Event {
    char operation = 'c';
    std::string before;
    std::string after;
    double second = -1;  ///< Negative for a source with no time.
};

/// A target that `rowhook run` fills from the source table `t`.
class Replica {
public:
    Replica() = default;
    explicit Replica(servers::Server& server) : database_(server.create_database()) {}

    /// The table's entry without its `source`, as the inside of a YAML flow map.
    std::string entry;

    harness::Finished run(const std::vector<Event>& events) const;
    /// The run must succeed.
    void apply(const std::vector<Event>& events) const;
    /// Runs `rowhook refresh`, which must succeed, on an entry that has `refresh: {csv: rows.csv}`.
    void refresh(const std::string& csv) const;
    /// Names are in double quotes on every target. `SECOND(column)` gives the two digits of a time's second.
    std::string sql(std::string statement) const;

    [[nodiscard]] bool is_sqlite() const { return database_.server == nullptr; }
    [[nodiscard]] bool is_mariadb() const { return database_.url.starts_with("mariadb"); }

private:
    [[nodiscard]] harness::Finished rowhook(const std::string& command) const;

    harness::Scratch scratch_;
    servers::Database database_;
};

void on_every_target(const std::function<void(Replica&)>& body);
