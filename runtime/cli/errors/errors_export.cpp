#include <fmt/core.h>

#include "cli/errors/errors.hpp"
#include "cli/output.hpp"
#include "exit_test/export/export.hpp"
#include "state/payload_cipher.hpp"
#include "support/error.hpp"
#include "support/json_writer.hpp"

namespace rh::cli {
namespace {

std::string export_stopped(const ErrorsCall& call) {
    const auto stops = call.selection.stops();
    if (stops.size() > 1) fail_usage({}, "several subscriptions have been stopped", "say which with --subscription");
    const PipelineConfig& pipeline = *stops.front().first;
    return exit_test::export_case(call.config, pipeline,
                                  exit_test::find_stopped(call.config, pipeline, stops.front().second),
                                  call.arguments.has("log-values"));
}

std::string export_held(const ErrorsCall& call) {
    const FoundError& found = call.selection.named().front();
    const state::ErrorRow& row = found.row;
    if (!row.is_open()) {
        fail_usage({}, fmt::format("{} has been {}, and its values are erased", row.id, name_of(row.state)),
                   "name a change that is held");
    }
    if (row.state == state::ErrorState::Waiting)
        fail_usage({}, fmt::format("{} has not failed: it waits", row.id), "name the change that is held before it");
    const std::string stored = state::PayloadCipher(found.pipeline->error_key.value_or("")).decrypt(row.payload);
    return exit_test::export_case(call.config, *found.pipeline,
                                  {.stored = stored, .target_table = row.target_table, .code = row.code},
                                  call.arguments.has("log-values"));
}

}  // namespace

Status export_error(const ErrorsCall& call) {
    if (call.arguments.words.size() != 3) {
        fail_usage({}, "a case is made from one change",
                   fmt::format("type `rowhook errors export {} ID`, with a number or `stopped`", call.config.path));
    }
    const std::string text = call.selection.names_stop() ? export_stopped(call) : export_held(call);
    if (call.arguments.has("json")) {
        print_as_json(JsonObject().add("case", text).str());
    } else {
        fmt::print("{}", text);
    }
    return Status::Ok;
}

}  // namespace rh::cli
