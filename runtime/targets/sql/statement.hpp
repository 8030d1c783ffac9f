#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "ports/target.hpp"
#include "support/error.hpp"

namespace rh::sql {

/// A prepared statement. It must not outlive its connection.
class Statement {
public:
    virtual ~Statement() = default;
    /// Returns the rows changed. A breach of any unique constraint is RHDUP: the caller knows which one is the key.
    virtual std::uint64_t run(Row parameters, RowSink* rows) = 0;
    /// Runs a statement that writes several rows. Where the driver cannot vouch for them all, it counts none.
    virtual std::uint64_t run_many(Row parameters) { return run(parameters, nullptr); }
    /// Runs a write that should touch `rows`, or any number, now or by the time of `SqlTarget::finish_queued`. False
    /// once it is known that a queued write has gone wrong.
    virtual bool queue(Row parameters, std::optional<std::uint64_t> rows) {
        const std::uint64_t changed = run(parameters, nullptr);
        return changed == rows.value_or(changed);
    }
};

/// Does the work of one statement for many rows.
class SetStatement {
public:
    virtual ~SetStatement() = default;
    /// Takes the `width` parameters of the single statement for each row in turn, and returns the rows changed.
    /// Nothing where it has written nothing, and these rows must be written one by one.
    /// It can leave the server at work, and then returns the rows that are `expected`. Only `run` and `finish` may
    /// follow.
    virtual std::optional<std::uint64_t> run(Row parameters, std::size_t width, std::uint64_t expected) = 0;
    /// Waits for the server. False where it has changed another number of rows than was expected.
    virtual bool finish() { return true; }
};

/// Does the work of one SELECT for many keys, none of which has a NULL.
class SetQuery {
public:
    virtual ~SetQuery() = default;
    /// Each row starts with the number of its key.
    virtual void run(Row keys, RowSink& rows) = 0;
};

struct SetLimits {
    std::size_t fewest_rows = 2;  ///< A smaller set is quicker as single statements.
    /// These bound one call of `SetStatement::run`.
    std::size_t most_values = 0;
    std::size_t most_bytes = 0;
};

/// Hands each row to a function.
template <class Take>
class EachRow final : public RowSink {
public:
    explicit EachRow(Take take) : take_(std::move(take)) {}
    void columns(std::span<const std::string> /*names*/) override {}
    void row(Row values) override { take_(values); }

private:
    Take take_;
};

}  // namespace rh::sql
