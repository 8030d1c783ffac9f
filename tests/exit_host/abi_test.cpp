#include <random>
#include <rowhook/exit.hpp>

#include "exit_host/native/views.hpp"
#include "harness/check.hpp"
#include "model/types/decimal.hpp"

using rowhook::Decimal;
using rowhook::Rounding;

TEST_CASE("the runtime's values read as rh_value in place") {
    using rh::Value;
    using rh::exits::view_of;
    CHECK(view_of(Value()).kind == RH_ABSENT);
    CHECK(view_of(Value::null()).kind == RH_NULL);
    CHECK(rowhook::Value(view_of(Value::integer(-5))) == rowhook::Value(-5));
    CHECK(rowhook::Value(view_of(Value::real(2.5))) == rowhook::Value(2.5));
    CHECK(rowhook::Value(view_of(Value::text("abc"))) == rowhook::Value("abc"));
    CHECK(rowhook::Value(view_of(Value::bytes("abc"))) == rowhook::Value::bytes("abc"));
}

TEST_CASE("decimals are read and printed exactly") {
    for (const auto& [text, plain] : std::vector<std::pair<std::string, std::string>>{{"-0.50", "-0.50"},
                                                                                      {"+.5", "0.5"},
                                                                                      {"-0.00", "0.00"},
                                                                                      {"007", "7"},
                                                                                      {"1e3", "1000"},
                                                                                      {"12E-4", "0.0012"}}) {
        CHECK(Decimal(text).to_string() == plain);
    }
    for (const char* text : {"", ".", "-", "NaN", "1.2.3", "1e", "1e9999999", " 1", "1,5"})
        CHECK(!Decimal::parse(text));
    CHECK(Decimal(INT64_MIN).to_string() == "-9223372036854775808");
    CHECK(Decimal(UINT64_MAX).to_string() == "18446744073709551615");
    CHECK((Decimal("99999999999999999999.99") * Decimal("-99999999999999999999.99")).to_string() ==
          "-9999999999999999999998000000000000000000.0001");
    CHECK(Decimal("1.5") == Decimal("1.50"));
}

TEST_CASE("a decimal is rounded only as it is told") {
    CHECK(Decimal("1.50").rescale(1).to_string() == "1.5");
    CHECK(Decimal("1.5").rescale(3).to_string() == "1.500");
    CHECK_THROWS_AS(Decimal("1.55").rescale(1), rowhook::Error);
    CHECK(Decimal("-1.25").rescale(1, Rounding::half_up).to_string() == "-1.3");
    CHECK(Decimal("-1.25").rescale(1, Rounding::half_even).to_string() == "-1.2");
    CHECK(Decimal("9.95").rescale(1, Rounding::half_even).to_string() == "10.0");
    CHECK(Decimal("-0.09").rescale(1, Rounding::down).to_string() == "0.0");
    CHECK(Decimal(2).divide(Decimal("-0.3"), 3, Rounding::half_up).to_string() == "-6.667");
    CHECK_THROWS_AS(Decimal(1).divide(0, 2, Rounding::down), rowhook::Error);
}

TEST_CASE("decimal arithmetic agrees with integers") {
    std::mt19937_64 random(7);
    rh::Arena arena;
    const auto text = [&](std::int64_t units, int scale) { return rh::decimal::from_units(units, scale, arena); };
    for (int i = 0; i < 2000; ++i) {
        const std::int64_t a = static_cast<std::int32_t>(random()) >> (random() % 32);
        const std::int64_t b = static_cast<std::int32_t>(random()) >> (random() % 32);
        const Decimal x(text(a, 2));
        const Decimal y(text(b, 3));
        INFO(a, " ", b);
        REQUIRE((x + y).to_string() == text(a * 10 + b, 3));
        REQUIRE((x - y).to_string() == text(a * 10 - b, 3));
        REQUIRE((x * y).to_string() == text(a * b, 5));
        REQUIRE((x < y) == (a * 10 < b));
        if (b != 0) REQUIRE(x.divide(y, 2, Rounding::down).to_string() == text(a * 1000 / b, 2));
    }
}
