#pragma once

#include "cli/errors/error_rows.hpp"
#include "support/json_writer.hpp"

namespace rh::cli {

/// What each action of `rowhook errors` is given.
struct ErrorsCall {
    const Config& config;
    const Arguments& arguments;
    const ErrorSelection& selection;
};

Status list_errors(const ErrorsCall& call);
Status show_errors(const ErrorsCall& call);
Status export_error(const ErrorsCall& call);
Status hold_stopped(const ErrorsCall& call);
Status replay_errors(const ErrorsCall& call);
Status discard_errors(const ErrorsCall& call);

JsonObject error_as_json(const FoundError& error);
void print_errors(const std::vector<FoundError>& errors);

}  // namespace rh::cli
