#pragma once

#include "formats/values/read_value.hpp"

namespace rh {

/// A JSON array as a value of an array column. Each element is read as a column of its type would be.
Value read_array(const RawField& field, const Reading& reading);

}  // namespace rh
