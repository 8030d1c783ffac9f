#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ports/source_driver.hpp"
#include "sources/kafka/registry/settings.hpp"

namespace rh::kafka {

struct SourceSettings {
    std::string place;
    std::string brokers;
    std::vector<std::string> topics;
    std::string group;
    bool start_at_latest = false;
    bool is_partitioned_by_table = false;
    std::optional<bool> compacted;  ///< Where it is not set, the brokers are asked.
    std::vector<std::pair<std::string, std::string>> options;
    std::optional<RegistrySettings> registry;
    Duration peer_timeout = usual_peer_timeout;
};

inline const SourceSettings& settings_of(const PipelineConfig& pipeline) {
    return std::any_cast<const SourceSettings&>(pipeline.source->settings);
}

class Driver final : public SourceDriver {
public:
    using SourceDriver::SourceDriver;

    void read(Section& section, const std::string& pipeline_name, SourceConfig& source) const override;
    /// Checks the options, the brokers, the topics and the bookmarks. It does not join the group.
    FoundTables check(const PipelineConfig&, const Bookmarks&, Catalog&, Problems&) const override;
    /// Decodes a message of each topic: one that is yet to be applied, or else the last.
    void check_records(const PipelineConfig&, const Limits&, const Bookmarks&, Catalog&, Problems&) const override;
    /// Checks the options, and connects to nothing yet. With `follow` the source joins the consumer group, and fences
    /// its partitions on target connections of its own. Without, it reads every partition and writes to no target.
    std::unique_ptr<Source> open(const PipelineConfig&, const Limits&, Catalog&, bool follow) const override;
    [[nodiscard]] std::string describe_bookmark(const Bookmark& mark) const override {
        return "offset " + std::to_string(mark.offset);
    }
};

}  // namespace rh::kafka
