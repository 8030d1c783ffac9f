#include "targets/sql/exit_sql.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <utility>

#include "support/error.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::sql {
namespace {

using Tokens = std::vector<Token>;

[[noreturn]] void refuse(std::string cause, std::string advice) {
    fail(Fault::Row, code::sql, std::move(cause), std::move(advice));
}

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) { return token.is(word); });
}

/// The first token after `at` that is not blank; an empty one at the end.
Token token_after(const Tokens& tokens, std::size_t at) {
    while (++at < tokens.size()) {
        if (tokens[at].kind != Token::Kind::Blank) return tokens[at];
    }
    return {};
}

void guard(const Token& first, const Token& second, TargetKind dialect) {
    if (is_one_of(first, {"begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release", "xa"})) {
        refuse(fmt::format("{} is not allowed: the runtime owns the transaction", first.text),
               "leave it out, and return a failure to undo the change");
    }
    const bool harmless_set =
        dialect == TargetKind::Postgres ? is_one_of(second, {"constraints", "local"}) : second.is("@");
    if (is_one_of(first, {"prepare", "execute", "deallocate", "discard", "reset", "use", "copy", "attach", "/*"}) ||
        (first.is("set") && !harmless_set)) {
        refuse(fmt::format("a statement that starts with {} is not allowed: it could change the runtime's connection",
                           first.text),
               "leave it out");
    }
}

bool commits_on_mariadb(const Token& first, const Token& second) {
    if (is_one_of(first, {"create", "drop"})) return !second.is("temporary");
    return is_one_of(
        first, {"alter",  "rename",   "truncate", "lock",  "unlock", "grant",   "revoke",    "analyze", "optimize",
                "repair", "check",    "flush",    "cache", "load",   "install", "uninstall", "backup",  "change",
                "stop",   "shutdown", "if",       "case",  "loop",   "while",   "repeat",    "for",     "declare"});
}

/// Follows parentheses, and turns `rh_add(a, b)` into a sum of two exact casts.
class SumRewriter {
public:
    explicit SumRewriter(TargetKind dialect)
        : type_(dialect == TargetKind::Postgres ? "numeric" : fmt::format("DECIMAL(65,{})", mariadb_sum_scale)) {}

    std::string rewrite(const Tokens& tokens, std::size_t at) {
        const Token& token = tokens[at];
        if (token.is("rh_add") && token_after(tokens, at).is("(")) {
            sum_opens_ = true;
            return "";
        }
        if (token.is("(") || token.is("[")) {
            commas_.push_back(std::exchange(sum_opens_, false) ? 0 : not_a_sum);
            if (commas_.back() == 0) return "(CAST(";
        } else if (token.is(",") && !commas_.empty() && commas_.back() != not_a_sum) {
            ++commas_.back();
            return " AS " + type_ + ") + CAST(";
        } else if ((token.is(")") || token.is("]")) && !commas_.empty()) {
            const int commas = commas_.back();
            commas_.pop_back();
            if (commas == 1) return " AS " + type_ + "))";
            if (commas != not_a_sum) refuse("rh_add takes two arguments", "correct the statement");
        }
        return std::string(token.text);
    }

private:
    static constexpr int not_a_sum = -1;

    std::string type_;
    std::vector<int> commas_;  ///< One for each open parenthesis.
    bool sum_opens_ = false;
};

bool is_numbered_parameter(const Tokens& tokens, std::size_t at) {
    const auto is_digit = [](char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; };
    const std::string_view text = tokens[at].text;
    if (text == "?") return at + 1 < tokens.size() && is_digit(tokens[at + 1].text[0]);
    return text.size() > 1 && text[0] == '$' && is_digit(text[1]);
}

}  // namespace

ExitSql translate_exit_sql(std::string_view sql, TargetKind dialect) {
    if (sql.find('\0') != std::string_view::npos) refuse("the statement holds a NUL", "pass the value as a parameter");
    const std::vector<std::string_view> statements = split_statements(sql, dialect);
    if (statements.size() != 1) {
        refuse(fmt::format("the text holds {} statements", statements.size()), "run one statement in each call");
    }
    const Tokens tokens = tokenize(statements.front(), dialect);
    const Token second = token_after(tokens, 0);
    guard(tokens.front(), second, dialect);

    ExitSql result;
    result.changes_schema = is_one_of(tokens.front(), {"create", "alter", "drop", "rename"});
    result.commits = dialect == TargetKind::Mariadb && commits_on_mariadb(tokens.front(), second);
    SumRewriter sums(dialect);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const Token& token = tokens[at];
        if (is_numbered_parameter(tokens, at)) refuse("the statement numbers a parameter", "write each one as ?");
        if (token.is("@") && at > 0 && tokens[at - 1].is("@") && tokens.front().is("set")) {
            refuse("SET of a system variable is not allowed: it would change the runtime's connection", "leave it out");
        }
        if (token.is("?")) {
            // The blanks keep `$1` apart from a word beside it, as in `LIMIT?`.
            const std::string mark = placeholder(++result.parameters, dialect);
            result.text += dialect == TargetKind::Postgres ? " " + mark + " " : mark;
        } else if (token.is("??")) {
            if (dialect != TargetKind::Postgres) {
                refuse("this database has no ? operator", "write a single ? for a parameter");
            }
            result.text += '?';
        } else if (dialect == TargetKind::Sqlite) {
            result.text += token.text;
        } else {
            result.text += sums.rewrite(tokens, at);
        }
    }
    // Both servers' protocols count them in 16 bits.
    if (dialect != TargetKind::Sqlite && result.parameters > UINT16_MAX)
        refuse("the statement has more than 65535 parameters", "split it into several");
    return result;
}

}  // namespace rh::sql
