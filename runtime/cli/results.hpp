#pragma once

#include <vector>

#include "apply/subscription.hpp"
#include "cli/command.hpp"
#include "support/json_writer.hpp"

namespace rh::cli {

JsonObject failure_as_json(const Failure& failure, bool with_values = false);

/// Reports how each subscription of a command has ended: as text at once, or as JSON at the end.
class Results {
public:
    explicit Results(const Arguments& arguments)
        : as_json_(arguments.has("json")), with_values_(arguments.has("log-values")) {}

    void add(const Subscription& subscription, const Outcome& outcome);
    /// The worst status of them all.
    Status finish();

private:
    bool as_json_;
    bool with_values_;
    Status status_ = Status::Ok;
    std::vector<JsonObject> subscriptions_;
};

}  // namespace rh::cli
