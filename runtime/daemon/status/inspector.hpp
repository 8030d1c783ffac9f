#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "config/config.hpp"
#include "ports/source.hpp"
#include "ports/target.hpp"
#include "schema/catalog.hpp"
#include "state/stops.hpp"
#include "state/tables/modes.hpp"

namespace rh::daemon {

/// What a pipeline's targets hold of it. Each list has an item for each target.
struct StoredStatus {
    Bookmarks bookmarks;
    std::vector<std::uint64_t> held;
    std::vector<std::uint64_t> waiting;
    std::vector<LoadProgress> loads;  ///< And refreshes, of all targets.
};

/// Looks at a pipeline from outside its run, through connections of its own, and changes nothing.
class Inspector {
public:
    Inspector(const Config& config, const PipelineConfig& pipeline);

    StoredStatus stored();
    std::vector<state::Stop> stops();
    /// For each target, those of the tables that the pipeline still writes.
    std::vector<std::vector<state::TableMode>> modes(const Bookmarks& bookmarks);
    /// A sentence for each table that waits to be named.
    std::vector<std::string> left_out();
    /// Nothing where the source cannot tell.
    std::optional<Lag> lag(const Bookmarks& bookmarks);

private:
    void add_loads(std::size_t into, StoredStatus& stored);

    const Config& config_;
    const PipelineConfig& pipeline_;
    std::vector<std::unique_ptr<Target>> targets_;
    Catalog catalog_;
    std::unique_ptr<Source> source_;
};

}  // namespace rh::daemon
