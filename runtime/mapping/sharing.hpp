#pragma once

#include <string>
#include <vector>
#include "config/config.hpp"
#include "model/namespaces.hpp"

namespace rh {

/// How a rule's part of a target table can be told from that of the other rules that write to it.
enum class Sharing {
    Alone,
    ByRows,     ///< Its constants mark its rows.
    ByColumns,  ///< It has columns of its own, or it only appends.
    Mixed,
};

/// The other rules of a configuration that write to the table `name` of the same database.
std::vector<const TableRule*> rules_sharing(const Config& config, const PipelineConfig& pipeline, const TableRule& rule,
                                            const std::string& name, const Namespaces& target);

Sharing sharing_with(const TableRule& rule, const std::vector<const TableRule*>& others);

}  // namespace rh
