#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apply/runtime.hpp"
#include "mapping/images.hpp"

namespace rh {

/// The exits of one table, in the order in which they are called.
using Exits = std::vector<std::unique_ptr<Exit>>;

inline bool has_after_row_point(const Exit& exit) {
    return (exit.points() & (bit_of(Point::AfterInsert) | bit_of(Point::AfterUpdate) | bit_of(Point::AfterDelete))) !=
           0;
}

/// How one version of a source table goes into its target. Working it out changes nothing, so `check` does it too.
struct TablePlan {
    /// With an empty `exits` it creates them, and they can add columns. `previous` is that of the version before.
    TablePlan(Runtime& runtime, const PipelineConfig& pipeline, const SourceTable& source, Target& target, Exits& exits,
              const TablePlan* previous);
    /// The same, where the table has been described already.
    TablePlan(Runtime& runtime, const PipelineConfig& pipeline, const SourceTable& source,
              std::optional<TableFacts> in_target, Target& target, Exits& exits, const TablePlan* previous);
    /// That of one of the rule's `routes`. Its final image starts with the columns of `own`.
    TablePlan(const PipelineConfig& pipeline, const SourceTable& source, Target& target, const Exits& exits,
              const TablePlan& own, const std::string& route);
    TablePlan(const TablePlan&) = delete;
    TablePlan& operator=(const TablePlan&) = delete;

    /// What the catalog says of the table, or will once it has been created.
    [[nodiscard]] TableFacts facts() const;
    /// The final image, with its key only where the target has one row for each.
    [[nodiscard]] Table stored_table(const TableRule& rule) const;

    std::optional<TableFacts> existing;
    std::string schema;                       ///< The one that the table is meant to be in; empty for the default.
    std::vector<std::string> former_targets;  ///< Its names before the source table was renamed, oldest first.
    TargetMapping shape;
    std::optional<ImageMapper> images;
};

}  // namespace rh
