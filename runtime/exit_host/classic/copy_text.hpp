#pragma once

#include <cstring>
#include <string_view>

namespace rh::exits {

/// Most texts are short, and two copies that overlap are then quicker than a call.
[[gnu::always_inline]] inline void copy_text(char* place, std::string_view text) {
    const auto copy_ends = [&]<std::size_t size>() {
        std::memcpy(place, text.data(), size);
        std::memcpy(place + text.size() - size, text.data() + text.size() - size, size);
    };
    if (text.size() >= 16) {
        if (text.size() <= 32) return copy_ends.operator()<16>();
        std::memcpy(place, text.data(), text.size());
    } else if (text.size() >= 4) {
        if (text.size() >= 8) return copy_ends.operator()<8>();
        copy_ends.operator()<4>();
    } else if (text.size() >= 2) {
        copy_ends.operator()<2>();
    } else if (!text.empty()) {
        *place = text.front();
    }
}

}  // namespace rh::exits
