#include "sources/kafka/fence_partitions.hpp"

#include "ports/target_driver.hpp"
#include "state/bookmarks.hpp"

namespace rh::kafka {

Bookmarks fence_partitions(const PipelineConfig& pipeline, const std::vector<Extent>& extents,
                           const std::set<std::string>& parts) {
    // A failure closes these connections, which rolls back.
    std::vector<std::unique_ptr<Target>> targets;
    std::vector<state::BookmarkTable> tables;
    Bookmarks stored;
    for (const TargetConfig& config : pipeline.targets) {
        stored.push_back(
            tables.emplace_back(*targets.emplace_back(open_target(config, Access::ReadWrite)), pipeline.name).load());
    }

    Bookmarks fenced(targets.size());
    for (std::size_t index = 0; index < targets.size(); ++index) {
        targets[index]->begin();
        for (const Extent& extent : extents) {
            Bookmark place = places_in(extent, stored, settings_of(pipeline).start_at_latest)[index];
            const Bookmark* former = find_part(stored[index], place.part);
            const bool is_taken = parts.contains(place.part);
            if (is_taken) ++place.epoch;
            if (is_taken || !former) tables[index].save(place, former);
            if (is_taken) fenced[index].push_back(std::move(place));
        }
        targets[index]->commit();
    }
    return fenced;
}

}  // namespace rh::kafka
