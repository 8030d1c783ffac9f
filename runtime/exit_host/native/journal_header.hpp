#pragma once

#include <rowhook/abi.h>

#include <cstdint>

#include "model/change.hpp"

namespace rh::exits {

enum class Side { Before, After };

/// Whether the operation has that image, whether or not the source sent it.
constexpr bool has_image(Operation operation, Side side) {
    return operation == Operation::Update || operation == (side == Side::After ? Operation::Insert : Operation::Delete);
}

/// It points into `change`.
rh_journal_header journal_header(const Change& change, Side side, const std::uint8_t* absent, rh_call* call);

}  // namespace rh::exits
