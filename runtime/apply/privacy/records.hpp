#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "schema/target_names.hpp"
#include "state/columns.hpp"

/// Which stored record is that of which entry.
namespace rh {

/// The record that a table would have, with nothing in it.
state::TableRecord blank_record(const PipelineConfig& pipeline, const TableRule& rule, const Table& source,
                                const Namespaces& names);

/// The one of `records` that `blank` stands for; null where there is none. A rule can give fewer parts of a name than
/// the stream does, and with `is_alone` it also takes what was written from a source of another name.
const state::TableRecord* find_record(const std::vector<state::TableRecord>& records, const state::TableRecord& blank,
                                      bool is_alone = false);

/// Whether a subscription or a nested map has this name. The records of any other may be those of a former name.
bool is_configured(const Config& config, const std::string& name);

/// An entry with a table that the target has for it.
struct Destination {
    const TableRule* rule = nullptr;
    const Table* in_target = nullptr;
    state::TableRecord blank;
};

/// As far as the configuration, the records and the target's tables tell, with no word from the source.
std::vector<Destination> destinations_in(const PipelineConfig& pipeline, std::size_t into, const TargetCatalog& target,
                                         const std::vector<state::TableRecord>& records);

}  // namespace rh
