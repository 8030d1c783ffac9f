#include "apply/privacy/records.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "config/table_names.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

using state::TableRecord;

/// The first glob that would write the record's source, or some table, into `table`.
const TableRule* glob_for(const PipelineConfig& pipeline, std::size_t into, const TableRecord& record) {
    const Table table = split_name(record.target);
    const Table source = record.source.empty() ? table : named_by({.source = record.source});
    const auto names_it = [&](const TableRule& rule) {
        return !is_glob(rule.source) && may_be_one_table(rule.source, record.source);
    };
    for (const TableRule& rule : pipeline.tables) {
        if (rule.into != into || !is_glob(rule.source) || is_excepted(rule, source.schema, source.name)) continue;
        const std::string pattern = rule.target.empty() ? named_by(rule).name : split_name(rule.target).name;
        if (matches_glob(lower(pattern), lower(table.name)) &&
            (record.source.empty() || fits_glob(rule.source, source.schema, source.name)))
            return std::ranges::any_of(pipeline.tables, names_it) ? nullptr : &rule;
    }
    return nullptr;
}

}  // namespace

TableRecord blank_record(const PipelineConfig& pipeline, const TableRule& rule, const Table& source,
                         const Namespaces& names) {
    const auto twins = std::count_if(pipeline.tables.data(), &rule, [&](const TableRule& other) {
        return other.source == rule.source && other.target == rule.target && other.into == rule.into;
    });
    return {names.identity(target_name(rule, source)), source.qualified_name(), static_cast<std::uint64_t>(twins)};
}

const TableRecord* find_record(const std::vector<TableRecord>& records, const TableRecord& blank, bool is_alone) {
    const TableRecord* best = nullptr;
    int best_fit = is_alone ? -1 : 0;
    for (const TableRecord& record : records) {
        if (record.target != blank.target || record.entry != blank.entry) continue;
        const int fit = record.source == blank.source                   ? 3
                        : record.source.empty()                         ? 1
                        : may_be_one_table(record.source, blank.source) ? 2
                                                                        : 0;
        if (fit <= best_fit) continue;
        best = &record;
        best_fit = fit;
    }
    return best;
}

bool is_configured(const Config& config, const std::string& name) {
    return std::ranges::count(config.subscriptions, name, &PipelineConfig::name) != 0 ||
           std::ranges::count(config.maps, name, &PipelineConfig::name) != 0;
}

std::vector<Destination> destinations_in(const PipelineConfig& pipeline, std::size_t into, const TargetCatalog& target,
                                         const std::vector<TableRecord>& records) {
    std::map<std::string, const Table*> tables;
    for (const auto& [name, table] : target.tables) tables[target.namespaces.identity(name)] = &table;
    std::vector<Destination> destinations;
    std::set<std::string> taken;
    for (const TableRule& rule : pipeline.tables) {
        if (rule.into != into || is_glob(rule.source)) continue;
        Table source = named_by(rule);
        place_in_target(rule, source, has_schemas(pipeline), target.namespaces);
        TableRecord blank = blank_record(pipeline, rule, source, target.namespaces);
        const auto table = tables.find(blank.target);
        taken.insert(blank.target);
        if (table != tables.end()) destinations.push_back({&rule, table->second, std::move(blank)});
    }
    const auto add_under_glob = [&](const TableRecord& blank) {
        const auto table = tables.find(blank.target);
        const TableRule* const rule = table != tables.end() ? glob_for(pipeline, into, blank) : nullptr;
        if (rule != nullptr) destinations.push_back({rule, table->second, blank});
    };
    for (const TableRecord& record : records) {
        if (record.entry == 0 && !(record.source.empty() && taken.contains(record.target)))
            add_under_glob({record.target, record.source});
    }
    for (const TableRecord& record : records) taken.insert(record.target);
    for (const auto& [name, table] : tables) {
        if (!taken.contains(name)) add_under_glob({name});
    }
    return destinations;
}

}  // namespace rh
