#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "apply/batch/batch_policy.hpp"
#include "apply/row/table_writer.hpp"
#include "model/conversion/conversion.hpp"

namespace rh {

/// One of a rule's `routes`: a table like its own, which takes the final images of one version of that.
class Route {
public:
    /// Creates or alters the table.
    Route(TargetTransaction& target, const PipelineConfig& pipeline, const SourceTable& source, const Exits& exits,
          const TablePlan& own, const std::string& name, ConflictHost& conflicts);

    [[nodiscard]] const TablePlan& plan() const { return *plan_; }
    [[nodiscard]] const std::string& name() const { return plan_->shape.final.name; }
    [[nodiscard]] bool looks_first() const { return writer_->looks_first(); }
    TableWriter& writer() { return *writer_; }
    /// A final image with this table's columns and types.
    MutableRow fitted(MutableRow row, Arena& arena) const;

private:
    std::optional<TablePlan> plan_;
    std::optional<TableWriter> writer_;
    std::vector<std::pair<std::size_t, Converter>> conversions_;
};

}  // namespace rh
