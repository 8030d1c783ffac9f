#include "site.hpp"

#include <filesystem>
#include <fstream>

#include "drivers/list.hpp"
#include "exit_host/loader/load.hpp"
#include "faults/faulty_source.hpp"
#include "faults/faulty_target.hpp"
#include "model/types/conform.hpp"
#include "publisher.hpp"
#include "violation.hpp"

extern "C" const rh_exit* rowhook_exit();

namespace sim {
namespace {

namespace fs = std::filesystem;

/// Times, messages and hashes are left out.
bool is_compared(const std::string& table, const std::string& column) {
    if (!table.starts_with("rowhook_")) return !column.starts_with("changed_");
    if (table == "rowhook_errors") return column == "position" || column == "target_table" || column == "state";
    return column == "winner" || column == "sequence";
}

Rows rows_of(rh::Target& target, const std::string& name) {
    const rh::Table table = target.describe(name)->table;
    Rows rows;
    target.open_table(table)->scan(std::vector<rh::Value>(table.columns.size()), {}, [&](rh::Row values) {
        Image row;
        if (name == "rowhook_errors") row["id"] = std::to_string(rows.size());
        for (std::size_t index = 0; index < values.size(); ++index) {
            const std::string& column = table.columns[index].name;
            if (values[index].has_value() && is_compared(name, column)) row[column] = rh::text_of(values[index]);
        }
        rows.push_back(std::move(row));
    });
    return rows;
}

}  // namespace

Site::Site(const Scenario& scenario, std::string folder, Flaw flaw)
    : scenario_(scenario), folder_(std::move(folder)), flaw_(flaw) {
    fs::remove_all(folder_);
    fs::create_directories(folder_ + "/inbox");
    published().clear();
    configure();
    create_strict_tables();
}

void Site::configure() {
    std::ofstream(folder_ + "/rowhook.yaml") << configuration(scenario_);
    rh::Problems problems;
    config_ = rh::load_config(folder_ + "/rowhook.yaml", rh::built_in_drivers(), problems);
    if (!problems.errors.empty()) throw Violation(rh::describe(problems.errors.front()));

    rh::PipelineConfig& pipeline = config_.subscriptions.front();
    if (scenario_.source == Scenario::Source::Queue)
        pipeline.source->scope = flaw_ == Flaw::EarlyAcknowledgement ? rh::Scope::Card : rh::Scope::Burst;
    // The flawed merge takes the place of the runtime's own.
    for (rh::TableRule& entry : pipeline.tables) {
        if (flaw_ == Flaw::LossyMerge && entry.apply == rh::ApplyMode::Net) entry.apply = rh::ApplyMode::Batch;
    }
}

void Site::create_strict_tables() {
    for (std::size_t index = 0; index < scenario_.entries.size(); ++index) {
        const Entry& entry = scenario_.entries[index];
        if (!entry.refuses_null) continue;
        rh::Table table = *pipeline().tables[index].schema;
        table.schema.clear();
        table.name = entry.target;
        table.columns.back().nullable = false;
        const std::unique_ptr<rh::Target> target = open(pipeline().targets[entry.into]);
        target->begin();
        target->create_table(table);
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
    const std::unique_ptr<rh::Target> target = open(config);
    Tables tables;
    for (const std::string& name : target->table_names()) {
        if (name != "rowhook_state" && name != "rowhook_stops" && name != "rowhook_columns" &&
            name != "rowhook_verdicts")
            tables[name] = rows_of(*target, name);
    }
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
    return with_faults(BuiltInDrivers::open_source(pipeline, limits, catalog, follow), faults_,
                       [this](std::uint64_t sequence) {
                           site_.acknowledged = std::max(site_.acknowledged, sequence);
                           between_bursts_();
                       });
}

std::unique_ptr<rh::ExitLibrary> FaultyDrivers::load_exit(const rh::ExitConfig& config) {
    if (const rh_exit* publisher = publisher_named(config.name)) return rh::link_exit(config, *publisher);
    return config.isolation.process ? rh::load_exit(config) : rh::link_exit(config, *rowhook_exit());
}

}  // namespace sim
