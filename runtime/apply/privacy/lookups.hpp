#pragma once

#include <string>
#include <vector>

#include "config/pipeline_config.hpp"
#include "model/namespaces.hpp"

namespace rh {

struct LookedUpColumn {
    std::string table;
    std::string column;
};

/// The columns of the target `into` that the stock `lookup` fills from `origin`. A glob's count only if it has one
/// target table.
std::vector<LookedUpColumn> columns_filled_from(const LookedUpColumn& origin, const PipelineConfig& pipeline,
                                                std::size_t into, const Namespaces& names);

}  // namespace rh
