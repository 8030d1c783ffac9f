#pragma once

#include <memory>
#include <vector>

#include "catalog/catalog.hpp"
#include "target/open.hpp"

namespace rh::cli {

/// A map's targets, opened to be looked at or edited outside the pipeline.
class OpenTargets {
public:
    OpenTargets(const MapConfig& map, Access access);

    [[nodiscard]] std::size_t size() const { return targets_.size(); }
    Target& operator[](std::size_t index) { return *targets_[index]; }
    [[nodiscard]] std::vector<Target*> all() const;
    /// What a catalog needs.
    TargetTables tables();

private:
    const MapConfig& map_;
    std::vector<std::unique_ptr<Target>> targets_;
};

}  // namespace rh::cli
