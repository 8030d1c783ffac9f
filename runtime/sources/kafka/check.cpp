#include "sources/kafka/client.hpp"
#include "sources/kafka/open.hpp"
#include "state/bookmarks.hpp"

namespace rh::kafka {
namespace {

Bookmarks readable_bookmarks(const PipelineConfig& pipeline, const OpenTarget& open_target) {
    Bookmarks bookmarks;
    try {
        for (const TargetConfig& config : pipeline.targets) {
            const std::unique_ptr<Target> target = open_target(config);
            bookmarks.push_back(state::BookmarkTable(*target, pipeline.name).load());
        }
    } catch (const Error&) {
        // The check of the targets tells of it.
    }
    return bookmarks;
}

}  // namespace

void check_source(const PipelineConfig& pipeline, const OpenTarget& open_target, Problems& problems) {
    const SourceConfig& config = *pipeline.source;
    const auto add = [&](Failure failure) {
        failure.place = config.place;
        problems.errors.push_back(std::move(failure));
    };
    const std::size_t errors_before = problems.errors.size();
    settings_for(config, problems);
    if (problems.errors.size() != errors_before) return;
    const Bookmarks bookmarks = readable_bookmarks(pipeline, open_target);
    try {
        for (const Extent& extent : Client(config).survey()) {
            if (auto failure = out_of_reach(extent, places_in(extent, bookmarks, config.start_at_latest)))
                add(*failure);
        }
    } catch (const Error& error) {
        add(error.failure());
    }
}

}  // namespace rh::kafka
