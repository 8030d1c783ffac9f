#include <fmt/core.h>

#include "cli/errors/errors.hpp"
#include "cli/inspection.hpp"
#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "exit_test/export/export.hpp"
#include "state/payload_cipher.hpp"
#include "support/error.hpp"
#include "support/json_writer.hpp"
#include "support/log.hpp"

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

/// The open rows of the source transaction that was held with this one, as far as they are of its table.
std::vector<state::ErrorRow> unit_of(const FoundError& found) {
    constexpr std::uint64_t rows_a_page = 64;
    if (found.row.unit == 0) return {found.row};
    OpenTargets targets(*found.pipeline, Access::ReadOnly);
    state::ErrorTable errors(targets[found.target], found.pipeline->name);
    std::vector<state::ErrorRow> unit;
    std::uint64_t left_out = 0;
    for (auto rows = errors.page(0, rows_a_page, true); !rows.empty();
         rows = errors.page(rows.back().id, rows_a_page, true)) {
        for (const state::ErrorRow& row : rows) {
            if (row.unit != found.row.unit) continue;
            if (row.table_name == found.row.table_name && row.target_table == found.row.target_table) {
                unit.push_back(row);
            } else {
                ++left_out;
            }
        }
    }
    if (left_out > 0) {
        log::warning(fmt::format("a case has one table, so it lacks {} of this transaction to other tables",
                                 counted(left_out, "change")));
    }
    if (unit.empty()) return {found.row};
    return unit;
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
    state::PayloadCipher cipher(found.pipeline->error_key.value_or(""));
    exit_test::FailedChange failed{.is_transaction = row.unit != 0, .target_table = row.target_table, .code = row.code};
    for (const state::ErrorRow& held : unit_of(found)) failed.stored.push_back(cipher.decrypt(held.payload));
    return exit_test::export_case(call.config, *found.pipeline, failed, call.arguments.has("log-values"));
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
