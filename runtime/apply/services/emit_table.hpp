#pragma once

#include <span>
#include <string>
#include <vector>

#include "apply/batch/queued_table.hpp"
#include "apply/commit/target_transaction.hpp"

namespace rh {

/// A table that exits emit rows to. In a batch, those writes that depend on what the table has are kept back, so that
/// one read serves them all.
class EmitTable final : private UndecidedWrites {
public:
    /// `declared` is how an exit has described it, or null.
    EmitTable(TargetTransaction& target, const std::string& name, const Table* declared);

    [[nodiscard]] const Table& definition() const { return table_.definition(); }
    /// Converts an exit's values, and refuses a row that cannot be written as `kind`.
    Row row_of(std::span<const NamedValue> named, WriteKind kind, Arena& arena);
    /// `row` must be in `arena`, which in a batch lasts as long as that.
    void write(Row row, WriteKind kind, Arena& arena);

private:
    struct Undecided {
        Row row;
        WriteKind kind;
    };

    EmitTable(TargetTransaction& target, const TableFacts& facts, const Table* declared);

    void decide() override;
    void make(Row row, WriteKind kind, Arena& arena);
    void add(Row amounts, Arena& arena);
    [[nodiscard]] bool touches_one(std::uint64_t rows) const;
    [[nodiscard]] bool is_in_key(std::size_t column) const;
    void check_for(WriteKind kind, Row row);

    WriteQueue& queue_;
    const TargetTraits& traits_;
    QueuedTable table_;
    std::vector<Value> match_;
    std::vector<Value> totals_;
    std::vector<Undecided> undecided_;
    Arena* batch_arena_ = nullptr;
};

}  // namespace rh
