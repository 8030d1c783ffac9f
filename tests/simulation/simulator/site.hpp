#pragma once

#include <functional>
#include <map>
#include <string>

#include "config/config.hpp"
#include "drivers/drivers.hpp"
#include "faults/faults.hpp"
#include "faults/flaw.hpp"
#include "faults/pauses.hpp"
#include "memory_target.hpp"
#include "model/model.hpp"

namespace sim {

/// What outlasts a crash: a scenario's files and databases.
class Site {
public:
    /// The folder is emptied first.
    Site(const Scenario& scenario, std::string folder, Flaw flaw);

    /// Writes the scenario's configuration as it is now, and loads it.
    void configure();
    [[nodiscard]] const rh::Config& config() const { return config_; }
    [[nodiscard]] const rh::PipelineConfig& pipeline() const { return config_.subscriptions.front(); }
    [[nodiscard]] const Scenario& scenario() const { return scenario_; }
    [[nodiscard]] Flaw flaw() const { return flaw_; }

    void append(const std::string& file, const std::string& text) const;
    [[nodiscard]] bool has_input() const;
    [[nodiscard]] std::vector<std::string> puts() const;

    /// A connection on which nothing goes wrong.
    std::unique_ptr<rh::Target> open(const rh::TargetConfig& config);
    /// What a target has committed, in the form of `Model::tables`; and its bookmark.
    std::pair<Tables, std::size_t> read(const rh::TargetConfig& config);

    /// The highest sequence that the source has been told to let go of.
    std::uint64_t acknowledged = 0;

private:
    void create_tables();

    const Scenario& scenario_;
    std::string folder_;
    Flaw flaw_;
    rh::Config config_;
    std::map<std::string, MemoryDatabase> databases_;
};

/// The drivers of one command: a site's sources and targets, with faults between them and the runtime.
class FaultyDrivers final : public rh::BuiltInDrivers {
public:
    /// `on_connect` is called whenever the runtime starts anew from its targets, and `between_bursts` when it
    /// acknowledges its source.
    FaultyDrivers(Site& site, Faults& faults, std::function<void()> on_connect,
                  std::function<void()> between_bursts = {})
        : site_(site),
          faults_(faults),
          on_connect_(std::move(on_connect)),
          between_bursts_(std::move(between_bursts)) {}

    std::unique_ptr<rh::Target> open_target(const rh::TargetConfig& config) override;
    std::unique_ptr<rh::Source> open_source(const rh::PipelineConfig& pipeline, const rh::Limits& limits,
                                            rh::Catalog& catalog, bool follow) override;
    rh::RefreshTables open_refresh(const rh::PipelineConfig& pipeline, const rh::TableChoice& is_chosen,
                                   const rh::Limits& limits, rh::Catalog& catalog) override;
    std::unique_ptr<rh::ExitLibrary> load_exit(const rh::ExitConfig& config) override;

    Pauses& pauses() { return pauses_; }

private:
    Site& site_;
    Faults& faults_;
    std::function<void()> on_connect_;
    std::function<void()> between_bursts_;
    Pauses pauses_;
};

}  // namespace sim
