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
    /// The same, where a failure has been logged already.
    void add_summary(const Subscription& subscription, const Outcome& outcome);
    /// The command's status is the worst of them all, unless one is given.
    Status finish(std::optional<Status> status = std::nullopt);

private:
    bool as_json_;
    bool with_values_;
    Status status_ = Status::Ok;
    std::vector<JsonObject> subscriptions_;
};

}  // namespace rh::cli
