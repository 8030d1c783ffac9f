#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/files.hpp"
#include "harness/process.hpp"

/// Throwaway database servers. Each has its own folder and a free port on loopback, and ends with its object or
/// with the thread that started it.
namespace servers {

class Server;

/// A database on a server. It must not outlive the server.
struct Database {
    Server* server = nullptr;
    std::string name;
    std::string url;  ///< With the user and `Server::password`.

    /// Runs statements on a new connection, not through the product. Rows come back as `1|a|NULL`, joined by `; `,
    /// with bytes as `x'6162'` and booleans as 1 and 0.
    std::string query(const std::string& sql) const;
};

class Server {
public:
    static constexpr const char* user = "tester";
    static constexpr const char* password = "s3cret-word";

    virtual ~Server();

    /// A new, empty database.
    Database create_database();
    [[nodiscard]] int port() const { return port_; }

    /// A clean shutdown that ends the sessions.
    void stop();
    /// A crash: the next start recovers from the log.
    void kill();
    /// Starts again on the same port, and waits until the server answers.
    void start();
    void restart();

    virtual std::string query(const std::string& database, const std::string& sql) const = 0;

protected:
    struct Manner {
        std::string scheme;
        std::string first_database;
        int stop_signal = 0;
        int kill_signal = 0;
    };

    explicit Server(Manner manner) : manner_(std::move(manner)) {}

    [[nodiscard]] virtual std::vector<std::string> command() const = 0;
    /// Starts on a free port, and takes another if someone else was quicker.
    void start_first();
    [[nodiscard]] std::string url_of(const std::string& database) const;
    /// Runs a program to its end, and throws with its output if it fails.
    void prepare_with(const std::vector<std::string>& command) const;

    harness::Scratch folder_;

private:
    /// Returns the server's output if it ended before it answered.
    std::optional<std::string> try_start();
    void end(int signal);

    Manner manner_;
    int port_ = 0;
    int databases_ = 0;
    std::unique_ptr<harness::Process> process_;
};

/// `settings` are such as `wal_level=logical`. ROWHOOK_TEST_POSTGRES_BIN names the folder of another version's
/// programs; the default is the newest one installed.
std::unique_ptr<Server> start_postgres(const std::vector<std::string>& settings = {});
/// The folder of those programs.
std::string postgres_programs();
/// `settings` are such as `max_allowed_packet=1M`. Where ROWHOOK_TEST_MYSQL_BIN names the folder of MySQL's programs,
/// that server takes MariaDB's place.
std::unique_ptr<Server> start_mariadb(const std::vector<std::string>& settings = {});
bool uses_mysql();

/// One server for the whole test program, started at the first call. PostgreSQL has `wal_level=logical`.
Server& shared_postgres();
Server& shared_mariadb();

}  // namespace servers
