#include "apply/held_keys.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include "harness/check.hpp"

TEST_CASE("held keys block themselves and no others, however many there are and however they came") {
    std::mt19937_64 random(3);
    const auto new_claim = [&] {
        const std::uint64_t key = random();
        return rh::store::Claim{1, 2, key, key};
    };
    std::vector<rh::store::Claim> claims;
    rh::HeldKeys grown;
    for (const std::size_t count : {1, 8, 9, 40, 5'000, 140'000}) {
        CAPTURE(count);
        while (claims.size() < count) grown.add(claims.emplace_back(new_claim()));
        for (const rh::HeldKeys& held : {grown, rh::HeldKeys(claims)}) {
            CHECK(std::ranges::all_of(claims, [&](const rh::store::Claim& claim) { return held.blocks(claim); }));
            CHECK(std::ranges::none_of(claims, [&](const rh::store::Claim&) { return held.blocks(new_claim()); }));
        }
    }
}
