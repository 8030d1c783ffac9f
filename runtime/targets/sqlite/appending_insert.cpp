#include "targets/sqlite/appending_insert.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "targets/sql/table_sql.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::sqlite {
namespace {

/// No key follows it.
constexpr std::int64_t unknown = std::numeric_limits<std::int64_t>::max();

bool is_next(std::int64_t key, Value other) {
    return other.kind() == Value::Kind::Integer && other.as_integer() > key && other.as_integer() - 1 == key;
}

}  // namespace

bool AppendingInsert::suits(const sql::SqlTableInfo& layout, const std::string& shape, std::size_t most_parameters) {
    const std::vector<sql::Parameter> parameters = sql::write_table_sql(layout, shape).parameters;
    return parameters.size() > 1 && parameters.size() * rows_a_statement <= most_parameters &&
           std::ranges::any_of(parameters,
                               [&](sql::Parameter each) { return layout.columns[each.column].numbers_null; });
}

AppendingInsert::AppendingInsert(Connection& connection, const sql::SqlTableInfo& layout, std::string shape,
                                 std::unique_ptr<sql::SetStatement> with_keys)
    : connection_(connection), with_keys_(std::move(with_keys)) {
    const std::vector<sql::Parameter> parameters = sql::write_table_sql(layout, shape).parameters;
    while (!layout.columns[parameters[key_].column].numbers_null) ++key_;
    const std::size_t column = parameters[key_].column;
    highest_sql_ = fmt::format("SELECT max({}) FROM {}",
                               sql::quote_name(layout.columns[column].facts.name, layout.dialect), layout.quoted_name);
    shape[column] = '\0';
    append_sql_ = sql::write_table_sql(layout, shape, rows_a_statement).text;
}

std::optional<std::uint64_t> AppendingInsert::run(Row parameters, std::size_t width) {
    const std::size_t step = rows_a_statement * width;
    std::uint64_t inserted = 0;
    std::int64_t highest = unknown;
    for (; parameters.size() >= step; parameters = parameters.subspan(step)) {
        const Row rows = parameters.first(step);
        const bool is_run = are_consecutive(rows, width);
        if (is_run && highest == unknown) highest = highest_key();
        if (is_run && is_next(highest, rows[key_])) {
            inserted += append(rows, width);
            highest = rows[step - width + key_].as_integer();
            // Any other key would be a wrong row, so the set is to be undone.
            if (sqlite3_last_insert_rowid(connection_.handle()) != highest) return 0;
        } else {
            inserted += with_keys_->run(rows, width).value_or(0);
            highest = unknown;
        }
    }
    return inserted + with_keys_->run(parameters, width).value_or(0);
}

bool AppendingInsert::are_consecutive(Row rows, std::size_t width) const {
    if (rows[key_].kind() != Value::Kind::Integer) return false;
    for (std::size_t at = key_ + width; at < rows.size(); at += width) {
        if (!is_next(rows[at - width].as_integer(), rows[at])) return false;
    }
    return true;
}

std::int64_t AppendingInsert::highest_key() {
    if (!highest_) highest_.emplace(connection_, highest_sql_, sql::Author::Runtime);
    std::int64_t highest = unknown;
    while (highest_->step()) {
        if (const Value key = highest_->read().front(); key.has_value()) highest = key.as_integer();
    }
    return highest;
}

std::uint64_t AppendingInsert::append(Row rows, std::size_t width) {
    if (!append_) append_.emplace(connection_, append_sql_, sql::Author::Runtime);
    return append_->run_without(key_, rows, width);
}

}  // namespace rh::sqlite
