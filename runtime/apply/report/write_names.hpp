#pragma once

#include <array>
#include <string_view>

#include "ports/exit.hpp"

namespace rh {

/// By `WriteKind`, as traces, test cases and reports spell them.
constexpr std::array<std::string_view, 7> write_names = {
    "mapped", "insert", "update", "upsert", "delete", "delete_if_present", "add"};

constexpr std::string_view write_name(WriteKind kind) {
    return write_names[static_cast<std::size_t>(kind)];
}

}  // namespace rh
