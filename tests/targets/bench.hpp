#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "drivers/list.hpp"
#include "harness/check.hpp"
#include "servers/servers.hpp"

using harness::failure_of;
using rh::Fault;
using rh::Reach;
using rh::Value;
using Values = std::vector<Value>;

enum class TargetKind { Sqlite, Postgres, Mariadb };

constexpr Value absent{};
constexpr Value null = Value::null();
constexpr Value number(std::int64_t value) {
    return Value::integer(value);
}
constexpr Value text(std::string_view value) {
    return Value::text(value);
}

/// Columns are written `name type`.
rh::Table table_of(const std::string& name, const std::vector<std::string>& columns, std::vector<std::string> key = {});

/// An empty database with a target on it.
class Bench {
public:
    explicit Bench(TargetKind which);

    /// Runs SQL beside the target.
    std::string sql(const std::string& statements) const;
    std::unique_ptr<rh::TargetTable> create(const rh::Table& table) const;
    /// Opens a table with the types that its catalog gives.
    std::unique_ptr<rh::TargetTable> open(const std::string& name) const;
    /// The rows that the target's `execute` gives, in the form of `sql`.
    std::string select(const std::string& statement, const Values& parameters = {}) const;

    /// The failure of `action`, which runs inside a savepoint that is then undone.
    template <class Action>
    rh::Failure refusal(Action action) const {
        target->savepoint();
        rh::Failure failure = failure_of(action);
        CHECK_MESSAGE(failure.fault == Fault::Row, rh::describe(failure, true));
        target->undo();
        return failure;
    }

    TargetKind kind;
    harness::Scratch scratch;
    servers::Database database;
    rh::TargetConfig config;
    std::unique_ptr<rh::Target> target;
};

void on_every_target(void (*body)(Bench&));
void on_every_server(void (*body)(Bench&));
