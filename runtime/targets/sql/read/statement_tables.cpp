#include "targets/sql/read/statement_tables.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "support/text.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::sql {
namespace {

/// Words of SQL that a parenthesis can follow, and built-in functions that use no table.
bool is_harmless_before_parenthesis(const Token& word) {
    return word.kind == Token::Kind::Symbol ||
           word.is_one_of({"select", "from",     "join", "on",   "using", "where",  "and",
                           "or",     "not",      "in",   "any",  "all",   "exists", "values",
                           "set",    "conflict", "when", "then", "else",  "by",     "array"}) ||
           word.is_one_of({"cast",   "coalesce", "nullif", "ifnull", "count",    "min",     "max",   "sum",    "avg",
                           "rh_add", "abs",      "round",  "least",  "greatest", "lower",   "upper", "trim",   "length",
                           "substr", "concat",   "now",    "unnest", "decimal",  "numeric", "char",  "varchar"});
}

class StatementReader {
public:
    StatementReader(std::string_view sql, const SqlDialect& dialect, bool folds_case)
        : words_(tokenize(sql, dialect)), dialect_(dialect), folds_case_(folds_case) {
        std::erase_if(words_, [](const Token& token) { return token.kind == Token::Kind::Blank; });
    }

    StatementTables read() {
        const Token first = take();
        StatementTables tables{.changes_schema = first.is_one_of({"create", "alter", "drop", "rename"})};
        if (first.is_one_of({"insert", "replace", "merge", "update", "delete", "truncate"})) {
            while (peek().is_one_of({"into", "from", "only", "table", "or", "ignore", "replace", "abort", "fail"}))
                take();
            tables.written = take_name();
            if (tables.written.empty() || !writes_one_table(first)) return tables;
            tables.only_inserts = first.is("insert") && !has_one_of({"update", "replace"});
        } else if (!first.is("select") || has_one_of({"into"})) {
            return tables;
        }
        tables.is_plain = !calls_function(first.is("insert") && peek().is("(") ? at_ + 1 : at_);
        if (tables.is_plain) tables.read = take_tables_read();
        return tables;
    }

private:
    [[nodiscard]] Token peek(std::size_t ahead = 0) const {
        return at_ + ahead < words_.size() ? words_[at_ + ahead] : Token();
    }
    Token take() { return std::exchange(at_, at_ + 1) < words_.size() ? words_[at_ - 1] : Token(); }

    [[nodiscard]] bool has_one_of(std::initializer_list<std::string_view> sought) const {
        return std::ranges::any_of(words_, [&](const Token& word) { return word.is_one_of(sought); });
    }

    /// MariaDB can update or delete from several.
    [[nodiscard]] bool writes_one_table(const Token& verb) const {
        if (verb.is("update")) return peek().is("set") || peek(1).is("set") || (peek().is("as") && peek(2).is("set"));
        return verb.is("insert") || (verb.is("delete") && words_[1].is("from") && !peek().is(","));
    }

    [[nodiscard]] bool calls_function(std::size_t from) const {
        for (std::size_t at = std::max<std::size_t>(from, 2); at < words_.size(); ++at) {
            // MariaDB runs what stands in some comments, and can draw a number without a call.
            if (words_[at].is("/*") || words_[at].is("nextval") || words_[at].is("next")) return true;
            if (words_[at].is("(") && (!is_harmless_before_parenthesis(words_[at - 1]) || words_[at - 2].is(".")))
                return true;
        }
        return false;
    }

    /// Empty where no name stands here, or one that cannot be passed on as text.
    std::string take_name() {
        std::string name;
        for (const char* dot = "";; dot = ".") {
            const Token word = take();
            const bool is_quoted = word.kind == Token::Kind::Quoted && word.text.size() > 2;
            if (!is_quoted && word.kind != Token::Kind::Word) return {};
            const std::string part = is_quoted     ? std::string(word.text.substr(1, word.text.size() - 2))
                                     : folds_case_ ? lower(word.text)
                                                   : std::string(word.text);
            if (part.find(dialect_.name_quote()) != std::string::npos || !dialect_.name_too_long(part).empty())
                return {};
            name += dot + part;
            if (!peek().is(".")) return name;
            take();
        }
    }

    /// Each FROM must name one table. A list or a join is left to the exit to declare.
    std::optional<std::vector<std::string>> take_tables_read() {
        if (has_one_of({"join", "straight_join", "using", "table", "with"})) return std::nullopt;
        const auto ends_from = [](const Token& word) {
            return word.text.empty() ||
                   word.is_one_of({")", ";", "where", "group", "order", "limit", "for", "returning", "union"});
        };
        std::vector<std::string> read;
        while (at_ < words_.size()) {
            const Token word = take();
            // SQLite takes a table's name in the place of a list.
            if (word.is("in") && !peek().is("(")) return std::nullopt;
            if (!word.is("from") || words_[at_ - 2].is("distinct")) continue;
            read.push_back(take_name());
            const std::size_t alias = peek().is("as") ? 2 : 1;
            if (read.back().empty() || !(ends_from(peek()) || ends_from(peek(alias)))) return std::nullopt;
        }
        return read;
    }

    std::vector<Token> words_;
    const SqlDialect& dialect_;
    bool folds_case_;
    std::size_t at_ = 0;
};

}  // namespace

StatementTables read_statement_tables(std::string_view sql, const SqlDialect& dialect, bool folds_case) {
    return StatementReader(sql, dialect, folds_case).read();
}

}  // namespace rh::sql
