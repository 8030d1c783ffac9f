#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "support/json_writer.hpp"

/// What `verify` and `shadow` have in common.
namespace rh::cli {

constexpr Option ignore_option{"ignore", "COLUMN", "leave COLUMN or TABLE.COLUMN out; can be repeated"};
constexpr Option examples_option{"examples", "N", "list up to N differences for each table; the default is 20"};

/// The value of an option that is a whole number.
std::uint64_t number_option(const Arguments& arguments, const char* name, std::uint64_t otherwise);
std::size_t most_examples(const Arguments& arguments);

/// Collects how the comparison of each subscription has ended.
class Comparisons {
public:
    explicit Comparisons(const Arguments& arguments) : arguments_(arguments) {}

    /// `work` is true where it has found a difference. What it throws is logged, and sets the status.
    void run(const std::string& subscription, const std::function<bool()>& work);
    /// Adds the subscription that was run last to the JSON result.
    void add_json(const std::vector<JsonObject>& tables);
    [[nodiscard]] bool last_has_failed() const { return last_status_ > Status::Warning; }
    /// Prints the JSON result where it is asked for, and returns the worst status.
    Status finish(Status at_least = Status::Ok);

private:
    const Arguments& arguments_;
    Status status_ = Status::Ok;
    Status last_status_ = Status::Ok;
    JsonObject last_;
    std::vector<JsonObject> subscriptions_;
};

}  // namespace rh::cli
