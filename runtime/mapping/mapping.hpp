#pragma once

#include <cstdint>
#include <memory>

#include "mapping/images.hpp"
#include "mapping/sharing.hpp"
#include "ports/exit.hpp"

namespace rh {

/// What a write did to the target.
struct Written {
    enum class Kind : std::uint8_t { Nothing, Inserted, Updated, Deleted, Merged, Cleared };

    Kind kind = Kind::Nothing;  ///< Nothing where the target won a conflict.
    std::uint64_t rows = 1;
    MutableRow row;  ///< The row as written, where that is not the final image.
};

/// A change after its before exits, as the write that it has become.
struct Write {
    const Change& change;
    WriteKind kind;      ///< Never Mapped.
    MutableRow old_row;  ///< Finds the row: the old final image of an update, else the final image.
    MutableRow new_row;
    Arena& arena;
};

/// What the `conflict` rules need from the pipeline.
class ConflictHost {
public:
    virtual ~ConflictHost() = default;
    virtual bool exit_lets_source_win(ConflictKind kind, Row current) = 0;
    virtual void record(ConflictKind kind, bool source_won, Row current) = 0;
};

/// One way of writing final images to a table.
class Mapping {
public:
    virtual ~Mapping() = default;

    virtual Written write(const Write& write) = 0;
    virtual Written clear(const Change& change, Arena& arena) = 0;
    virtual void begin_snapshot() {}
    /// A write that fails has changed nothing, so it needs no savepoint.
    [[nodiscard]] virtual bool is_atomic() const = 0;
};

/// All of these outlive the mapping.
struct MappingParts {
    const TableRule& rule;
    const TargetMapping& shape;
    const ImageMapper& images;
    TargetTable& table;
    ConflictHost& conflicts;
    Sharing sharing;
};

/// Refuses a mapping or a conflict rule that lacks the key or the column that it works by.
void check_mapping(const TableRule& rule, const Table& final);

std::unique_ptr<Mapping> make_mapping(const MappingParts& parts);

}  // namespace rh
