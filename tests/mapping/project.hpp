#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/check.hpp"
#include "harness/project.hpp"
#include "script.hpp"
#include "servers/servers.hpp"

enum class Engine { Sqlite, Postgres, Mariadb };

/// Those that the program was built with.
std::vector<Engine> engines();
std::string name_of(Engine engine);

/// A project with an empty target. Only one at a time can be on each server.
class StreamProject : public harness::Project {
public:
    explicit StreamProject(Engine engine = Engine::Sqlite);

    /// `entries` are the inside of the list `tables`; `keys` are more keys of the subscription.
    void tables(const std::string& entries, const std::string& keys = {}) const;
    /// Appends changes as `script::write` takes them, and runs.
    harness::Finished play(std::string_view columns, std::string_view changes,
                           script::Format format = script::Format::Debezium);
    /// Names are in double quotes on every engine.
    std::string sql(const std::string& statements) const;
    /// Ordered by the first column.
    [[nodiscard]] std::string rows(const std::string& table = "t") const;
    /// As `refresh` takes it.
    [[nodiscard]] std::string url() const;

    const Engine engine;

private:
    servers::Database database_;
    int played_ = 0;
};

void on_every_engine(const std::function<void(StreamProject&)>& body);

/// A classic exit for `id bigint, n bigint` that appends each call to `calls.txt`. With `writes` it changes the final
/// image.
std::string witness(const std::string& keys = "points: all", bool writes = false);

/// Checks that the program stopped with `expected`, and that its message has `part`.
#define CHECK_REFUSED(finished, expected, part)                                \
    do {                                                                       \
        const harness::Finished& refused = (finished);                         \
        CHECK_MESSAGE(refused.status == (expected), refused.out, refused.err); \
        CHECK_CONTAINS(refused.err, part);                                     \
    } while (false)
