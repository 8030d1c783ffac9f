#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rh {

/// Something that a database does on its own when a table is written. A foreign key is two of these, one at each end.
/// Tables are named as `Target::identify` names them, so a partition's reactions are those of its root.
struct Reaction {
    enum class Kind : std::uint8_t { Trigger, Rule, KeyToParent, KeyFromChild, DeferrableKey };
    /// Whether it acts on an ordinary write, on a quiet one, or on both.
    enum class When : std::uint8_t { Ordinary, Quiet, Always };

    Kind kind = Kind::Trigger;
    When when = When::Ordinary;
    std::string table;
    std::string name;

    std::string function;  ///< That a trigger calls, where the database has such.
    std::string call;      ///< A trigger's events and arguments, by which it is known under another name.
    std::string body;      ///< The text of a trigger or a rule, in which the tables that it writes are looked for.
    std::vector<std::string> arguments;
    std::string language;  ///< Of the function.
    /// Of its table, if it is a row trigger that comes before the write, and so can set them.
    std::vector<std::string> settable_columns;
    /// For a trigger that is on a part of its table: the partitions, at the lowest level, that have it and that do not.
    std::vector<std::string> partitions;
    std::vector<std::string> other_partitions;

    std::string other;                 ///< The table at the other end of a foreign key.
    std::vector<std::string> columns;  ///< Of the child, or of a deferrable key.
    std::vector<std::string> parent_columns;
    std::string on_update;  ///< `CASCADE`, `SET NULL` or `SET DEFAULT`; empty for a key that only refuses.
    std::string on_delete;
    bool is_deferred = false;

    /// Statements that make it Always and Ordinary. Empty where the database has none.
    std::string sql_for_always;
    std::string sql_for_ordinary;

    bool operator==(const Reaction&) const = default;

    [[nodiscard]] bool runs_code() const { return kind == Kind::Trigger || kind == Kind::Rule; }
    [[nodiscard]] bool is_foreign_key() const { return kind == Kind::KeyToParent || kind == Kind::KeyFromChild; }
    [[nodiscard]] bool cascades() const { return !on_update.empty() || !on_delete.empty(); }
    [[nodiscard]] const std::string& child() const { return kind == Kind::KeyToParent ? table : other; }
    [[nodiscard]] const std::string& parent() const { return kind == Kind::KeyToParent ? other : table; }
};

/// What is switched off for a write.
struct Quiet {
    bool triggers = false;  ///< And rules.
    bool keys = false;

    bool operator==(const Quiet&) const = default;

    [[nodiscard]] bool covers(const Reaction& reaction) const { return reaction.runs_code() ? triggers : keys; }
    [[nodiscard]] bool lets_act(const Reaction& reaction) const {
        return reaction.when == Reaction::When::Always || covers(reaction) == (reaction.when == Reaction::When::Quiet);
    }
};

}  // namespace rh
