#include <fmt/core.h>

#include <algorithm>

#include "drivers/list.hpp"
#include "exit_test/export/export_parts.hpp"
#include "mapping/plan.hpp"
#include "model/row_json.hpp"
#include "model/types/conform.hpp"
#include "state/own_table.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "targets/sql/dialect.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::exit_test {
namespace {

/// A mended exit can get further than the trial did, so a target with up to this many tables is described whole.
constexpr std::size_t most_idle_tables = 50;
/// A table that SQL names comes whole up to this size; of a larger one come the rows that share a value with the
/// change.
constexpr std::uint64_t most_rows_of_whole_table = 200;
constexpr std::size_t most_rows = 10'000;

/// Which of a table's rows a case needs, from the least to the most.
enum class Need { None, ByKey, Related };

/// The statements that made a table, with its indexes and triggers, where the database keeps them.
std::vector<std::string> statements_for(Target& database, const std::string& table) {
    std::vector<std::string> statements;
    const std::unique_ptr<Cursor> cursor = database.query(database.dialect().stored_ddl_query());
    while (const std::optional<Row> row = cursor->next()) {
        if (equal_ignoring_case((*row)[0].as_string(), table)) statements.emplace_back((*row)[1].as_string());
    }
    return statements;
}

/// The nearest that SQLite has to a server's table. Its defaults are not known, so NULL stands in for them unless
/// the failure can be about just that.
std::vector<std::string> statements_like(TableFacts facts, bool keeps_not_null) {
    for (Column& column : facts.table.columns) {
        const bool in_key = std::count(facts.table.key.begin(), facts.table.key.end(), column.name) > 0;
        column.nullable = column.nullable || column.generated == Generated::Computed || (!in_key && !keeps_not_null);
    }
    const std::unique_ptr<Target> local = open_target(local_target(), Access::ReadWrite);
    local->create_table(facts.table);
    std::vector<std::string> statements = statements_for(*local, facts.table.name);
    for (const std::vector<std::string>& key : facts.unique_keys)
        statements.push_back(local->sql_for_unique_index(facts.table.name, key));
    return statements;
}

class TargetCopy {
public:
    TargetCopy(Sandbox& sandbox, const TableRule& rule, std::span<const Trial> trials)
        : database_(sandbox.database()),
          rule_(rule),
          trials_(trials),
          own_name_(target_name(rule, *trials.front().change.table)),
          names_(database_.table_names()) {
        std::erase_if(names_, [](const std::string& name) { return state::is_own_table(name); });
    }

