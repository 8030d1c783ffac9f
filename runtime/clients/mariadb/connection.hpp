#pragma once

#include <mysql.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

namespace rh::mariadb {

struct Login {
    std::string url;
    std::string place;  ///< Of the URL, for messages.
    std::chrono::milliseconds lock_timeout;
    bool is_read_only = false;
};

class Connection {
public:
    explicit Connection(const Login& login);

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
    void connect(const Login& login);

    std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection_{nullptr, mysql_close};
    std::string database_;
    std::size_t packet_limit_ = 0;
    bool in_transaction_ = false;
    std::optional<Failure> lost_;
};

/// Decides whose fault an error is.
Failure classify(unsigned number, std::string_view state, const std::string& message, Author author);

}  // namespace rh::mariadb
