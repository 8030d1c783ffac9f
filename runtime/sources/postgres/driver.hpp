#pragma once

#include <string>

#include "ports/source_driver.hpp"

namespace rh::postgres {

struct SourceSettings {
    std::string place;
    bool acknowledges_early = false;  ///< `scope: card`, under which the slot can be ahead of the bookmark.
    std::string url;
    std::string publication;
    std::string slot;
    bool initial_refresh = true;
    Existing existing = Existing::Refuse;
    Duration peer_timeout = usual_peer_timeout;
};

inline const SourceSettings& settings_of(const PipelineConfig& pipeline) {
    return std::any_cast<const SourceSettings&>(pipeline.source->settings);
}

std::string default_slot(const std::string& pipeline_name);

class Driver final : public SourceDriver {
public:
    using SourceDriver::SourceDriver;

    void read(Section& section, const std::string& pipeline_name, SourceConfig& source) const override;
    void check_pair(const SourceConfig& earlier, const SourceConfig& later, Problems& problems) const override;
    [[nodiscard]] std::optional<SourceSurvey> survey(const PipelineConfig&,
                                                     const std::vector<TargetCatalog>&) const override;
    FoundTables check(const PipelineConfig&, const Bookmarks&, Catalog&, Problems&) const override;
    [[nodiscard]] std::vector<std::string> url_schemes() const override { return {"postgres://", "postgresql://"}; }
    [[nodiscard]] SourceOutline outline(const std::string& url, const std::string& subscription) const override;
    std::unique_ptr<Source> open(const PipelineConfig&, const Limits&, Catalog&, bool follow) const override;
    std::unique_ptr<Source> pin(const PipelineConfig&, const Limits&, Catalog&) const override;
    /// Creates the slot where it is missing. That waits for every open transaction on the server, a target's too.
    void prepare_refresh(const PipelineConfig&) const override;
    /// All from one snapshot that is taken now.
    RefreshTables open_refresh(const Limits&, Catalog&, const TableChoice&) const override;
    [[nodiscard]] std::optional<TableIdentity> identity_of(const Bookmark& bookmark) const override;
    [[nodiscard]] SchemaReview review(const PipelineConfig&, const std::vector<TargetCatalog>&) const override;
    [[nodiscard]] Bookmark revise(const Bookmark& stored, const TableIdentity&, Revision) const override;
    Value fill_of(const ColumnIdentity&, Arena&) const override;
    [[nodiscard]] std::vector<std::string> left_out(const PipelineConfig&,
                                                    const std::vector<TargetCatalog>&) const override;

    [[nodiscard]] std::string describe_bookmark(const Bookmark& bookmark) const override;
    [[nodiscard]] std::optional<LoadProgress> load_progress(const Bookmark& bookmark) const override;
    std::string drop(const PipelineConfig&) const override;
};

}  // namespace rh::postgres
