#pragma once

#include <cerrno>

#include "support/error.hpp"

namespace rh {

inline Outage outage_of_errno(int number) {
    if (number == ENOSPC || number == EDQUOT || number == EFBIG) return Outage::Disk;
    return number == EROFS ? Outage::ReadOnly : Outage::None;
}

}  // namespace rh
