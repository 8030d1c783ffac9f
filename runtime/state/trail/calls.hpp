#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ports/target.hpp"

namespace rh::state {

/// `rowhook_calls`: the calls that a nested map's target has taken, so that it takes none twice.
class CallTable {
public:
    static void create(Target& target);

    CallTable(Target& target, std::string pipeline);

    /// What was stored with a call; nothing where the target has not taken it.
    std::optional<std::string> find(const std::string& call_id);
    /// `caller` is the subscription or pipeline whose source gave the change that led to the call.
    void add(const std::string& call_id, const std::string& caller, const std::string& follow_ups);
    void remove(const std::string& call_id);
    void forget(const std::string& caller);

private:
    std::unique_ptr<TargetTable> table_;
    std::string pipeline_;
};

}  // namespace rh::state
