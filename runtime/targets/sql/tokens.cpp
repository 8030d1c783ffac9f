#include "targets/sql/tokens.hpp"

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace rh::sql {
namespace {

using Kind = Token::Kind;

bool is_word_byte(char c) {
    const auto byte = static_cast<unsigned char>(c);
    return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

bool is_blank(char c) {
    return std::isspace(static_cast<unsigned char>(c)) != 0;
}

std::size_t end_of(std::string_view sql, std::string_view closer, std::size_t from) {
    const std::size_t at = sql.find(closer, from);
    return at == std::string_view::npos ? sql.size() : at + closer.size();
}

std::size_t quoted_end(std::string_view sql, std::size_t opening, bool backslash_escapes) {
    for (std::size_t at = opening + 1; at < sql.size(); ++at) {
        if (sql[at] == '\\' && backslash_escapes) {
            ++at;
        } else if (sql[at] == sql[opening] && (++at == sql.size() || sql[at] != sql[opening])) {
            return at;
        }
    }
    return sql.size();
}

std::size_t nested_comment_end(std::string_view sql) {
    int depth = 0;
    for (std::size_t at = 0; at + 1 < sql.size(); ++at) {
        const std::string_view pair = sql.substr(at, 2);
        if (pair != "/*" && pair != "*/") continue;
        depth += pair == "/*" ? 1 : -1;
        if (depth == 0) return at + 2;
        ++at;
    }
    return sql.size();
}

/// The length of a leading `$tag$`, or 0.
std::size_t dollar_tag(std::string_view sql) {
    if (sql.size() < 2 || sql[0] != '$' || std::isdigit(static_cast<unsigned char>(sql[1])) != 0) return 0;
    for (std::size_t at = 1; at < sql.size() && is_word_byte(sql[at]); ++at) {
        if (sql[at] == '$') return at + 1;
    }
    return 0;
}

Token first_token(std::string_view sql, TargetKind dialect) {
    const bool postgres = dialect == TargetKind::Postgres;
    const bool mariadb = dialect == TargetKind::Mariadb;
    const auto take = [&](Kind kind, std::size_t length) { return Token{kind, sql.substr(0, length)}; };
    const char first = sql.front();

    if (is_blank(first)) return take(Kind::Blank, 1);
    const bool dashes = sql.starts_with("--") && (!mariadb || sql.size() == 2 || is_blank(sql[2]));
    if (dashes || (mariadb && first == '#')) {
        return take(Kind::Blank, sql.find_first_of(postgres ? "\r\n" : "\n"));
    }
    // MariaDB runs what these comments hold.
    if (mariadb && (sql.starts_with("/*!") || sql.starts_with("/*M!"))) return take(Kind::Symbol, 2);
    if (sql.starts_with("/*")) return take(Kind::Blank, postgres ? nested_comment_end(sql) : end_of(sql, "*/", 2));
    if (first == '\'' || first == '"') return take(Kind::Quoted, quoted_end(sql, 0, mariadb));
    if (first == '`' && !postgres) return take(Kind::Quoted, quoted_end(sql, 0, false));
    if (first == '[' && dialect == TargetKind::Sqlite) return take(Kind::Quoted, end_of(sql, "]", 1));
    if (postgres) {
        if (sql.starts_with("E'") || sql.starts_with("e'")) return take(Kind::Quoted, quoted_end(sql, 1, true));
        if (const std::size_t tag = dollar_tag(sql)) return take(Kind::Quoted, end_of(sql, sql.substr(0, tag), tag));
    }
    if (sql.starts_with("??")) return take(Kind::Symbol, 2);
    if (!is_word_byte(first)) return take(Kind::Symbol, 1);
    return take(Kind::Word, std::find_if_not(sql.begin(), sql.end(), is_word_byte) - sql.begin());
}

/// Whether the tokens begin a trigger or a function whose body holds semicolons and is not yet closed by `; END`.
bool is_inside_body(const std::vector<Token>& tokens, TargetKind dialect) {
    if (tokens.size() < 3 || !tokens[0].is("create")) return false;
    if (tokens.back().is("end") && tokens[tokens.size() - 2].is(";")) return false;
    if (dialect == TargetKind::Sqlite) return tokens[1].is("trigger") || tokens[2].is("trigger");
    return std::adjacent_find(tokens.begin(), tokens.end(), [&](const Token& a, const Token& b) {
               return a.is("begin") && (dialect == TargetKind::Mariadb || b.is("atomic"));
           }) != tokens.end();
}

}  // namespace

bool Token::is(std::string_view word) const {
    return equal_ignoring_case(text, word);
}

std::vector<Token> tokenize(std::string_view sql, TargetKind dialect) {
    std::vector<Token> tokens;
    while (!sql.empty()) {
        tokens.push_back(first_token(sql, dialect));
        sql.remove_prefix(tokens.back().text.size());
    }
    return tokens;
}

std::vector<std::string_view> split_statements(std::string_view script, TargetKind dialect) {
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

bool has_word(std::string_view sql, std::string_view word, TargetKind dialect) {
    const std::vector<Token> tokens = tokenize(sql, dialect);
    return std::any_of(tokens.begin(), tokens.end(), [&](const Token& token) { return token.is(word); });
}

std::string quote_name(std::string_view name, TargetKind dialect) {
    const char mark = dialect == TargetKind::Mariadb ? '`' : '"';
    std::string quoted(1, mark);
    for (const char c : name) quoted.append(c == mark ? 2 : 1, c);
    return quoted + mark;
}

std::string quote_names(const std::vector<std::string>& names, TargetKind dialect) {
    std::string list;
    for (const std::string& name : names) list += (list.empty() ? "" : ", ") + quote_name(name, dialect);
    return list;
}

std::string placeholder(std::size_t number, TargetKind dialect) {
    return dialect == TargetKind::Postgres ? "$" + std::to_string(number) : "?";
}

}  // namespace rh::sql
