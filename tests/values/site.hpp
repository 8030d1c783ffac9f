#pragma once

#include <string>
#include <vector>

#include "harness/check.hpp"
#include "harness/project.hpp"
#include "servers/servers.hpp"

enum class Sql { Sqlite, Postgres, Mysql };

/// A target under test. One more server of a known dialect is one more of these in `every_target`.
struct TargetUnderTest {
    Sql sql;
    servers::Server& (*server)();
};

inline const TargetUnderTest sqlite_target{Sql::Sqlite, nullptr};
inline const TargetUnderTest postgres_target{Sql::Postgres, servers::shared_postgres};
inline const TargetUnderTest mariadb_target{Sql::Mysql, servers::shared_mariadb};
inline const std::vector<TargetUnderTest> every_target{sqlite_target, postgres_target, mariadb_target};

/// A project with an empty target.
struct Site : harness::Project {
    explicit Site(const TargetUnderTest& target) : dialect(target.sql) {
        if (target.server != nullptr) database = target.server().create_database();
        if (dialect == Sql::Mysql) sql("ALTER DATABASE CHARACTER SET utf8mb4");
    }

    /// `tables` is the inside of a YAML list, and `keys` are further lines of the subscription.
    void set(const std::string& tables, const std::string& keys = "") const {
        const std::string target =
            "target: {type: " + database.url.substr(0, database.url.find(':')) + ", url: '" + database.url + "'}\n";
        configure((dialect == Sql::Sqlite ? "" : target) + "tables: [" + tables + "]\n" + keys);
    }

    /// Asks the target through its own client.
    std::string sql(const std::string& statements) const {
        return dialect == Sql::Sqlite ? query(statements) : database.query(statements);
    }

    Sql dialect;
    servers::Database database;
};

/// A Debezium event with its schema part. `fields` are those of the row but `id`, and `row` is its members.
inline std::string debezium(const std::string& table, const std::string& fields, const std::string& row,
                            const std::string& connector = "postgresql") {
    const std::string payload =
        R"({"op":"c","source":{"connector":")" + connector + R"(","table":")" + table + R"("},"after":{)" + row + "}}";
    if (fields.empty()) return payload + "\n";
    return R"({"schema":{"fields":[{"field":"after","fields":[{"field":"id","type":"int32"},)" + fields +
           R"(]}]},"payload":)" + payload + "}\n";
}

inline std::string canal(const std::string& table, const std::string& types, const std::string& row) {
    return R"({"table":")" + table + R"(","type":"INSERT","mysqlType":{"id":"int",)" + types + R"(},"data":[{)" + row +
           "}]}\n";
}

inline std::string maxwell(const std::string& table, const std::string& row) {
    return R"({"database":"d","table":")" + table + R"(","type":"insert","data":{)" + row + "}}\n";
}
