#include <fmt/core.h>

#include <iterator>
#include <string>
#include <vector>

#include "support/codec.hpp"
#include "targets/mariadb/dialect.hpp"
#include "targets/mariadb/statement.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::mariadb {
namespace {

/// The server sets room aside for all the rest of a list at each of its statements.
constexpr std::size_t list_bytes = 128 << 10;

/// Strings go as hexadecimal digits, so nothing in a value can be read as SQL.
void append_literal(std::string& sql, Value value) {
    if (value.is_string()) {
        sql.append(value.kind() == Value::Kind::Text ? "_utf8mb4 x'" : "_binary x'");
        sql.append(to_hex(value.as_string())) += '\'';
    } else if (value.kind() == Value::Kind::Integer) {
        sql += std::to_string(value.as_integer());
    } else if (value.kind() == Value::Kind::Real) {
        fmt::format_to(std::back_inserter(sql), "{:.16e}", value.as_real());
    } else {
        sql += "NULL";
    }
}

class StatementList final : public sql::SetStatement {
public:
    StatementList(Connection& connection, const std::string& sql) : connection_(connection), pieces_(1) {
        for (const sql::Token& token : sql::tokenize(sql, sql_dialect(connection.flavor()))) {
            if (token.is("?")) {
                pieces_.emplace_back();
            } else {
                pieces_.back() += token.text;
            }
        }
    }

    std::optional<std::uint64_t> run(Row parameters, std::size_t width, std::uint64_t /*expected*/) override {
        std::vector<std::string> lists(1);
        for (; !parameters.empty(); parameters = parameters.subspan(width)) {
            if (lists.back().size() >= list_bytes) lists.emplace_back();
            std::string& list = lists.back();
            if (!list.empty()) list += ';';
            for (std::size_t at = 0; at < width; ++at) append_literal(list += pieces_[at], parameters[at]);
            list += pieces_.back();
            if (list.size() + 16 > connection_.packet_limit()) return std::nullopt;
        }
        return connection_.run_lists(lists);
    }

private:
    Connection& connection_;
    std::vector<std::string> pieces_;  ///< The text around the parameters.
};

}  // namespace

std::unique_ptr<sql::SetStatement> make_statement_list(Connection& connection, const std::string& sql) {
    return std::make_unique<StatementList>(connection, sql);
}

}  // namespace rh::mariadb
