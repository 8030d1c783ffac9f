#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"
#include "targets/sql/tokens.hpp"

namespace rh {

/// How one database reads and spells SQL. It has no state and needs no connection. The defaults are what most
/// databases do.
class SqlDialect {
public:
    virtual ~SqlDialect() = default;

    /// The database's name in messages.
    [[nodiscard]] virtual std::string_view name() const = 0;

    // Reading SQL.

    /// The token that `text` starts with, where this database does not read it as the standard does.
    [[nodiscard]] virtual std::optional<sql::Token> special_token(std::string_view text) const = 0;
    /// Whether the first three or more tokens of a CREATE statement have opened a body that holds semicolons.
    [[nodiscard]] virtual bool opens_body(std::span<const sql::Token> tokens) const = 0;

    // Writing SQL.

    [[nodiscard]] virtual char name_quote() const { return '"'; }
    /// Why the name is too long, to follow it in a message. Empty where it is not.
    [[nodiscard]] virtual std::string name_too_long(std::string_view name) const = 0;
    /// The mark of a parameter, counted from 1.
    [[nodiscard]] virtual std::string placeholder(std::size_t /*number*/) const { return "?"; }
    /// What ends a SELECT that locks its rows.
    [[nodiscard]] virtual std::string_view lock_clause(bool is_shared) const = 0;
    /// What follows the table in an INSERT that names no column.
    [[nodiscard]] virtual std::string_view default_row() const { return " DEFAULT VALUES"; }
    /// A quoted name that is no column's is read as a string, unless its table stands before it.
    [[nodiscard]] virtual bool mistakes_names_for_strings() const { return false; }

    // DDL.

    [[nodiscard]] virtual bool has_add_column_if_not_exists() const { return true; }
    [[nodiscard]] virtual bool has_create_index_if_not_exists() const { return true; }
    /// Whether the database commits before a statement that starts with these tokens.
    [[nodiscard]] virtual bool commits_before(const sql::Token& /*first*/, const sql::Token& /*second*/) const {
        return false;
    }
    /// A query for the statements that made the tables, each after its table's name. Empty unless the database keeps
    /// them in a form that a test case's `setup` can run.
    [[nodiscard]] virtual std::string_view stored_ddl_query() const { return ""; }

    // The SQL of exits.

    /// Whether a SET with this token after it leaves the connection as the runtime needs it.
    [[nodiscard]] virtual bool is_harmless_set(const sql::Token& second) const { return second.is("@"); }
    [[nodiscard]] virtual bool has_question_mark_operator() const { return false; }
    /// The type in which `rh_add` is computed. Empty where the connection has a function of that name.
    [[nodiscard]] virtual std::string exact_sum_type() const = 0;
    /// What the protocol can count. A lower limit that the database reports itself is left to it.
    [[nodiscard]] virtual std::size_t most_parameters() const { return UINT16_MAX; }

    [[nodiscard]] std::string quote_name(std::string_view name) const { return enquote(name, name_quote()); }
    /// `"a", "b"`.
    [[nodiscard]] std::string quote_names(const std::vector<std::string>& names) const {
        std::string list;
        for (const std::string& name : names) list += (list.empty() ? "" : ", ") + quote_name(name);
        return list;
    }
};

}  // namespace rh
