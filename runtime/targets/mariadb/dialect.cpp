#include "targets/mariadb/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/utf8.hpp"

namespace rh::mariadb {
namespace {

using sql::Token;

class MariadbDialect : public SqlDialect {
public:
    [[nodiscard]] std::string_view name() const override { return "MariaDB"; }

    [[nodiscard]] std::optional<Token> special_token(std::string_view text) const override {
        const char first = text.front();
        // Dashes start a comment only before a blank.
        if (text.starts_with("--") && text.size() > 2 && std::isspace(static_cast<unsigned char>(text[2])) == 0)
            return Token{Token::Kind::Symbol, text.substr(0, 1)};
        if (first == '#') return Token{Token::Kind::Blank, text.substr(0, text.find('\n'))};
        // The server runs what these comments hold.
        if (text.starts_with("/*!") || text.starts_with("/*M!")) return Token{Token::Kind::Symbol, text.substr(0, 2)};
        if (first == '\'' || first == '"' || first == '`') return sql::quoted_token(text, 0, first != '`');
        return std::nullopt;
    }
    [[nodiscard]] bool opens_body(std::span<const Token> tokens) const override {
        return std::any_of(tokens.begin(), tokens.end() - 1, [](const Token& token) { return token.is("begin"); });
    }

    [[nodiscard]] char name_quote() const override { return '`'; }
    [[nodiscard]] std::string name_too_long(std::string_view text) const override {
        return count_characters(text) > 64 ? fmt::format("is longer than the 64 characters that {} allows", name())
                                           : "";
    }
    [[nodiscard]] std::string_view lock_clause(bool is_shared) const override {
        return is_shared ? " LOCK IN SHARE MODE" : " FOR UPDATE";
    }
    [[nodiscard]] std::string_view default_row() const override { return " () VALUES ()"; }

    [[nodiscard]] bool commits_before(const Token& first, const Token& second) const override {
        if (first.is_one_of({"create", "drop"})) return !second.is("temporary");
        return first.is_one_of({"alter",   "rename",    "truncate", "lock",   "unlock", "grant",    "revoke",
                                "analyze", "optimize",  "repair",   "check",  "flush",  "cache",    "load",
                                "install", "uninstall", "backup",   "change", "stop",   "shutdown", "if",
                                "case",    "loop",      "while",    "repeat", "for",    "declare"});
    }

    [[nodiscard]] std::string exact_sum_type() const override {
        return "DECIMAL(65," + std::to_string(sum_scale) + ")";
    }
};

class MysqlDialect final : public MariadbDialect {
public:
    [[nodiscard]] std::string_view name() const override { return "MySQL"; }

    [[nodiscard]] bool has_add_column_if_not_exists() const override { return false; }
    [[nodiscard]] bool has_create_index_if_not_exists() const override { return false; }
    [[nodiscard]] bool commits_before(const Token& first, const Token& second) const override {
        return first.is_one_of({"import", "clone", "restart"}) || MariadbDialect::commits_before(first, second);
    }
};

}  // namespace

/// The sessions' `sql_mode` leaves backslashes their meaning.
std::string text_literal(const std::string& text) {
    std::string escaped;
    for (const char c : text) escaped.append(c == '\\' ? 2 : 1, c);
    return enquote(escaped, '\'');
}

const SqlDialect& sql_dialect(Flavor flavor) {
    static const MariadbDialect mariadb;
    static const MysqlDialect mysql;
    return flavor == Flavor::Mysql ? mysql : mariadb;
}

}  // namespace rh::mariadb
