#include "ports/target_driver.hpp"
#include "sources/kafka/client.hpp"
#include "sources/kafka/driver.hpp"
#include "state/bookmarks.hpp"

namespace rh::kafka {
namespace {

Bookmarks readable_bookmarks(const PipelineConfig& pipeline) {
    Bookmarks bookmarks;
    try {
        for (const TargetConfig& config : pipeline.targets) {
            const std::unique_ptr<Target> target = open_target(config, Access::ReadOnly);
            bookmarks.push_back(state::BookmarkTable(*target, pipeline.name).load());
        }
    } catch (const Error&) {
        // The check of the targets tells of it.
    }
    return bookmarks;
}

}  // namespace

FoundTables Driver::check(const PipelineConfig& pipeline, Catalog& /*catalog*/, Problems& problems) const {
    const SourceSettings& config = settings_of(pipeline);
    const auto add = [&](Failure failure) {
        failure.place = config.place;
        problems.errors.push_back(std::move(failure));
    };
    const std::size_t errors_before = problems.errors.size();
    client_conf(config, problems);
    if (problems.errors.size() != errors_before) return FoundTables(std::in_place);
    const Bookmarks bookmarks = readable_bookmarks(pipeline);
    try {
        for (const Extent& extent : Client(config).fetch_extents()) {
            if (auto failure = out_of_reach(extent, places_in(extent, bookmarks, config.start_at_latest)))
                add(*failure);
        }
    } catch (const Error& error) {
        add(error.failure());
    }
    return FoundTables(std::in_place);
}

}  // namespace rh::kafka
