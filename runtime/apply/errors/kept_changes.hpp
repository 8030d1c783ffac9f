#pragma once

#include <functional>
#include <vector>

#include "apply/row/change_applier.hpp"
#include "state/spill.hpp"

namespace rh {

/// The applied changes of an open source transaction, which a later failure can still set aside. Those of the batch at
/// hand stay where they are. Earlier ones are copied to a spill, so memory does not grow with the transaction.
class KeptChanges {
public:
    /// The change has no rejection, and lasts until `let_go_of_batch` or `clear`.
    void add(const Numbered& numbered) { at_hand_.push_back(numbered); }
    void let_go_of_batch();

    [[nodiscard]] std::size_t size() const { return spilt_tables_.size() + at_hand_.size(); }
    /// In their order. A change lasts for one call.
    void for_each(const std::function<void(const Numbered&)>& take) const;
    void clear();

private:
    std::vector<Numbered> at_hand_;
    Spill spill_{std::size_t{4} * 1024 * 1024};
    std::uint64_t first_place_ = spill_.end();
    std::vector<const SourceTable*> spilt_tables_;  ///< One for each spilt change. The catalog keeps them.
};

}  // namespace rh
