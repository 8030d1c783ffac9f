#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/arena.hpp"

namespace rh::postgres {

/// A position in the write-ahead log.
using Lsn = std::uint64_t;

/// Reads `16/B374D848`. Empty text is 0.
Lsn parse_lsn(std::string_view text);
std::string format_lsn(Lsn lsn);
const char* format_lsn(Lsn lsn, Arena& arena);

}  // namespace rh::postgres
