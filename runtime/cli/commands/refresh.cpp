#include "cli/commands.hpp"
#include "cli/results.hpp"
#include "cli/running.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "drivers/drivers.hpp"
#include "model/types/time.hpp"

namespace rh::cli {
namespace {

Status refresh(const Arguments& arguments) {
    const Config config = read_config(arguments.words[0]);
    BuiltInDrivers drivers;
    Results results(arguments);
    for (const PipelineConfig* pipeline : pipelines_with_refresh_rows(config, arguments)) {
        ProgressLine progress;
        Subscription subscription(config, *pipeline, drivers, run_options(arguments));
        const Outcome outcome = subscription.refresh({
            .is_chosen = table_choice(arguments),
            .timestamp = time::now_micros(),
            .on_progress = [&](const LoadProgress& load) { progress.show(pipeline->name, load); },
        });
        progress.erase();
        results.add(subscription, outcome);
    }
    return results.finish();
}

}  // namespace

Command refresh_command() {
    return {
        "refresh",
        "CONFIG",
        "Reload tables, all or nothing",
        1,
        1,
        {{"table", "NAME", "reload this table only; can be repeated"}, trace_option, log_values_option, json_option},
        refresh};
}

}  // namespace rh::cli
