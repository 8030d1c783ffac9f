#pragma once

#include <span>

#include "apply/status.hpp"
#include "exit_test/run.hpp"

namespace rh::exit_test {

struct TestTotals {
    std::size_t passed = 0;
    std::size_t failed = 0;
    std::size_t errors = 0;
    double seconds = 0;
};

TestTotals totals(std::span<const CaseResult> results);
Status status_of(std::span<const CaseResult> results);

/// What went wrong in a case that has not passed, with expected and actual side by side.
std::string result_as_text(const CaseResult& result);
/// Such as `3 passed, 1 failed`.
std::string totals_as_text(const TestTotals& counts);

std::string results_as_json(std::span<const CaseResult> results);
/// A suite for each case file.
std::string results_as_junit(std::span<const CaseResult> results);

}  // namespace rh::exit_test
