#pragma once

#include <memory>
#include <vector>

#include "drivers/list.hpp"
#include "schema/catalog.hpp"

namespace rh::cli {

/// A pipeline's targets, opened to be looked at or edited outside a run.
class OpenTargets {
public:
    OpenTargets(const PipelineConfig& pipeline, Access access);

    [[nodiscard]] std::size_t size() const { return targets_.size(); }
    Target& operator[](std::size_t index) { return *targets_[index]; }
    [[nodiscard]] std::vector<Target*> all() const;
    /// What a catalog needs.
    TargetTables tables();

private:
    const PipelineConfig& pipeline_;
    std::vector<std::unique_ptr<Target>> targets_;
};

}  // namespace rh::cli
