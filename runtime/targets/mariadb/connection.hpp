#pragma once

#include <mysql.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/target_config.hpp"
#include "ports/target.hpp"
#include "support/error.hpp"
#include "targets/sql/statement.hpp"

namespace rh::mariadb {

class Connection {
public:
    Connection(const TargetConfig& config, Access access);

    [[nodiscard]] MYSQL* handle() const { return connection_.get(); }
    [[nodiscard]] const std::string& database() const { return database_; }
    [[nodiscard]] std::size_t packet_limit() const { return packet_limit_; }

    /// Runs one of the runtime's statements as text. NULL comes back empty.
    std::vector<std::vector<std::string>> run(const std::string& sql);

    void begin();
    void commit();
    void rollback();
    /// Throws where the server may have ended the transaction: a write would then commit by itself.
    void check_transaction();
    /// The server drops a connection that sends more, which looks like a transient fault and would be tried for ever.
    void require_one_packet(std::size_t bytes, std::string_view what) const;
    /// Throws where the last statement cut or rounded a value with no more than a warning.
    void check_warnings(Author author);

    [[noreturn]] void raise(unsigned number, const char* state, const char* message, Author author);

private:
    void connect(const TargetConfig& config);

    std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection_{nullptr, mysql_close};
    std::string database_;
    std::size_t packet_limit_ = 0;
    bool in_transaction_ = false;
    std::optional<Failure> lost_;
};

/// Decides whose fault an error is.
Failure classify(unsigned number, std::string_view state, const std::string& message, Author author);

std::unique_ptr<sql::Statement> make_statement(Connection& connection, const std::string& sql, Author author);
/// Sends the parameters of many rows at once, and the server runs the statement for each in turn. Null for a server
/// that cannot.
std::unique_ptr<sql::SetStatement> make_bulk(Connection& connection, const std::string& sql);
std::unique_ptr<Cursor> make_cursor(Connection& connection, const std::string& sql);

}  // namespace rh::mariadb
