#include "sources/kafka/client.hpp"
#include "sources/kafka/driver.hpp"

namespace rh::kafka {

FoundTables Driver::check(const PipelineConfig& pipeline, const Bookmarks& bookmarks, Catalog& /*catalog*/,
                          Problems& problems) const {
    const SourceSettings& config = settings_of(pipeline);
    const auto add = [&](Failure failure) {
        failure.place = config.place;
        problems.errors.push_back(std::move(failure));
    };
    const std::size_t errors_before = problems.errors.size();
    client_conf(config, problems);
    if (problems.errors.size() != errors_before) return FoundTables(std::in_place);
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
