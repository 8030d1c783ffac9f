#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/privacy/handling.hpp"
#include "apply/privacy/records.hpp"
#include "apply/row/table_plan.hpp"

namespace rh {

/// What is being held against a table's record.
struct Sight {
    enum class Kind {
        Rules,    ///< The configuration, with no word on which columns the source has.
        Catalog,  ///< All columns that the source has today. Changes that are yet to be applied can be older.
        Change,   ///< One change, which shows all columns only if it is an insert.
    };

    Kind kind = Kind::Rules;
    const Change* change = nullptr;
};

/// Holds what an entry would now do with a table against the record of what it has done. It changes nothing.
class TablePrivacy {
public:
    /// `records` include those of the plan's table.
    TablePrivacy(const Runtime& runtime, const PipelineConfig& pipeline, const SourceTable& source,
                 const TablePlan& plan, Target& target, const std::vector<state::TableRecord>& records, Sight sight);
    /// Before the source has told anything.
    TablePrivacy(const Runtime& runtime, const PipelineConfig& pipeline, const Destination& destination, Target& target,
                 const state::TableRecord* stored);

    [[nodiscard]] const std::optional<state::TableRecord>& stored() const { return stored_; }

    /// These three tell why the source's columns must not be written, if there is a reason.
    [[nodiscard]] std::optional<Failure> undeclared_columns() const;
    [[nodiscard]] std::optional<Failure> new_columns() const;
    [[nodiscard]] std::optional<Failure> lost_column() const;

    enum class Reload { None, Cleared, KeptRows };
    /// Where the target holds values that were written under another rule. `others` are the tables of the exits.
    [[nodiscard]] std::optional<Failure> changed_rule(const std::vector<Table>& others = {},
                                                      Reload reload = Reload::None) const;

    /// The record once the table is written so.
    [[nodiscard]] state::TableRecord next_record() const;
    /// The columns that a stop has found new or gone, which the next start must know of.
    [[nodiscard]] std::vector<state::ColumnRecord> findings() const;

    /// The source columns that call for another look as soon as a change has one.
    [[nodiscard]] std::vector<std::size_t> awaited_columns(const state::TableRecord& next) const;
    /// Those that do as soon as an insert lacks one.
    [[nodiscard]] std::vector<std::size_t> expected_columns() const;

private:
    void adopt(const state::TableRecord* stored);
    [[nodiscard]] const state::ColumnRecord* row_of(const Handling& handling, const state::TableRecord& record) const;
    [[nodiscard]] bool is_told_by_value(const Handling& handling) const;
    [[nodiscard]] bool is_sent(const Handling& handling) const;
    [[nodiscard]] bool is_whole() const;
    [[nodiscard]] bool is_undeclared(const Handling& handling) const;
    [[nodiscard]] bool is_new(const Handling& handling) const;
    [[nodiscard]] bool is_lost(const Handling& handling) const;
    [[nodiscard]] bool is_outdated(const Handling& handling) const;
    [[nodiscard]] bool is_superseded(const Handling& handling) const;
    [[nodiscard]] std::string names_where(bool (TablePrivacy::*holds)(const Handling&) const) const;
    [[nodiscard]] std::string what_changed(const Handling& handling) const;
    [[nodiscard]] bool has_old_values(const Table& table, const Handling& handling, bool counts_nulls) const;
    [[nodiscard]] std::optional<Failure> old_values(const std::vector<Table>& others, Reload reload) const;
    [[nodiscard]] std::optional<Failure> old_values_under(const state::TableRecord& record, const Table& table,
                                                          const std::vector<Table>& others, Reload reload) const;
    [[nodiscard]] std::optional<Failure> old_values_in_routes(Reload reload) const;
    [[nodiscard]] std::optional<Failure> old_values_of_predecessor(const std::vector<Table>& others,
                                                                   Reload reload) const;
    [[nodiscard]] std::string refresh_command() const;

    const Runtime& runtime_;
    const PipelineConfig& pipeline_;
    const TableRule& rule_;
    Target& target_;
    const Table* source_ = nullptr;
    const Table* in_target_ = nullptr;
    std::vector<std::string> key_;
    Sight sight_;
    std::vector<Handling> handlings_;
    std::optional<state::TableRecord> stored_;
    state::TableRecord known_;  ///< `stored_` under today's names, with what the target's table adds to it.
};

Failure undeclared_failure(const TableRule& rule, const Table& source, const std::string& columns);

/// The tables that a table's exits declare.
std::vector<Table> tables_of(const Exits& exits);

}  // namespace rh
