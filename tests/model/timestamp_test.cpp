#include <random>
#include <string>

#include "harness/check.hpp"
#include "model/types/time.hpp"

TEST_CASE("a timestamp reads the same with a blank and with a T") {
    std::mt19937 random(12);
    const std::string samples[] = {"2024-02-28 23:59:59.123456", "0100-12-31 00:00:00", "1999-10-30 19:00:09.5+00"};
    rh::Arena arena;
    int accepted = 0;
    for (int round = 0; round < 30'000; ++round) {
        std::string text = samples[round % 3];
        for (auto edits = random() % 3; edits > 0; --edits) text[random() % text.size()] = "0012349:.-"[random() % 10];
        if (text[10] != ' ' || text[7] != '-') continue;
        std::string with_t = text;
        with_t[10] = 'T';
        for (const rh::TypeKind kind : {rh::TypeKind::Timestamp, rh::TypeKind::TimestampTz}) {
            const auto expected = rh::time::canonical(with_t, kind, arena);
            accepted += expected ? 1 : 0;
            REQUIRE_MESSAGE(rh::time::canonical(text, kind, arena) == expected, text);
        }
    }
    CHECK(accepted > 10'000);
}
