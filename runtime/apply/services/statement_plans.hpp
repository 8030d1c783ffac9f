#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apply/commit/target_transaction.hpp"

namespace rh {

struct StatementPlan {
    std::string text;
    Footprint footprint;
    bool may_replace_rows = true;
    bool changes_schema = false;
};

/// Works out which tables the statements of one exit use, from their text, the catalog and what the exit has declared.
class StatementPlans {
public:
    StatementPlans(TargetTransaction& target, const ExitTraits& exit) : target_(target), exit_(exit) {}

    /// The plan lasts at least as long as the open batch.
    const StatementPlan& of(std::string_view statement);

private:
    struct KnownTable {
        BufferedTable buffered;
        bool has_own_rows = false;
    };

    StatementPlan make(std::string_view statement);
    /// Null where the catalog has no such table.
    KnownTable* table(const std::string& name);

    TargetTransaction& target_;
    const ExitTraits& exit_;
    std::map<std::string, std::optional<KnownTable>> tables_;
    std::map<std::string, StatementPlan, std::less<>> plans_;
    std::uint64_t batch_ = 0;
};

}  // namespace rh
