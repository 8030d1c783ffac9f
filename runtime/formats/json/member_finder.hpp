#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "formats/json/json.hpp"

namespace rh {

/// Finds the members with some names in object after object, and searches each shape of object only once.
template <std::size_t count>
class MemberFinder {
public:
    /// How far each member lies behind its object; 0 where there is none. Of two with one name, the last counts.
    using Distances = std::array<std::uint32_t, count>;

    explicit MemberFinder(const std::array<std::string_view, count>& names) : names_(names) {}

    /// It lasts until the next call.
    const Distances& find_in(const Json& object) {
        Known& known = known_[object.shape % known_.size()];
        if (object.shape == 0 || known.shape != object.shape) search(object, known);
        return known.distances;
    }

    static const Json& member_at(const Json& object, std::uint32_t distance) {
        return distance == 0 ? Json::missing : (&object)[distance];
    }

private:
    struct Known {
        std::uint64_t shape = 0;
        Distances distances{};
    };

    [[gnu::noinline]] void search(const Json& object, Known& known) const {
        known = {object.shape};
        for (const Json& member : object) {
            for (std::size_t at = 0; at < count; ++at) {
                if (member.key == names_[at]) known.distances[at] = static_cast<std::uint32_t>(&member - &object);
            }
        }
    }

    std::array<std::string_view, count> names_;
    /// A prime number of them, since the shapes of like records come in even steps.
    std::array<Known, 31> known_{};
};

}  // namespace rh
