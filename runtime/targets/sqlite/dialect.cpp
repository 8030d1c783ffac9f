#include "targets/sqlite/dialect.hpp"

namespace rh::sqlite {
namespace {

using sql::Token;

class SqliteDialect final : public SqlDialect {
public:
    [[nodiscard]] std::string_view name() const override { return "SQLite"; }

    [[nodiscard]] std::optional<Token> special_token(std::string_view text) const override {
        if (text.front() == '`') return sql::quoted_token(text, 0, false);
        if (text.front() == '[') return sql::token_through(Token::Kind::Quoted, text, "]", 1);
        return std::nullopt;
    }
    [[nodiscard]] bool opens_body(std::span<const Token> tokens) const override {
        return tokens[1].is("trigger") || tokens[2].is("trigger");
    }

    [[nodiscard]] std::string name_too_long(std::string_view /*name*/) const override { return ""; }
    /// A transaction that writes has the whole file.
    [[nodiscard]] std::string_view lock_clause(bool /*is_shared*/) const override { return ""; }
    [[nodiscard]] bool mistakes_names_for_strings() const override { return true; }

    [[nodiscard]] bool has_add_column_if_not_exists() const override { return false; }
    [[nodiscard]] std::string_view stored_ddl_query() const override {
        return "SELECT tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY rowid";
    }

    [[nodiscard]] std::string exact_sum_type() const override { return ""; }
    [[nodiscard]] std::size_t most_parameters() const override { return SIZE_MAX; }
};

}  // namespace

const SqlDialect& sql_dialect() {
    static const SqliteDialect dialect;
    return dialect;
}

}  // namespace rh::sqlite
