#pragma once

#include <memory>

#include "config/pipeline_config.hpp"
#include "ports/open_target.hpp"
#include "ports/source.hpp"
#include "schema/catalog.hpp"

namespace rh::kafka {

/// Checks the options, and connects to nothing yet.
///
/// With `follow` the source joins the consumer group, and claims its partitions on connections from `open_target`,
/// which it calls on the reading thread. Without, it reads every partition and writes to no target.
std::unique_ptr<Source> open_source(const PipelineConfig& pipeline, const Limits& limits, Catalog& catalog, bool follow,
                                    OpenTarget open_target);

/// Adds what is wrong with the options, the brokers, the topics and the bookmarks. It does not join the group.
void check_source(const PipelineConfig& pipeline, const OpenTarget& open_target, Problems& problems);

}  // namespace rh::kafka
