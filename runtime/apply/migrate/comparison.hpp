#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "ports/source_driver.hpp"

namespace rh {

struct RunOptions;

/// What `verify` would say of one table.
struct ComparedTable {
    enum class Result { Unknown, Equal, Differs };

    std::string source;
    std::string into;
    std::string target;
    Result result = Result::Unknown;
    bool has_rows_in_flight = false;
    bool has_exit_that_posts = true;  ///< One does more than shape the row that it is given.
};

/// The comparison runs the pipeline itself, so it is handed in from above.
using Compare = std::function<std::vector<ComparedTable>(const Config&, const PipelineConfig&, const RunOptions&,
                                                         const TableChoice&)>;

}  // namespace rh
