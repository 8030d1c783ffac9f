#pragma once

#include <set>
#include <string>
#include <vector>

#include "sources/kafka/driver.hpp"
#include "sources/kafka/offsets.hpp"

namespace rh::kafka {

/// Raises the epoch of `parts` in every target, after which their former owner cannot commit, and returns their
/// bookmarks. Each other partition that has no bookmark gets one, so that `start` means one moment for the whole group.
/// Where another runtime gets in between, it throws a transient fault and can be called again.
Bookmarks fence_partitions(const PipelineConfig& pipeline, const std::vector<Extent>& extents,
                           const std::set<std::string>& parts);

}  // namespace rh::kafka
