#include "targets/sql/alter/clauses.hpp"

#include <algorithm>
#include <utility>

namespace rh::sql {

std::string Term::unquoted() const {
    if (text.size() < 2 || std::string_view("\"'`[").find(text.front()) == std::string_view::npos) return text;
    std::string content;
    for (std::size_t at = 1; at + 1 < text.size(); ++at) {
        content += text[at];
        if (text[at] == text.back()) ++at;
    }
    return content;
}

Clause::Clause(std::string_view sql, const SqlDialect& dialect) {
    std::string blanks;
    int depth = 0;
    for (const Token& token : tokenize(sql, dialect)) {
        if (depth > 0) {
            terms.back().text += token.text;
        } else if (token.kind == Token::Kind::Blank) {
            blanks += token.text;
        } else {
            terms.push_back({std::string(token.text), std::exchange(blanks, {})});
        }
        if (token.is("(")) ++depth;
        if (token.is(")") && depth > 0) --depth;
    }
}

std::optional<std::size_t> Clause::find(std::initializer_list<std::string_view> words) const {
    const auto found = std::search(terms.begin(), terms.end(), words.begin(), words.end(),
                                   [](const Term& term, std::string_view word) { return term.is(word); });
    if (found == terms.end()) return std::nullopt;
    return found - terms.begin();
}

void Clause::erase(std::size_t from, std::size_t to) {
    if (to < terms.size() && terms[to].blanks.empty()) terms[to].blanks = " ";
    terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(from), terms.begin() + static_cast<std::ptrdiff_t>(to));
}

void Clause::insert(std::size_t at, std::string text) {
    terms.insert(terms.begin() + static_cast<std::ptrdiff_t>(at), {std::move(text)});
}

std::string Clause::text() const {
    std::string sql;
    for (const Term& term : terms) sql += (sql.empty() ? "" : term.blanks) + term.text;
    return sql;
}

std::vector<Clause> clauses_in(const Term& group, const SqlDialect& dialect) {
    std::vector<Clause> clauses(1);
    Clause inside(std::string_view(group.text).substr(1, group.text.size() - 2), dialect);
    for (Term& term : inside.terms) {
        if (term.is(",")) {
            clauses.emplace_back();
        } else {
            clauses.back().terms.push_back(std::move(term));
        }
    }
    return clauses;
}

TableText::TableText(std::string_view creation, const SqlDialect& dialect) {
    const Clause statement(creation, dialect);
    for (const Term& term : statement.terms) {
        if (!parts.empty()) {
            options += term.blanks + term.text;
        } else if (term.is_group()) {
            parts = clauses_in(term, dialect);
        }
    }
}

std::string TableText::body() const {
    std::vector<std::string> texts;
    for (const Clause& part : parts) {
        if (!part.terms.empty()) texts.push_back(part.text());
    }
    return "(" + join(texts) + ")" + options;
}

}  // namespace rh::sql
