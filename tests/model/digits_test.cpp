#include "support/digits.hpp"

#include <random>
#include <string>

#include "harness/check.hpp"
#include "model/types/time.hpp"

TEST_CASE("the quick reader of numbers agrees with the standard one") {
    std::mt19937 random(11);
    const std::string_view rare = "-+/:. e\x80\xB9\xFF";
    for (int round = 0; round < 20'000; ++round) {
        std::string text(random() % 23, '0');
        for (char& c : text) c = random() % 24 == 0 ? rare[random() % rare.size()] : "0123456789"[random() % 10];
        std::int64_t ours = 0;
        std::int64_t theirs = 0;
        const std::from_chars_result read = rh::read_leading_number(text, ours);
        const std::from_chars_result expected = std::from_chars(text.data(), text.data() + text.size(), theirs);
        REQUIRE_MESSAGE((read == expected && ours == theirs), text);
    }
}

TEST_CASE("a timestamp that looks canonical reads as it does with a T, which takes the long way") {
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
