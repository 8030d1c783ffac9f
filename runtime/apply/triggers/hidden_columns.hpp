#pragma once

#include <string>
#include <vector>

#include "apply/triggers/copies.hpp"

namespace rh {

/// What a source's trigger derives from columns that a rule hides. It reaches the target as the source made it.
struct DerivedColumns {
    std::vector<std::string> hidden;  ///< That the trigger reads. Empty where nothing is given away.
    std::vector<std::string> shown;   ///< That it is seen to set, and that the rule does not hide.
    std::string silent_exit;          ///< One that may hide any column, since it names none.
};

DerivedColumns derived_columns_of(const Reaction& original, const TableRule& rule);

}  // namespace rh
