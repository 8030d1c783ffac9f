#include "targets/mariadb/survey.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <map>
#include <utility>

#include "support/text.hpp"
#include "targets/mariadb/dialect.hpp"

namespace rh::mariadb {
namespace {

constexpr const char* is_numbered =
    "column_default LIKE 'nextval(%)' AND data_type IN ('tinyint', 'smallint', 'mediumint', 'int', 'bigint', "
    "'decimal')";

void add_foreign_keys(Connection& connection, const std::set<std::string>& databases, TargetSurvey& survey) {
    std::map<std::vector<std::string>, Reaction> keys;
    std::set<std::string> with_children;
    for (const auto& row : connection.run(
             "SELECT constraint_schema, table_name, constraint_name, unique_constraint_schema, referenced_table_name, "
             "update_rule, delete_rule FROM information_schema.referential_constraints "
             "WHERE constraint_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')")) {
        if (!databases.contains(row[0]) && !databases.contains(row[3])) continue;
        with_children.insert(row[0]);
        keys[{row[0], row[1], row[2]}] = {.table = row[0] + "." + row[1],
                                          .name = row[2],
                                          .other = row[3] + "." + row[4],
                                          .on_update = row[5],
                                          .on_delete = row[6]};
    }
    for (const std::string& database : with_children) {
        for (const auto& row :
             connection.run(fmt::format("SELECT table_name, constraint_name, column_name, referenced_column_name "
                                        "FROM information_schema.key_column_usage WHERE table_schema = {} "
                                        "AND referenced_table_name IS NOT NULL ORDER BY ordinal_position",
                                        text_literal(database)))) {
            const auto key = keys.find({database, row[0], row[1]});
            if (key == keys.end()) continue;
            key->second.columns.push_back(row[2]);
            key->second.parent_columns.push_back(row[3]);
        }
    }
    for (auto& key : keys) survey.add_foreign_key(std::move(key.second));
}

}  // namespace

TargetSurvey survey_of(Connection& connection, const std::set<std::string>& databases) {
    // InnoDB cascades below the binary log.
    TargetSurvey survey{.logs_cascades = false};
    for (const std::string& database : databases) {
        for (const auto& row : connection.run(fmt::format(
                 "SELECT event_object_table, trigger_name, action_statement FROM information_schema.triggers "
                 "WHERE event_object_schema = {} ORDER BY 1, 2",
                 text_literal(database)))) {
            // Nothing switches a trigger off.
            survey.reactions.push_back(
                {.when = Reaction::When::Always, .table = database + "." + row[0], .name = row[1], .body = row[2]});
        }
        for (const auto& row : connection.run(
                 fmt::format("SELECT table_name FROM information_schema.columns WHERE table_schema = {} AND {}",
                             text_literal(database), is_numbered))) {
            survey.numbered.insert(database + "." + row[0]);
        }
    }
    add_foreign_keys(connection, databases, survey);
    return survey;
}

void read_spellings(Connection& connection, Namespaces& names) {
    for (const auto& row :
         connection.run("SELECT table_schema, table_name FROM information_schema.tables WHERE "
                        "table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')"))
        names.add_table(row[0], row[1], row[0] == connection.database());
}

std::vector<TableMark> read_marks(Connection& connection, const std::vector<std::string>& tables, bool ignores_case) {
    using Place = std::pair<std::string, std::string>;
    const auto place = [&](const std::string& database, const std::string& table) {
        return ignores_case ? Place(lower(database), lower(table)) : Place(database, table);
    };
    // What a name can mean, with the best last.
    const auto meanings = [&](const std::string& name) {
        std::vector<Place> places{place(connection.database(), name)};
        const std::size_t dot = name.find('.');
        if (dot != std::string::npos) places.push_back(place(name.substr(0, dot), name.substr(dot + 1)));
        return places;
    };
    std::map<std::string, std::vector<std::string>> by_database;
    for (const std::string& name : tables) {
        for (const Place& meant : meanings(name)) by_database[meant.first].push_back(text_literal(meant.second));
    }
    // The server narrows its search only by `=`.
    std::vector<std::string> queries;
    queries.reserve(by_database.size());
    for (const auto& [database, names] : by_database) {
        queries.push_back(fmt::format(
            "SELECT table_schema, table_name, coalesce(unix_timestamp(create_time), 0) FROM information_schema.tables "
            "WHERE table_schema = {} AND table_name {} ({})",
            text_literal(database), names.size() == 1 ? "=" : "IN", join(names)));
    }
    if (queries.empty()) return {};
    std::map<Place, TableMark> found;
    for (const auto& row : connection.run(join(queries, " UNION ALL ")))
        found[place(row[0], row[1])] = {std::stoll(row[2]), 1};
    std::vector<TableMark> marks;
    for (const std::string& name : tables) {
        TableMark& mark = marks.emplace_back();
        for (const Place& meant : meanings(name)) {
            if (const auto known = found.find(meant); known != found.end()) mark = known->second;
        }
    }
    return marks;
}

std::vector<Failure> advance_sequences_of(Connection& connection, const std::string& database, const std::string& table,
                                          bool only_asks) {
    // The server tells of a missing right only by refusing.
    if (only_asks) return {};
    const SqlDialect& dialect = sql_dialect(connection.flavor());
    const std::string quoted = dialect.quote_name(database) + "." + dialect.quote_name(table);
    std::vector<Failure> failures;
    for (const auto& row :
         connection.run(fmt::format("SELECT column_name, column_default FROM information_schema.columns "
                                    "WHERE table_schema = {} AND table_name = {} AND {}",
                                    text_literal(database), text_literal(table), is_numbered))) {
        const std::size_t opening = row[1].find('(');
        const std::string sequence = row[1].substr(opening + 1, row[1].find("`)") - opening);
        try {
            const auto limits = connection.run("SELECT increment, minimum_value, maximum_value FROM " + sequence).at(0);
            const std::string furthest =
                connection
                    .run(fmt::format("SELECT floor({0}({1})) FROM {2} WHERE {1} BETWEEN {3} AND {4}",
                                     limits[0].starts_with('-') ? "min" : "max", dialect.quote_name(row[0]), quoted,
                                     limits[1], limits[2]))
                    .at(0)
                    .at(0);
            // SETVAL ignores a value that the sequence has passed.
            if (!furthest.empty()) connection.run(fmt::format("SELECT SETVAL({}, {})", sequence, furthest));
        } catch (const Error& error) {
            if (error.failure().driver_code != ER_TABLEACCESS_DENIED_ERROR) throw;
            const std::string account = connection.run("SELECT current_user()").at(0).at(0);
            const std::size_t at = account.rfind('@');
            failures.push_back(
                {Fault::Fatal, code::target,
                 fmt::format("the user {} may not move the sequence {} past the rows of {}", account, sequence, quoted),
                 fmt::format("run `GRANT SELECT, INSERT ON {} TO {}@{};` on the target", sequence,
                             text_literal(account.substr(0, at)), text_literal(account.substr(at + 1)))});
        }
    }
    return failures;
}

}  // namespace rh::mariadb
