#include "apply/errors/held_keys.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include "harness/check.hpp"

TEST_CASE("held keys block themselves and no others, however many there are and however they came") {
    std::mt19937_64 random(3);
    const auto new_claim = [&] {
        const std::uint64_t key = random();
        return rh::state::HeldKey{1, 2, key, key};
    };
    std::vector<rh::state::HeldKey> held_keys_of;
    rh::HeldKeys grown;
    for (const std::size_t count : {1, 8, 9, 40, 5'000, 140'000}) {
        CAPTURE(count);
        while (held_keys_of.size() < count) grown.add(held_keys_of.emplace_back(new_claim()));
        for (const rh::HeldKeys& held : {grown, rh::HeldKeys(held_keys_of)}) {
            CHECK(std::ranges::all_of(held_keys_of,
                                      [&](const rh::state::HeldKey& held_key) { return held.blocks(held_key); }));
            CHECK(std::ranges::none_of(held_keys_of,
                                       [&](const rh::state::HeldKey&) { return held.blocks(new_claim()); }));
        }
    }
}
