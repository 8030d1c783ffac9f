#pragma once

#include <memory>
#include <string>

#include "ports/target.hpp"

namespace rh::state {

/// `rowhook_state`: the version of the stored format, and for each subscription a generation number. That number's
/// row is the write lock by which a replay or a refresh takes turns with a running daemon.
class State {
public:
    static Table definition();
    static std::string generation_row(const std::string& subscription);

    /// Refuses a target that a later release has written.
    static void check_version(Target& target);
    static void create(Target& target, const std::string& subscription);
    /// Whether what the source keeps for the subscription, such as a slot, was made for this target or given to it.
    static bool owns_slot(Target& target, const std::string& subscription);
    static void set_owns_slot(Target& target, const std::string& subscription, bool owns);

    State(Target& target, const std::string& subscription);

    /// Locks the row until the transaction ends, and returns the generation.
    std::uint64_t lock(RowLock mode);
    /// Tells other runtimes that the held changes are no longer as they knew them.
    void set_generation(std::uint64_t generation);

private:
    std::unique_ptr<TargetTable> table_;
    std::string row_name_;
};

}  // namespace rh::state
