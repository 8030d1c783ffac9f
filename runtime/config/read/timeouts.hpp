#pragma once

#include <chrono>
#include <string_view>

#include "config/read/section.hpp"

namespace rh {

/// For a time that would make a healthy subscription fail if it were next to nothing.
inline void read_timeout(Section& section, std::string_view key, Duration& out) {
    section.read(key, out);
    if (out < std::chrono::seconds(1)) section.reader().refuse(section.at(key), "at least 1s");
}

}  // namespace rh
