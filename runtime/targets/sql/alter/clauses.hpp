#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "targets/sql/dialect.hpp"

/// Takes apart the DDL that a database prints, so that one thing can be changed and all the rest said again.
namespace rh::sql {

/// A token, or a pair of parentheses with all that is in it.
struct Term {
    std::string text;
    std::string blanks = " ";  ///< What comes before it, with comments.

    [[nodiscard]] bool is(std::string_view word) const { return equal_ignoring_case(text, word); }
    [[nodiscard]] bool is_group() const { return text.starts_with('('); }
    /// Without the quotes of a name, or of a literal in which a backslash means nothing.
    [[nodiscard]] std::string unquoted() const;
};

struct Clause {
    std::vector<Term> terms;

    Clause() = default;
    Clause(std::string_view sql, const SqlDialect& dialect);

    /// Where these words follow each other.
    [[nodiscard]] std::optional<std::size_t> find(std::initializer_list<std::string_view> words) const;
    [[nodiscard]] bool has_at(std::size_t at, std::string_view word) const {
        return at < terms.size() && terms[at].is(word);
    }
    void erase(std::size_t from, std::size_t to);
    void insert(std::size_t at, std::string text);
    [[nodiscard]] std::string text() const;
};

/// What the commas of a group part.
std::vector<Clause> clauses_in(const Term& group, const SqlDialect& dialect);

/// A CREATE TABLE statement.
struct TableText {
    std::vector<Clause> parts;  ///< The columns in their order, and then the constraints.
    std::string options;

    TableText(std::string_view creation, const SqlDialect& dialect);

    /// The parentheses and what follows them. Empty parts are left out.
    [[nodiscard]] std::string body() const;
};

}  // namespace rh::sql
