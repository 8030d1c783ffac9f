#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "support/text.hpp"
#include "targets/mariadb/statement.hpp"

namespace rh::mariadb {
namespace {

/// The first version of MariaDB with JSON_TABLE. Every MySQL that can be a target has it.
constexpr unsigned long has_json_table_from = 100600;

/// Whether the primary key leads straight to the one row of each key.
bool reads_by_primary_key(const sql::SqlTableInfo& layout, const KeyedRead& read) {
    std::vector<std::size_t> columns = read.on;
    if (read.takes_last) columns.push_back(read.columns.back());
    std::vector<std::string> names;
    for (const std::size_t at : columns) {
        if (!layout.columns[at].facts.type.is_integer()) return false;
        names.push_back(layout.columns[at].facts.name);
    }
    const std::vector<std::string>& primary = layout.facts.table.key;
    return std::ranges::is_permutation(names, primary) && (!read.takes_last || names.back() == primary.back());
}

std::string join_sql(const sql::SqlTableInfo& layout, const KeyedRead& read) {
    const auto name = [&](std::size_t at) { return layout.dialect->quote_name(layout.columns[at].facts.name); };
    const auto has_key = [&](std::string_view table) {
        std::vector<std::string> conditions;
        for (std::size_t part = 0; part < read.on.size(); ++part)
            conditions.push_back(fmt::format("{}.{} = k.k{}", table, name(read.on[part]), part));
        return join(conditions, " AND ");
    };
    std::string sql = "SELECT k.number";
    for (const std::size_t at : read.columns) sql += ", t." + name(at);
    sql += " FROM JSON_TABLE(?, '$[*]' COLUMNS (number BIGINT PATH '$[0]'";
    for (std::size_t part = 0; part < read.on.size(); ++part)
        sql += fmt::format(", k{} BIGINT PATH '$[{}]'", part, part + 1);
    sql += fmt::format(")) k STRAIGHT_JOIN {} t FORCE INDEX (PRIMARY) ON {}", layout.quoted_name, has_key("t"));
    if (read.takes_last) {
        // Only an order by the whole index has it read backwards, where `max` would read every row of the key.
        std::vector<std::string> order;
        for (const std::string& column : layout.facts.table.key)
            order.push_back("l." + layout.dialect->quote_name(column) + " DESC");
        return sql + fmt::format(
                         " AND t.{0} = (SELECT l.{0} FROM {1} l FORCE INDEX (PRIMARY) WHERE {2} ORDER BY {3} LIMIT 1)",
                         name(read.columns.back()), layout.quoted_name, has_key("l"), join(order));
    }
    if (read.lock != RowLock::None) sql += layout.dialect->lock_clause(read.lock == RowLock::Shared);
    return sql;
}

class JoinRead final : public sql::SetQuery {
public:
    JoinRead(Connection& connection, const sql::SqlTableInfo& layout, const KeyedRead& read,
             std::unique_ptr<sql::SetQuery> otherwise)
        : statement_(
              make_statement(connection, join_sql(layout, read), read.is_for_exit ? Author::User : Author::Runtime)),
          otherwise_(std::move(otherwise)),
          width_(read.on.size()),
          most_bytes_(connection.packet_limit() / 2) {}

    void run(Row keys, RowSink& rows) override {
        if (std::ranges::any_of(keys, [](Value value) { return value.kind() != Value::Kind::Integer; }))
            return otherwise_->run(keys, rows);
        const std::size_t count = keys.size() / width_;
        for (std::size_t number = 0; number < count;) {
            std::string list;
            for (; number < count && list.size() < most_bytes_; ++number) {
                fmt::format_to(std::back_inserter(list), "{}[{}", list.empty() ? '[' : ',', number);
                for (const Value part : keys.subspan(number * width_, width_))
                    fmt::format_to(std::back_inserter(list), ",{}", part.as_integer());
                list += ']';
            }
            const Value parameter = Value::text(list += ']');
            statement_->run({&parameter, 1}, &rows);
        }
    }

private:
    std::unique_ptr<sql::Statement> statement_;
    std::unique_ptr<sql::SetQuery> otherwise_;
    std::size_t width_;
    std::size_t most_bytes_;
};

}  // namespace

std::unique_ptr<sql::SetQuery> make_join_read(Connection& connection, const sql::SqlTableInfo& layout,
                                              const KeyedRead& read, std::unique_ptr<sql::SetQuery> otherwise) {
    // MySQL refuses to lock the rows of a join with JSON_TABLE.
    const bool can_join = connection.flavor() == Flavor::Mysql
                              ? read.lock == RowLock::None
                              : mysql_get_server_version(connection.handle()) >= has_json_table_from;
    if (!otherwise || !can_join || !reads_by_primary_key(layout, read)) return otherwise;
    return std::make_unique<JoinRead>(connection, layout, read, std::move(otherwise));
}

}  // namespace rh::mariadb
