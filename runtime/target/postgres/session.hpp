#pragma once

#include <functional>
#include <string>
#include <vector>

#include "postgres/connection.hpp"
#include "target/open.hpp"
#include "target/statement.hpp"

namespace rh::postgres {

/// A target's connection. Savepoints wait and travel with the next statement, so they cost no round trip.
class Session {
public:
    Session(const TargetConfig& config, Access access);

    /// The connection, with nothing waiting.
    Connection& settled();

    void savepoint(const std::string& name) { waiting_.push_back("SAVEPOINT " + name); }
    void release(const std::string& name);
    void undo(const std::string& name);
    void commit();
    void rollback();

    /// Returns the name of the prepared statement.
    std::string prepare(const std::string& sql, Author author);
    /// Has a statement or a cursor closed when that is next possible.
    void discard(std::string command) { discarded_.push_back(std::move(command)); }

    /// Runs a prepared statement. With `take`, rows are handed over one at a time; the last result has none.
    Result run(const std::string& name, const std::vector<const char*>& values, Author author,
               const std::function<void(const Result&)>& take);

private:
    Result receive(const std::function<void(const Result&)>& take, std::exception_ptr& thrown);

    Connection connection_;
    std::vector<std::string> waiting_;
    std::vector<std::string> discarded_;
    std::uint64_t statements_ = 0;
};

std::unique_ptr<sql::Statement> make_statement(Session& session, const std::string& sql, sql::Author author);
std::unique_ptr<Cursor> make_cursor(Session& session, const std::string& sql);

}  // namespace rh::postgres
