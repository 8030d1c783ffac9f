#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "catalog/catalog.hpp"
#include "ports/source.hpp"
#include "ports/target.hpp"
#include "store/stops.hpp"

namespace rh::daemon {

/// What a map's targets hold of it. Each list has an item for each target.
struct Standing {
    Bookmarks bookmarks;
    std::vector<std::uint64_t> held;
    std::vector<std::uint64_t> waiting;
};

/// Looks at a map from outside the pipeline, through connections of its own, and changes nothing.
class Inspector {
public:
    Inspector(const Config& config, const MapConfig& map);

    Standing standing();
    std::vector<store::Stop> stops();
    /// Nothing where the source cannot tell.
    std::optional<Lag> lag(const Bookmarks& bookmarks);

private:
    const Config& config_;
    const MapConfig& map_;
    std::vector<std::unique_ptr<Target>> targets_;
    Catalog catalog_;
    std::unique_ptr<Source> source_;
};

}  // namespace rh::daemon
