#include "targets/sql/exit_sql.hpp"

#include <fmt/core.h>

#include <cctype>
#include <utility>

#include "support/error.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::sql {
namespace {

using Tokens = std::vector<Token>;

[[noreturn]] void refuse(std::string cause, std::string advice) {
    fail(Fault::Row, code::sql, std::move(cause), std::move(advice));
}

/// The first token after `at` that is not blank; an empty one at the end.
Token token_after(const Tokens& tokens, std::size_t at) {
    while (++at < tokens.size()) {
        if (tokens[at].kind != Token::Kind::Blank) return tokens[at];
    }
    return {};
}

void guard(const Token& first, const Token& second, const SqlDialect& dialect) {
    if (first.is_one_of({"begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release", "xa"})) {
        refuse(fmt::format("{} is not allowed: the runtime owns the transaction", first.text),
               "leave it out, and return a failure to undo the change");
    }
    if (first.is_one_of({"prepare", "execute", "deallocate", "discard", "reset", "use", "copy", "attach", "/*"}) ||
        (first.is("set") && !dialect.is_harmless_set(second))) {
        refuse(fmt::format("a statement that starts with {} is not allowed: it could change the runtime's connection",
                           first.text),
               "leave it out");
    }
}

/// Follows parentheses, and turns `rh_add(a, b)` into a sum of two exact casts.
class SumRewriter {
public:
    /// With no `type` the text stays as it is.
    explicit SumRewriter(std::string type) : type_(std::move(type)) {}

    std::string rewrite(const Tokens& tokens, std::size_t at) {
        const Token& token = tokens[at];
        if (type_.empty()) return std::string(token.text);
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

ExitSql translate_exit_sql(std::string_view sql, const SqlDialect& dialect) {
    if (sql.find('\0') != std::string_view::npos) refuse("the statement holds a NUL", "pass the value as a parameter");
    const std::vector<std::string_view> statements = split_statements(sql, dialect);
    if (statements.size() != 1) {
        refuse(fmt::format("the text holds {} statements", statements.size()), "run one statement in each call");
    }
    const Tokens tokens = tokenize(statements.front(), dialect);
    const Token second = token_after(tokens, 0);
    guard(tokens.front(), second, dialect);

    ExitSql result;
    result.changes_schema = tokens.front().is_one_of({"create", "alter", "drop", "rename"});
    result.commits = dialect.commits_before(tokens.front(), second);
    SumRewriter sums(dialect.exact_sum_type());
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const Token& token = tokens[at];
        if (is_numbered_parameter(tokens, at)) refuse("the statement numbers a parameter", "write each one as ?");
        if (token.is("@") && at > 0 && tokens[at - 1].is("@") && tokens.front().is("set")) {
            refuse("SET of a system variable is not allowed: it would change the runtime's connection", "leave it out");
        }
        if (token.is("?")) {
            // The blanks keep `$1` apart from a word beside it, as in `LIMIT?`.
            const std::string mark = dialect.placeholder(++result.parameters);
            result.text += mark == "?" ? mark : " " + mark + " ";
        } else if (token.is("??")) {
            if (!dialect.has_question_mark_operator()) {
                refuse("this database has no ? operator", "write a single ? for a parameter");
            }
            result.text += '?';
        } else {
            result.text += sums.rewrite(tokens, at);
        }
    }
    if (result.parameters > dialect.most_parameters())
        refuse(fmt::format("the statement has more than {} parameters", dialect.most_parameters()),
               "split it into several");
    return result;
}

}  // namespace rh::sql
