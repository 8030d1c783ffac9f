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
