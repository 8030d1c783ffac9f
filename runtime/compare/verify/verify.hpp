#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "apply/runtime.hpp"

namespace rh::comparison {

/// What a comparison leaves open, and why.
struct Caveat {
    std::string column;  ///< Empty where it is not about one.
    std::string reason;
};

struct DifferentRow {
    std::string kind;  ///< `missing`, `extra`, `differing` or `unexplained`.
    /// JSON objects. With no key, the whole row stands for it.
    std::string key;
    std::string expected;
    std::string found;
    std::uint64_t number = 0;  ///< In the refresh source; 0 where it has no such row.
    std::vector<std::string> columns;
};

struct VerifiedTable {
    std::string source;
    std::string target;
    std::string into;
    std::string why_not_judged;  ///< Empty where it has been compared.
    bool has_key = true;
    bool is_incomplete = false;  ///< It should have been compared as a whole, and was not.
    bool has_exit_that_posts = true;

    std::uint64_t source_rows = 0;
    std::uint64_t target_rows = 0;
    std::uint64_t missing = 0;
    std::uint64_t extra = 0;
    std::uint64_t differing = 0;
    /// Rows that do not agree, where it cannot be told whether they should.
    std::uint64_t unexplained = 0;
    std::uint64_t in_flight = 0;
    std::uint64_t held = 0;
    /// Rows that an exit fails, handles itself, or keeps after their delete.
    std::uint64_t unjudged = 0;
    std::uint64_t repaired = 0;

    std::map<std::string, std::uint64_t> differing_columns;
    std::vector<DifferentRow> examples;
    std::vector<Caveat> caveats;

    [[nodiscard]] std::uint64_t differences() const { return missing + extra + differing; }
    /// Adds a caveat unless it is there.
    void note(const std::string& reason, const std::string& column = {});
};

struct VerifyRequest {
    TableChoice is_chosen;
    std::vector<std::string> ignored_columns;
    std::size_t most_examples = 0;
    bool repairs = false;
    /// Told of a table's name and the rows read from it so far.
    std::function<void(const std::string&, std::uint64_t, std::optional<double>)> on_progress;
};

/// Compares a subscription's target tables with what a refresh would leave in them. `tables` is filled as far as it
/// has come where a failure is thrown.
void verify(const Config& config, const PipelineConfig& pipeline, const RunOptions& options,
            const VerifyRequest& request, std::vector<VerifiedTable>& tables);

/// The same for a migration, as `Compare`. What keeps the tables from being compared leaves them Unknown.
std::vector<ComparedTable> compare_tables(const Config& config, const PipelineConfig& pipeline,
                                          const RunOptions& options, const TableChoice& is_chosen);

}  // namespace rh::comparison
