#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ports/target.hpp"

namespace rh::state {

/// The change that led to a call, however many maps lie between them.
struct CallCause {
    std::string part;
    std::uint64_t sequence = 0;  ///< 0 once only a replay could bring the change again.
    bool is_of_load = false;     ///< Its sequence counts the rows of a load or a refresh, and no bookmark covers it.
    std::uint64_t position = 0;  ///< A hash of the position, which its rows of an error table have too.
};

struct StoredCall {
    std::string id;
    std::string caller;              ///< The subscription or map whose source gave the change.
    std::optional<CallCause> cause;  ///< A call without one is never pruned.
    std::string follow_ups;
};

/// `rowhook_calls`: the calls that a nested map's target has taken, so that it takes none twice.
class CallTable {
public:
    static void create(Target& target);

    CallTable(Target& target, std::string pipeline);

    /// The follow-ups of a call; nothing where the target has not taken it.
    std::optional<std::string> find(const std::string& call_id);
    /// At most `limit` of a caller's calls, in the order of their ids. Empty where the table is missing.
    std::vector<StoredCall> page(const std::string& caller, const std::string& after_id, std::uint64_t limit);

    void add(const StoredCall& call);
    void update(const StoredCall& call);
    void remove(const std::string& call_id);
    void forget(const std::string& caller);

private:
    std::unique_ptr<TargetTable> table_;
    std::string pipeline_;
};

}  // namespace rh::state