    void write(YAML::Emitter& out) {
        for (const Trial& trial : trials_) note_needs(trial);
        for (const std::string& route : rule_.routes) need(route, Need::ByKey);
        need(own_name_, Need::None);
        const std::size_t needed = tables_.size();
        for (const std::string& name : names_) {
            if (names_.size() <= most_idle_tables) need(name, Need::None);
        }
        // Children come first here, as their values tell which rows of their parents are needed.
        std::vector<KeptRows> given;
        const bool are_keys_final =
            std::ranges::all_of(trials_, [&](const Trial& trial) { return is_key_final(trial); });
        for (std::size_t index = needed; index-- > 0;) {
            KeptRows kept = rows_of(tables_[index]);
            if (!kept.rows.empty() || (is_own(kept.table) && are_keys_final)) given.push_back(std::move(kept));
        }
        write_setup(out);
        if (given.empty()) return;
        out << "given" << YAML::BeginMap;
        for (auto kept = given.rbegin(); kept != given.rend(); ++kept) {
            write_text(out, kept->table.name);
            out << (kept->rows.empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
            for (const std::vector<Value>& row : kept->rows) write_row(out, kept->table, row);
            out << YAML::EndSeq;
        }
        out << YAML::EndMap;
    }

private:
    struct Needed {
        TableFacts facts;
        Need need;
    };

    void note_needs(const Trial& trial) {
        note_values(trial.change.before);
        note_values(trial.change.after);
        if (trial.seen.final) note_values(trial.seen.final->rows.front());
        for (const Use& use : trial.seen.uses) {
            values_.insert(use.values.begin(), use.values.end());
            if (!use.table.empty()) need(use.table, use.is_lookup ? Need::Related : Need::ByKey);
            need_tables_in(use.statement);
        }
    }

    void note_values(Row row) {
        for (const Value value : row) {
            if (value.has_value()) values_.insert(text_of(value));
        }
    }

    void need_tables_in(const std::string& statement) {
        for (const sql::Token& token : sql::tokenize(statement, database_.dialect())) {
            const bool is_quoted = token.kind == sql::Token::Kind::Quoted && !token.text.starts_with('\'');
            const std::string_view word = is_quoted ? token.text.substr(1, token.text.size() - 2) : token.text;
            for (const std::string& name : names_) {
                if (equal_ignoring_case(name, word)) need(name, Need::Related);
            }
        }
    }

    /// Lists a table after those that its foreign keys point to.
    void need(const std::string& name, Need rows) {
        for (Needed& known : tables_) {
            if (equal_ignoring_case(known.facts.table.name, name)) known.need = std::max(known.need, rows);
        }
        if (!met_.insert(lower(name)).second) return;
        std::optional<TableFacts> facts = database_.describe(name);
        if (!facts) return;
        for (const std::string& parent : facts->references) need(parent, Need::ByKey);
        tables_.push_back({std::move(*facts), rows});
    }

    void write_setup(YAML::Emitter& out) const {
        const bool is_refusal = std::ranges::any_of(trials_, [](const Trial& trial) {
            return trial.seen.failure && trial.seen.failure->code == code::refused;
        });
        const bool keeps_ddl = !database_.dialect().stored_ddl_query().empty();
        out << "setup" << YAML::BeginSeq;
        for (const Needed& table : tables_) {
            for (const std::string& statement : keeps_ddl ? statements_for(database_, table.facts.table.name)
                                                          : statements_like(table.facts, is_refusal)) {
                const bool is_plain = printable(statement) == statement && statement.find('\'') == std::string::npos;
                out << (is_plain ? YAML::SingleQuoted : YAML::DoubleQuoted) << statement;
            }
        }
        out << YAML::EndSeq;
    }

    /// The images of the change by the target's names, as mapped and as far as the exits got with them.
    std::vector<std::vector<Value>> own_matches(const Table& table, const Trial& trial) {
        std::vector<std::vector<Value>> matches;
        const Plan plan = plan_target(rule_, *trial.change.table);
        std::vector<std::string> key = rule_.key.value_or(plan.key.value_or(table.key));
        if (key.empty()) key = table.column_names();
        const auto add = [&](const Table& image, Row row) {
            std::vector<Value> match(table.columns.size());
            for (const std::string& name : key) {
                const std::optional<std::size_t> from = image.find(name);
                const std::optional<std::size_t> to = table.find(name);
                if (from && to && fits(row[*from], table.columns[*to]))
                    match[*to] = conform(row[*from], table.columns[*to], arena_);
            }
            if (std::any_of(match.begin(), match.end(), [](Value value) { return !value.is_absent(); }))
                matches.push_back(std::move(match));
        };
        for (const Row source : {trial.change.before, trial.change.after}) {
            if (source.empty()) continue;
            std::vector<Value> mapped;
            for (const PlannedColumn& column : plan.columns)
                mapped.push_back(column.from == PlannedColumn::From::Source ? source[column.source] : Value());
            add(plan.table(), mapped);
        }
        for (const auto* image : {&trial.seen.final, &trial.seen.old_final}) {
            if (*image) add((*image)->table, (*image)->rows.front());
        }
        return matches;
    }

    bool fits(Value value, const Column& column) {
        try {
            conform(value, column, arena_);
            return true;
        } catch (const Error&) {
            return false;
        }
    }

    [[nodiscard]] bool is_needed(Row row, const Needed& needed, bool is_small) const {
        const Table& table = needed.facts.table;
        const auto is_known = [&](Value value) { return value.has_value() && values_.contains(text_of(value)); };
        if (needed.need == Need::Related) return is_small || std::any_of(row.begin(), row.end(), is_known);
        const auto is_known_key = [&](const std::vector<std::string>& key) {
            return !key.empty() && std::all_of(key.begin(), key.end(), [&](const std::string& name) {
                const std::optional<std::size_t> index = table.find(name);
                return index && is_known(row[*index]);
            });
        };
        return is_known_key(table.key) ||
               std::any_of(needed.facts.unique_keys.begin(), needed.facts.unique_keys.end(), is_known_key);
    }

    KeptRows rows_of(Needed needed) {
        const Table& table = needed.facts.table;
        // Another row can be in the way of the write by a second unique key.
        if (is_own(table) && !needed.facts.unique_keys.empty()) needed.need = std::max(needed.need, Need::ByKey);
        const std::unique_ptr<TargetTable> opened = database_.open_table(table);
        const Page page{.column = sorting_column(table)};
        KeptRows kept{table};
        const auto keep = [&](Row row) {
            if (kept.rows.size() < most_rows) kept.keep(row, arena_);
        };
        if (needed.need != Need::None) {
            const std::vector<Value> all(table.columns.size());
            const bool is_small = opened->count(all) <= most_rows_of_whole_table;
            opened->scan(all, page, [&](Row row) {
                if (is_needed(row, needed, is_small)) keep(row);
            });
        }
        if (is_own(table)) {
            for (const Trial& trial : trials_) {
                for (const std::vector<Value>& match : own_matches(table, trial)) opened->scan(match, page, keep);
            }
        }
        if (kept.rows.size() == most_rows)
            log::warning(
                fmt::format("the case has only the first {} rows that it may need of {}", most_rows, table.name));
        for (const std::vector<Value>& row : kept.rows) note_values(row);
        // Several scans can find one row.
        std::set<std::string> listed;
        if (is_own(table) || !table.key.empty())
            std::erase_if(kept.rows, [&](Row row) { return !listed.insert(row_as_json(table, row)).second; });
        return kept;
    }

    [[nodiscard]] bool is_own(const Table& table) const { return equal_ignoring_case(table.name, own_name_); }

    /// Where an exit failed before a later one could rewrite the key, the row is not found here: the test makes it.
    [[nodiscard]] bool is_key_final(const Trial& trial) const {
        const std::vector<ExitCall>& calls = trial.seen.calls;
        return calls.empty() || calls.back().exit == rule_.exits.back().name ||
               calls.back().callback.starts_with("after_") || trial.is_refusal;
    }

    Target& database_;
    const TableRule& rule_;
    std::span<const Trial> trials_;
    std::string own_name_;
    std::vector<std::string> names_;
    std::vector<Needed> tables_;
    std::set<std::string> met_;
    std::set<std::string> values_;
    Arena arena_;
};

}  // namespace

void write_target(YAML::Emitter& out, Sandbox& sandbox, const TableRule& rule, std::span<const Trial> trials) {
    TargetCopy(sandbox, rule, trials).write(out);
}

}  // namespace rh::exit_test
