#include "targets/postgres/dialect.hpp"

#include <algorithm>
#include <cctype>

namespace rh::postgres {
namespace {

using sql::Token;

std::size_t nested_comment_end(std::string_view text) {
    int depth = 0;
    for (std::size_t at = 0; at + 1 < text.size(); ++at) {
        const std::string_view pair = text.substr(at, 2);
        if (pair != "/*" && pair != "*/") continue;
        depth += pair == "/*" ? 1 : -1;
        if (depth == 0) return at + 2;
        ++at;
    }
    return text.size();
}

/// The length of a leading `$tag$`, or 0.
std::size_t dollar_tag(std::string_view text) {
    if (text.size() < 2 || text[0] != '$' || std::isdigit(static_cast<unsigned char>(text[1])) != 0) return 0;
    for (std::size_t at = 1; at < text.size() && sql::is_word_byte(text[at]); ++at) {
        if (text[at] == '$') return at + 1;
    }
    return 0;
}

class PostgresDialect final : public SqlDialect {
public:
    [[nodiscard]] std::string_view name() const override { return "PostgreSQL"; }

    [[nodiscard]] std::optional<Token> special_token(std::string_view text) const override {
        if (text.starts_with("--")) return Token{Token::Kind::Blank, text.substr(0, text.find_first_of("\r\n"))};
        if (text.starts_with("/*")) return Token{Token::Kind::Blank, text.substr(0, nested_comment_end(text))};
        if (text.starts_with("E'") || text.starts_with("e'")) return sql::quoted_token(text, 1, true);
        if (const std::size_t tag = dollar_tag(text))
            return sql::token_through(Token::Kind::Quoted, text, text.substr(0, tag), tag);
        return std::nullopt;
    }
    [[nodiscard]] bool opens_body(std::span<const Token> tokens) const override {
        const auto opens = [](const Token& a, const Token& b) { return a.is("begin") && b.is("atomic"); };
        return std::adjacent_find(tokens.begin(), tokens.end(), opens) != tokens.end();
    }

    [[nodiscard]] std::string name_too_long(std::string_view name) const override {
        return name.size() > 63 ? "is longer than the 63 bytes that PostgreSQL keeps" : "";
    }
    [[nodiscard]] std::string placeholder(std::size_t number) const override { return "$" + std::to_string(number); }
    [[nodiscard]] std::string_view lock_clause(bool is_shared) const override {
        return is_shared ? " FOR SHARE" : " FOR UPDATE";
    }

    [[nodiscard]] bool is_harmless_set(const Token& second) const override {
        return second.is_one_of({"constraints", "local"});
    }
    [[nodiscard]] bool has_question_mark_operator() const override { return true; }
    [[nodiscard]] std::string exact_sum_type() const override { return "numeric"; }
};

}  // namespace

const SqlDialect& sql_dialect() {
    static const PostgresDialect dialect;
    return dialect;
}

}  // namespace rh::postgres
