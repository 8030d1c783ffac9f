#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ports/target.hpp"

namespace rh::store {

/// `rowhook_calls`: the calls that a nested map's target has taken, so that it takes none twice.
class CallTable {
public:
    static void create(Target& target);

    CallTable(Target& target, std::string map, std::string caller);

    /// What was stored with a call; nothing where the target has not taken it.
    std::optional<std::string> find(const std::string& call_id);
    void add(const std::string& call_id, const std::string& follow_ups);
    /// Forgets all calls of this caller.
    void forget();

private:
    std::unique_ptr<TargetTable> table_;
    std::string map_;
    std::string caller_;
};

}  // namespace rh::store
