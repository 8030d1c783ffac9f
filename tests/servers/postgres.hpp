#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "servers/servers.hpp"

struct pg_conn;

namespace servers {

/// A connection that is kept, for a test that would spend its time on opening them.
class PostgresSession {
public:
    explicit PostgresSession(const std::string& url);
    /// As `Database::query`.
    std::string query(const std::string& sql) const;

private:
    std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

/// A PostgreSQL server that can be backed up and have standbys.
class Postgres final : public Server {
public:
    /// With a `primary` it is a standby of that server, and streams through a new physical slot named `standby`.
    explicit Postgres(std::vector<std::string> settings, std::string programs = postgres_programs(),
                      const Postgres* primary = nullptr);

    /// Stops, copies the data folder, and starts again.
    void back_up();
    /// Stops, and starts again on the last copy.
    void restore();
    /// A primary's database as this standby has it.
    [[nodiscard]] Database copy_of(const Database& database) { return {this, database.name, url_of(database.name)}; }

    std::string query(const std::string& database, const std::string& sql) const override;

private:
    void leave_root(const std::string& secret);
    void copy_folder(const std::string& from, const std::string& to);
    [[nodiscard]] std::vector<std::string> as_owner(std::vector<std::string> words) const;
    [[nodiscard]] std::vector<std::string> command() const override;

    std::vector<std::string> settings_;
    std::string programs_;
    std::vector<std::string> prefix_;
};

/// The programs of PostgreSQL 17 or later: those that ROWHOOK_TEST_NEW_POSTGRES_BIN names, or else the usual ones.
/// Where those are older it says that the test is skipped.
std::optional<std::string> new_postgres_programs();

}  // namespace servers
