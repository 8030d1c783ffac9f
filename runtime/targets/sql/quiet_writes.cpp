// The part of SqlTarget that switches triggers and keys off for the tables that are written quietly.

#include <algorithm>
#include <utility>

#include "support/text.hpp"
#include "targets/sql/sql_target.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::sql {
namespace {

/// Whether a SELECT could write, through a function.
bool calls_function(const std::vector<Token>& words) {
    return std::adjacent_find(words.begin(), words.end(), [](const Token& name, const Token& next) {
               return next.is("(") && name.kind != Token::Kind::Symbol &&
                      !name.is_one_of({"select", "from", "join", "on", "using", "where", "and", "or", "not", "in",
                                       "any", "exists", "cast", "coalesce", "count", "min", "max", "sum", "rh_add"});
           }) != words.end();
}

/// The table of a plain INSERT, UPDATE or DELETE; empty for any other statement.
std::string written_table(const std::vector<Token>& words, bool folds_case) {
    if (!words.front().is_one_of({"insert", "replace", "merge", "update", "delete", "truncate"})) return {};
    auto word = std::find_if(words.begin() + 1, words.end(), [](const Token& token) {
        return !token.is_one_of({"into", "from", "only", "table", "or", "ignore", "replace", "abort", "fail"});
    });
    std::string name;
    for (; word != words.end(); word += 2) {
        if (word->kind == Token::Kind::Quoted && word->text.size() > 2) {
            name += word->text.substr(1, word->text.size() - 2);
        } else {
            name += folds_case ? lower(word->text) : std::string(word->text);
        }
        if (word + 1 == words.end() || !word[1].is(".")) break;
        name += '.';
    }
    return name;
}

}  // namespace

void SqlTarget::set_quiet_tables(QuietTables tables) {
    if (tables == *quiet_tables_) return;
    quiet_tables_ = std::make_shared<const QuietTables>(std::move(tables));
    shared_quiet_tables_->set(quiet_tables_);
    ++schema_version_;
}

const QuietTables::Entry* SqlTarget::quiet_entry(const std::string& table) {
    if (quiet_tables_->tables.empty()) return nullptr;
    const auto entry = quiet_tables_->tables.find(identify(table));
    return entry == quiet_tables_->tables.end() ? nullptr : &entry->second;
}

Quiet SqlTarget::quiet_of(const std::string& table) {
    const QuietTables::Entry* const entry = quiet_entry(table);
    return entry != nullptr ? entry->quiet : Quiet();
}

void SqlTarget::leave_out_quiet_keys(TableFacts& facts) {
    facts.declared_references = facts.references;
    const QuietTables::Entry* const entry = quiet_entry(facts.table.name);
    if (entry == nullptr || !entry->quiet.keys) return;
    facts.is_referenced = entry->is_referenced;
    std::erase_if(facts.references, [&](const std::string& parent) {
        return entry->parents.empty() || !entry->parents.contains(identify(parent));
    });
}

std::optional<Quiet> SqlTarget::manner_of(const TableFacts& facts) {
    if (quiet_tables_->tables.empty()) return has_switched_ ? std::optional(Quiet()) : std::nullopt;
    if (const QuietTables::Entry* const entry = quiet_entry(facts.table.name)) return entry->quiet;
    // A view has no reaction of its own, and passes a write on.
    const bool reacts = facts.has_triggers || quiet_tables_->reacting.contains(identify(facts.table.name));
    return reacts ? std::optional(Quiet()) : std::nullopt;
}

std::optional<Quiet> SqlTarget::manner_of(std::string_view statement) {
    if (quiet_tables_->tables.empty()) return has_switched_ ? std::optional(Quiet()) : std::nullopt;
    std::vector<Token> words = tokenize(statement, dialect_);
    std::erase_if(words, [](const Token& token) { return token.kind == Token::Kind::Blank; });
    if (words.empty() || (words.front().is("select") && !calls_function(words))) return std::nullopt;
    const std::string table = written_table(words, !traits().column_names_ignore_case);
    const bool is_a_name = !table.empty() && dialect_.name_too_long(table.substr(table.rfind('.') + 1)).empty();
    const std::optional<TableFacts> facts = is_a_name ? describe(table) : std::nullopt;
    return facts ? manner_of(*facts) : Quiet();
}

std::vector<std::string> SqlTarget::children_bound_to(const std::string& table) {
    const std::string parent = identify(table);
    const Quiet quiet = quiet_of(table);
    std::vector<std::string> children;
    for (const Reaction& reaction : survey({table}).reactions) {
        if (reaction.kind != Reaction::Kind::KeyFromChild || reaction.table != parent || !quiet.lets_act(reaction))
            continue;
        if (std::count(children.begin(), children.end(), reaction.other) == 0) children.push_back(reaction.other);
    }
    return children;
}

}  // namespace rh::sql
