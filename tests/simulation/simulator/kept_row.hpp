#pragma once

#include "model/types/conform.hpp"

namespace sim {

/// A copy in `arena`, with its text.
inline rh::Row kept_row(rh::Row row, rh::Arena& arena) {
    const rh::MutableRow copy = rh::copy_row(row, arena);
    for (rh::Value& value : copy) value = rh::copy_into(arena, value);
    return copy;
}

}  // namespace sim
