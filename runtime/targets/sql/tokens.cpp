#include "targets/sql/tokens.hpp"

#include <algorithm>
#include <cctype>

#include "support/text.hpp"
#include "targets/sql/dialect.hpp"

namespace rh::sql {
namespace {

using Kind = Token::Kind;

Token first_token(std::string_view sql, const SqlDialect& dialect) {
    const auto take = [&](Kind kind, std::size_t length) { return Token{kind, sql.substr(0, length)}; };
    const char first = sql.front();
    if (std::isspace(static_cast<unsigned char>(first)) != 0) return take(Kind::Blank, 1);
    if (const std::optional<Token> special = dialect.special_token(sql)) return *special;
    if (sql.starts_with("--")) return take(Kind::Blank, sql.find('\n'));
    if (sql.starts_with("/*")) return token_through(Kind::Blank, sql, "*/", 2);
    if (first == '\'' || first == '"') return quoted_token(sql, 0, false);
    if (sql.starts_with("??")) return take(Kind::Symbol, 2);
    if (!is_word_byte(first)) return take(Kind::Symbol, 1);
    return take(Kind::Word, std::find_if_not(sql.begin(), sql.end(), is_word_byte) - sql.begin());
}

/// Whether the tokens begin a trigger or a function whose body holds semicolons and is not yet closed by `; END`.
bool is_inside_body(const std::vector<Token>& tokens, const SqlDialect& dialect) {
    if (tokens.size() < 3 || !tokens[0].is("create")) return false;
    if (tokens.back().is("end") && tokens[tokens.size() - 2].is(";")) return false;
    return dialect.opens_body(tokens);
}

}  // namespace

bool Token::is(std::string_view word) const {
    return equal_ignoring_case(text, word);
}

bool Token::is_one_of(std::initializer_list<std::string_view> words) const {
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) { return is(word); });
}

std::vector<Token> tokenize(std::string_view sql, const SqlDialect& dialect) {
    std::vector<Token> tokens;
    while (!sql.empty()) {
        tokens.push_back(first_token(sql, dialect));
        sql.remove_prefix(tokens.back().text.size());
    }
    return tokens;
}

std::vector<std::string_view> split_statements(std::string_view script, const SqlDialect& dialect) {
    std::vector<std::string_view> statements;
    std::vector<Token> open;
    const auto close = [&] {
        if (!open.empty()) statements.emplace_back(open.front().text.begin(), open.back().text.end());
        open.clear();
    };
    for (const Token& token : tokenize(script, dialect)) {
        if (token.is(";") && !is_inside_body(open, dialect)) {
            close();
        } else if (token.kind != Kind::Blank) {
            open.push_back(token);
        }
    }
    close();
    return statements;
}

bool has_word(std::string_view sql, std::string_view word, const SqlDialect& dialect) {
    const std::vector<Token> tokens = tokenize(sql, dialect);
    return std::any_of(tokens.begin(), tokens.end(), [&](const Token& token) { return token.is(word); });
}

bool is_word_byte(char c) {
    const auto byte = static_cast<unsigned char>(c);
    return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

Token token_through(Kind kind, std::string_view sql, std::string_view closer, std::size_t from) {
    const std::size_t at = sql.find(closer, from);
    return {kind, at == std::string_view::npos ? sql : sql.substr(0, at + closer.size())};
}

Token quoted_token(std::string_view sql, std::size_t opening, bool backslash_escapes) {
    for (std::size_t at = opening + 1; at < sql.size(); ++at) {
        if (sql[at] == '\\' && backslash_escapes) {
            ++at;
        } else if (sql[at] == sql[opening] && (++at == sql.size() || sql[at] != sql[opening])) {
            return {Kind::Quoted, sql.substr(0, at)};
        }
    }
    return {Kind::Quoted, sql};
}

}  // namespace rh::sql
