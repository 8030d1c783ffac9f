#ifdef ROWHOOK_WITH_MARIADB

#include <mysql.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "servers/servers.hpp"
#include "support/codec.hpp"

namespace servers {
namespace {

std::string cell(const MYSQL_FIELD& field, const char* data, std::size_t length) {
    constexpr unsigned binary_charset = 63;
    if (data == nullptr) return "NULL";
    const std::string text(data, length);
    const bool is_bytes = field.charsetnr == binary_charset && field.type >= MYSQL_TYPE_TINY_BLOB;
    return is_bytes ? "x'" + rh::to_hex(text) + "'" : text;
}

/// Empty where the tests run on MariaDB.
std::string mysql_programs() {
    const char* const folder = std::getenv("ROWHOOK_TEST_MYSQL_BIN");
    return folder != nullptr ? folder : "";
}

class Mariadb final : public Server {
public:
    explicit Mariadb(std::vector<std::string> settings)
        : Server({"mariadb", "mysql", SIGTERM, SIGKILL}), settings_(std::move(settings)) {
        const std::string account = std::string(user) + "@'127.0.0.1'";
        folder_.write("init.sql", "CREATE USER IF NOT EXISTS " + account + " IDENTIFIED BY '" + password +
                                      "';\nGRANT ALL ON *.* TO " + account + " WITH GRANT OPTION;\n");
        std::vector<std::string> words = with_options("mariadb-install-db");
        words.emplace_back(uses_mysql() ? "--initialize-insecure" : "--skip-test-db");
        prepare_with(words);
        start_first();
    }

    std::string query(const std::string& database, const std::string& sql) const override {
        const std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection(mysql_init(nullptr), mysql_close);
        MYSQL* const handle = connection.get();
        const auto refuse = [&] { throw std::runtime_error(mysql_error(handle) + (" in: " + sql)); };
        mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
        if (mysql_real_connect(handle, "127.0.0.1", user, password, database.c_str(), port(), nullptr,
                               CLIENT_MULTI_STATEMENTS) == nullptr) {
            refuse();
        }
        std::string rows;
        const char* separator = "";
        for (int status = mysql_real_query(handle, sql.data(), sql.size()); status >= 0;
             status = mysql_next_result(handle)) {
            if (status > 0 || mysql_errno(handle) != 0) refuse();
            const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(handle),
                                                                          mysql_free_result);
            if (mysql_errno(handle) != 0) refuse();
            while (MYSQL_ROW row = result ? mysql_fetch_row(result.get()) : nullptr) {
                for (unsigned at = 0; at < mysql_num_fields(result.get()); ++at) {
                    rows += (at == 0 ? separator : "|") + cell(*mysql_fetch_field_direct(result.get(), at), row[at],
                                                               mysql_fetch_lengths(result.get())[at]);
                }
                separator = "; ";
            }
            if (mysql_more_results(handle) == 0) break;
        }
        if (mysql_errno(handle) != 0) refuse();
        return rows;
    }

private:
    [[nodiscard]] std::vector<std::string> with_options(const std::string& program) const {
        std::vector<std::string> words{uses_mysql() ? mysql_programs() + "/mysqld" : program,
                                       "--no-defaults",
                                       "--datadir=" + folder_.path("data"),
                                       "--tmpdir=" + folder_.folder(),
                                       "--skip-name-resolve",
                                       "--innodb-buffer-pool-size=64M",
                                       "--innodb-flush-log-at-trx-commit=2"};
        if (uses_mysql()) {
            words.insert(words.end(), {"--innodb-redo-log-capacity=32M", "--innodb-flush-method=nosync",
                                       "--skip-innodb-doublewrite", "--sync-binlog=0", "--skip-performance-schema",
                                       "--character-set-server=utf8mb4", "--collation-server=utf8mb4_0900_ai_ci"});
        } else {
            words.insert(words.end(), {"--innodb-log-file-size=16M", "--debug-no-sync"});
        }
        if (geteuid() == 0) words.emplace_back("--user=root");
        return words;
    }

    [[nodiscard]] std::vector<std::string> command() const override {
        const char* const debian = "/usr/sbin/mariadbd";
        std::vector<std::string> words = with_options(access(debian, X_OK) == 0 ? debian : "mariadbd");
        words.insert(words.end(), {"--bind-address=127.0.0.1", "--port=" + std::to_string(port()),
                                   "--socket=" + folder_.path("socket"), "--init-file=" + folder_.path("init.sql"),
                                   "--default-time-zone=+00:00"});
        // The X protocol would listen on every address. The rest is as MariaDB has it.
        if (uses_mysql()) words.insert(words.end(), {"--skip-mysqlx", "--tls-version=", "--max-allowed-packet=16M"});
        for (const std::string& setting : settings_) words.push_back("--" + setting);
        return words;
    }

    std::vector<std::string> settings_;
};

}  // namespace

std::unique_ptr<Server> start_mariadb(const std::vector<std::string>& settings) {
    return std::make_unique<Mariadb>(settings);
}

bool uses_mysql() {
    return !mysql_programs().empty();
}

Server& shared_mariadb() {
    static const std::unique_ptr<Server> server = start_mariadb();
    return *server;
}

}  // namespace servers

#endif
