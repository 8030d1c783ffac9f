#pragma once

#include <optional>
#include <span>
#include <string>

#include "ports/target.hpp"

namespace rh {

/// A table of the target that the subscription fills.
struct FilledTable {
    std::string target;
    std::string source;
    bool is_reloaded = false;  ///< It is cleared and filled in the same transaction. If not, it can gain rows any time.
};

bool has_rows(Target& target, Table table);
/// The first of these tables that exists and has rows.
std::optional<std::string> first_with_rows(Target& target, std::span<const std::string> tables);

/// Refuses to clear a table where a foreign key that acts would refuse that, or cascade it to rows that nothing brings
/// back. The target is asked, so it does not matter how a child is spelt or who fills it.
void require_safe_clear(Target& target, const FilledTable& cleared, std::span<const FilledTable> filled,
                        const std::string& place);

}  // namespace rh
