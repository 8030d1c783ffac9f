#include "apply/errors/held_keys.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include "harness/check.hpp"

TEST_CASE("held keys block themselves and no others, however many there are") {
    std::mt19937_64 random(3);
    const auto new_key = [&] {
        const std::uint64_t key = random();
        return rh::state::HeldKey{1, 2, key, key};
    };
    std::vector<rh::state::HeldKey> keys;
    rh::HeldKeys held;
    for (const std::size_t count : {1, 8, 9, 40, 5'000, 140'000}) {
        CAPTURE(count);
        while (keys.size() < count) held.add(keys.emplace_back(new_key()));
        CHECK(std::ranges::all_of(keys, [&](const rh::state::HeldKey& held_key) { return held.blocks(held_key); }));
        CHECK(std::ranges::none_of(keys, [&](const rh::state::HeldKey&) { return held.blocks(new_key()); }));
    }
}
