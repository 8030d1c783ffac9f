#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "sources/kafka/client.hpp"

/// Compaction removes a message once its partition has a later one with that key. A reader that is behind then finds a
/// gap in the offsets, and the changes after it may lack those that came before them:
///
///     offset    7           8 (removed)      9
///     change    insert 10   update 10 to 20  update 20 to 30
///
/// The later message was there when the gap was fetched, so the doubt ends at the partition's end of that moment.
namespace rh::kafka {

class Compaction {
public:
    explicit Compaction(const SourceSettings& config) : config_(config) {}

    /// For a gap that `client` has just fetched. It is 0 where only the markers of transactions can leave one.
    std::uint64_t end_of_doubt(const Client& client, const Extent& extent);

private:
    const SourceSettings& config_;
    std::map<std::string, bool> is_compacted_;  ///< By topic.
};

/// Has changes that may follow removed ones applied by key, and rejects those for which that is not enough.
void allow_for_compaction(const PipelineConfig& pipeline, const std::string& part, std::span<Change> changes,
                          Batch& batch);

}  // namespace rh::kafka
