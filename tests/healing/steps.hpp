#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

/// Calls `trial` with 0, which cuts nothing and returns the number of steps, and then with a sample of those steps.
/// ROWHOOK_TEST_CUTS is `all` for every step, or else the seed of the sample.
inline void cut_at_steps(std::size_t sample_size, const std::function<int(int)>& trial) {
    std::vector<int> steps(static_cast<std::size_t>(trial(0)));
    REQUIRE(steps.size() >= sample_size);
    std::iota(steps.begin(), steps.end(), 1);
    const char* const choice = std::getenv("ROWHOOK_TEST_CUTS");
    if (choice != nullptr && std::string_view(choice) == "all") {
        MESSAGE("cutting at each of ", steps.size(), " steps");
    } else {
        std::shuffle(steps.begin(), steps.end(),
                     std::mt19937(choice != nullptr ? std::strtoul(choice, nullptr, 10) : 1));
        steps.resize(sample_size);
    }
    for (const int step : steps) {
        CAPTURE(step);
        trial(step);
    }
}
