#ifdef ROWHOOK_WITH_POSTGRES

#include "servers/postgres.hpp"

#include <doctest/doctest.h>
#include <libpq-fe.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace servers {
namespace {

std::string cell(const PGresult* result, int row, int column) {
    constexpr Oid boolean = 16;
    constexpr Oid bytea = 17;
    if (PQgetisnull(result, row, column) != 0) return "NULL";
    std::string text = PQgetvalue(result, row, column);
    if (PQftype(result, column) == boolean) return text == "t" ? "1" : "0";
    return PQftype(result, column) == bytea ? "x'" + text.substr(2) + "'" : text;
}

}  // namespace

Postgres::Postgres(std::vector<std::string> settings, std::string programs, const Postgres* primary)
    : Server({"postgres", "postgres", SIGINT, SIGQUIT}),
      settings_(std::move(settings)),
      programs_(std::move(programs)) {
    const std::string secret = folder_.write("password", password);
    if (geteuid() == 0) leave_root(secret);
    if (primary == nullptr) {
        prepare_with(as_owner({programs_ + "/initdb", "-D", folder_.path("data"), "-U", user, "--pwfile", secret, "-A",
                               "password", "-E", "UTF8", "--locale=C", "--no-sync"}));
    } else {
        prepare_with(as_owner({programs_ + "/pg_basebackup", "-D", folder_.path("data"), "-d",
                               primary->url_of("postgres"), "--write-recovery-conf", "--create-slot", "--slot=standby",
                               "--checkpoint=fast", "--no-sync", "--no-manifest"}));
    }
    start_first();
}

void Postgres::back_up() {
    copy_folder("data", "backup");
}

void Postgres::restore() {
    copy_folder("backup", "data");
}

void Postgres::copy_folder(const std::string& from, const std::string& to) {
    stop();
    std::filesystem::remove_all(folder_.path(to));
    prepare_with(as_owner({"cp", "-a", from, to}));
    start();
}

PostgresSession::PostgresSession(const std::string& url) : connection_(PQconnectdb(url.c_str()), PQfinish) {
    PQsetNoticeProcessor(
        connection_.get(), [](void* /*argument*/, const char* /*message*/) {}, nullptr);
}

std::string PostgresSession::query(const std::string& sql) const {
    // A failed statement leaves the end of its results unread.
    while (PGresult* const rest = PQgetResult(connection_.get())) PQclear(rest);
    if (PQsendQuery(connection_.get(), sql.c_str()) != 1) throw std::runtime_error(PQerrorMessage(connection_.get()));
    std::string rows;
    const char* separator = "";
    while (const std::unique_ptr<PGresult, void (*)(PGresult*)> result{PQgetResult(connection_.get()), PQclear}) {
        if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
            throw std::runtime_error(PQresultErrorMessage(result.get()) + ("in: " + sql));
        }
        for (int row = 0; row < PQntuples(result.get()); ++row, separator = "; ") {
            for (int column = 0; column < PQnfields(result.get()); ++column) {
                rows += (column == 0 ? separator : "|") + cell(result.get(), row, column);
            }
        }
    }
    return rows;
}

std::string Postgres::query(const std::string& database, const std::string& sql) const {
    return PostgresSession(url_of(database)).query(sql);
}

/// PostgreSQL does not run as root.
void Postgres::leave_root(const std::string& secret) {
    const passwd* nobody = getpwnam("nobody");
    if (nobody == nullptr || chown(folder_.folder().c_str(), nobody->pw_uid, nobody->pw_gid) != 0 ||
        chown(secret.c_str(), nobody->pw_uid, nobody->pw_gid) != 0) {
        throw std::runtime_error("cannot hand the server's folder to the user nobody");
    }
    // A change of user clears the signal that ends a child with its parent, so it is set again.
    prefix_ = {"setpriv", "--reuid=" + std::to_string(nobody->pw_uid), "--regid=" + std::to_string(nobody->pw_gid),
               "--clear-groups", "--pdeathsig=QUIT"};
}

std::vector<std::string> Postgres::as_owner(std::vector<std::string> words) const {
    words.insert(words.begin(), prefix_.begin(), prefix_.end());
    return words;
}

std::vector<std::string> Postgres::command() const {
    std::vector<std::string> words{programs_ + "/postgres", "-D", folder_.path("data"), "-p", std::to_string(port())};
    for (const char* setting : {"listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "jit=off",
                                "shared_buffers=32MB", "dynamic_shared_memory_type=mmap", "timezone=UTC"}) {
        words.insert(words.end(), {"-c", setting});
    }
    for (const std::string& setting : settings_) words.insert(words.end(), {"-c", setting});
    return as_owner(std::move(words));
}

/// Debian keeps the server's programs off the PATH.
std::string postgres_programs() {
    const char* named = std::getenv("ROWHOOK_TEST_POSTGRES_BIN");
    if (named != nullptr && *named != '\0') return named;
    for (int version = 30; version >= 12; --version) {
        std::string folder = "/usr/lib/postgresql/" + std::to_string(version) + "/bin";
        if (access((folder + "/initdb").c_str(), X_OK) == 0) return folder;
    }
    return "/usr/bin";
}

std::optional<std::string> new_postgres_programs() {
    const char* named = std::getenv("ROWHOOK_TEST_NEW_POSTGRES_BIN");
    if (named != nullptr && *named != '\0') return named;
    const std::string version = harness::run({postgres_programs() + "/postgres", "--version"}).out;
    if (std::stoi(version.substr(version.find(')') + 1)) >= 17) return postgres_programs();
    MESSAGE("skipped: set ROWHOOK_TEST_NEW_POSTGRES_BIN to the bin folder of PostgreSQL 17 or later");
    return std::nullopt;
}

std::unique_ptr<Server> start_postgres(const std::vector<std::string>& settings) {
    return std::make_unique<Postgres>(settings);
}

Server& shared_postgres() {
    static const std::unique_ptr<Server> server =
        start_postgres({"wal_level=logical", "max_replication_slots=100", "max_wal_senders=20"});
    return *server;
}

}  // namespace servers

#endif
