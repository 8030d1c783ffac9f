#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/dry_run/dry_run.hpp"
#include "compare/verify/verify.hpp"
#include "mapping/plan.hpp"

namespace rh::comparison {

/// How the rows of one target table are told apart and compared. Rows are final images.
class RowComparator {
public:
    struct RowHash {
        std::uint64_t key = 0;
        std::uint64_t digest = 0;
    };

    /// It notes in `report` what it leaves out.
    RowComparator(DryRun& dry_run, const SourceTable& source, const std::vector<std::string>& ignored,
                  VerifiedTable& report);

    /// Learns from the first rows which columns are filled, and which differ from one call of the exits to the next.
    void survey(std::span<const Change> rows);

    [[nodiscard]] const TableRule& rule() const { return rule_; }
    [[nodiscard]] const Table& table() const { return final_; }
    [[nodiscard]] const std::optional<TableFacts>& existing() const { return existing_; }
    [[nodiscard]] bool has_key() const { return !final_.key.empty(); }
    [[nodiscard]] bool is_in_target(std::size_t column) const { return columns_[column].is_in_target; }
    [[nodiscard]] bool is_in_key(std::size_t column) const { return columns_[column].use == Use::Key; }
    [[nodiscard]] bool is_compared(std::size_t column) const { return columns_[column].use != Use::Ignored; }
    /// Whether the first rows had a value for it.
    [[nodiscard]] bool is_usual(std::size_t column) const { return columns_[column].use <= Use::Usual; }
    /// Whether `summarize` keeps a sum or a count in it.
    [[nodiscard]] bool is_total(std::size_t column) const;
    /// How the mapping fills a column; null where it does not.
    [[nodiscard]] const PlannedColumn* fill_of(std::size_t column) const { return columns_[column].fill; }

    /// Equal hashes mean equal rows. Rows with the same key and other digests need `differs`.
    [[nodiscard]] RowHash print_of_found(Row row) const;
    RowHash print_of_expected(Row row);
    /// Nothing where `image` and `fallback` both lack a part of the key.
    [[nodiscard]] std::optional<std::uint64_t> key_of(Row image, Row fallback = {}) const;
    /// The key of `row`, and all else absent.
    [[nodiscard]] std::vector<Value> match_of(Row row) const;

    /// Brings a value that the target gave into canonical form. One that does not fit stays as it is.
    [[nodiscard]] Value conformed(Value stored, std::size_t column, Arena& arena) const;
    [[nodiscard]] bool differs(Value expected, Value found, std::size_t column) const;
    /// Whether the target may store a value in other words than it was given, as it does with `jsonb`.
    [[nodiscard]] bool is_respelt(std::size_t column) const;

    /// Notes the columns for which no row has had a value.
    void note_unfilled() const;

private:
    enum class Use { Key, Usual, Rare, Ignored };
    struct ColumnUse {
        Use use = Use::Rare;
        const PlannedColumn* fill = nullptr;
        bool is_in_target = true;
        bool is_padded = false;  ///< Trailing blanks or zeros mean nothing in it.
        bool was_filled = false;
    };

    void ignore(std::size_t column, const std::string& reason);
    void ignore_by_configuration(const std::vector<std::string>& ignored);
    void sample(const Change& change);
    [[nodiscard]] Value bare(Value value, std::size_t column) const;

    DryRun& dry_run_;
    const TableRule& rule_;
    VerifiedTable& report_;
    TargetTraits traits_;
    Plan plan_;
    Table final_;
    std::optional<TableFacts> existing_;
    std::vector<ColumnUse> columns_;
    std::size_t samples_ = 0;
    std::vector<std::size_t> key_;  ///< In a table with none, all usual columns.
    std::vector<std::size_t> usual_;
    std::vector<std::size_t> rare_;
};

}  // namespace rh::comparison
