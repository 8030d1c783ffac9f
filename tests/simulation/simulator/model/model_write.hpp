#pragma once

#include <string>
#include <vector>

#include "scenario.hpp"

namespace sim {

/// A stored row has no entry for a column that is NULL.
using Rows = std::vector<Image>;

struct Written {
    bool is_refused = false;
    std::string winner;  ///< `source` or `target`, where there was a conflict.
};

/// What docs/mappings.md says that a change does to a table. A change that is refused leaves `rows` as they were.
Written write(const Entry& entry, const Record& record, Rows& rows);

}  // namespace sim
