#pragma once

#include <memory>
#include <string>

#include "ports/target.hpp"

namespace rh::state {

/// A row of `rowhook_state` that gets a new name in each transaction of one connection. After a lost answer, the name
/// tells whether the commit happened, also where no bookmark would.
class Receipts {
public:
    explicit Receipts(Target& target);

    /// Writes a new receipt in the place of the stored one, and returns it.
    std::string write_next();
    void note_stored(std::string receipt) { stored_ = std::move(receipt); }
    /// Empty before the first commit.
    [[nodiscard]] const std::string& stored() const { return stored_; }

    /// Each of these has a transaction of its own. The first waits for a commit that is still under way.
    static bool is_stored(Target& target, const std::string& receipt);
    static void try_to_remove(Target& target, const std::string& receipt) noexcept;

private:
    std::unique_ptr<TargetTable> table_;
    std::string stored_;
};

}  // namespace rh::state
