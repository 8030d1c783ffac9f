#include "site.hpp"

#include <filesystem>
#include <fstream>

#include "committed.hpp"
#include "drivers/list.hpp"
#include "exits/linked.hpp"
#include "exits/publisher.hpp"
#include "faults/faulty_rows.hpp"
#include "faults/faulty_source.hpp"
#include "faults/faulty_target.hpp"
#include "violation.hpp"

namespace sim {

namespace fs = std::filesystem;

Site::Site(const Scenario& scenario, std::string folder, Flaw flaw)
    : scenario_(scenario), folder_(std::move(folder)), flaw_(flaw) {
    fs::remove_all(folder_);
    fs::create_directories(folder_ + "/inbox");
    published().clear();
    configure();
    create_tables();
    for (const std::string table : {"a", "b"}) {
        if (scenario.load) std::ofstream(folder_ + "/" + table + ".csv") << csv_of(scenario, table);
    }
}

void Site::configure() {
    std::ofstream(folder_ + "/rowhook.yaml") << configuration(scenario_);
    rh::Problems problems;
    config_ = rh::load_config(folder_ + "/rowhook.yaml", rh::built_in_drivers(), problems);
    if (!problems.errors.empty()) throw Violation(rh::describe(problems.errors.front()));

    rh::PipelineConfig& pipeline = config_.subscriptions.front();
    if (scenario_.source == Scenario::Source::Queue)
        pipeline.source->scope = flaw_ == Flaw::EarlyAcknowledgement ? rh::Scope::Card : rh::Scope::Burst;
    if (flaw_ == Flaw::NoCommitWhenIdle) pipeline.burst.latency = std::chrono::hours(1);
    // The flawed merge takes the place of the runtime's own.
    for (rh::TableRule& entry : pipeline.tables) {
        if (flaw_ == Flaw::LossyMerge && entry.apply == rh::ApplyMode::Net) entry.apply = rh::ApplyMode::Batch;
    }
}

/// Those that refuse NULL, and those that a classic exit writes to, which cannot declare them.
void Site::create_tables() {
    for (std::size_t index = 0; index < scenario_.entries.size(); ++index) {
        const Entry& entry = scenario_.entries[index];
        const rh::Table& rows = *pipeline().tables[index].schema;
        std::vector<rh::Table> tables;
        if (entry.refuses_null) {
            tables.push_back({.name = entry.target, .columns = rows.columns, .key = rows.key});
            tables.back().columns.back().nullable = false;
        }
        if (entry.exit && entry.exit->is_classic) {
            const rh::Column call{.name = "call", .type = rows.columns.back().type};
            tables.push_back({.name = "emitted", .columns = {call}});
            tables.push_back({.name = "counted", .columns = {call, rows.columns[rows.find("n").value()]}});
        }
        if (tables.empty()) continue;
        const std::unique_ptr<rh::Target> target = open(pipeline().targets[entry.into]);
        target->begin();
        for (const rh::Table& table : tables) target->create_table(table);
        target->commit();
    }
}

void Site::append(const std::string& file, const std::string& text) const {
    std::ofstream(folder_ + "/inbox/" + file, std::ios::app) << text;
}

bool Site::has_input() const {
    return !fs::is_empty(folder_ + "/inbox");
}

std::vector<std::string> Site::puts() const {
    std::ifstream file(folder_ + "/puts.txt");
    std::vector<std::string> lines;
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    return lines;
}

std::unique_ptr<rh::Target> Site::open(const rh::TargetConfig& config) {
    if (scenario_.is_on_sqlite) return rh::open_target(config, rh::Access::ReadWrite);
    const TargetPlan& plan =
        (config.name.front() == 'm' ? scenario_.nested : scenario_.targets)[config.name.back() - '0'];
    return open_memory_target(databases_[config.name], plan.is_server);
}

std::pair<Tables, std::size_t> Site::read(const rh::TargetConfig& config) {
    Tables tables =
        scenario_.is_on_sqlite ? committed_in_sqlite(folder_ + "/" + config.name + ".db") : committed_in(*open(config));
    std::size_t bookmark = 0;
    for (const Image& row : tables["rowhook_bookmarks"]) bookmark = std::max(bookmark, std::stoul(row.at("sequence")));
    tables.erase("rowhook_bookmarks");
    return {std::move(tables), bookmark};
}

std::unique_ptr<rh::Target> FaultyDrivers::open_target(const rh::TargetConfig& config) {
    if (&config == &site_.pipeline().targets.front()) on_connect_();
    return with_faults(site_.open(config), faults_, site_.flaw());
}

std::unique_ptr<rh::Source> FaultyDrivers::open_source(const rh::PipelineConfig& pipeline, const rh::Limits& limits,
                                                       rh::Catalog& catalog, bool follow) {
    pauses_.reset();
    // The input itself is not followed, so that the run ends with it and no clock decides when it is idle.
    return with_faults(BuiltInDrivers::open_source(pipeline, limits, catalog, false), faults_, site_.flaw(),
                       follow ? &pauses_ : nullptr, [this](std::uint64_t sequence) {
                           site_.acknowledged = std::max(site_.acknowledged, sequence);
                           between_bursts_();
                       });
}

rh::RefreshTables FaultyDrivers::open_refresh(const rh::PipelineConfig& pipeline, const rh::TableChoice& is_chosen,
                                              const rh::Limits& limits, rh::Catalog& catalog) {
    rh::RefreshTables tables = BuiltInDrivers::open_refresh(pipeline, is_chosen, limits, catalog);
    for (std::unique_ptr<rh::RefreshRows>& rows : tables) rows = with_faults(std::move(rows), faults_, site_.flaw());
    return tables;
}

std::unique_ptr<rh::ExitLibrary> FaultyDrivers::load_exit(const rh::ExitConfig& config) {
    return linked_exit(config, site_.scenario(), site_.flaw());
}

}  // namespace sim
