#include "cli/running.hpp"
#include "apply/report/write_names.hpp"

#include <fmt/core.h>

#include <csignal>

#include "compare/verify/verify.hpp"
#include "model/row_json.hpp"
#include "support/log.hpp"
#include "support/process/ending.hpp"
#include "support/process/signals.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

std::atomic<bool> stop_requested = false;

void request_stop(int /*signal*/) {
    stop_requested = true;
    process::note_request_to_end();
}

class Trace final : public ExitTracer {
public:
    explicit Trace(bool with_values) : with_values_(with_values) {}

    void exit_returned(const ExitConfig& exit, const Call& call, std::string_view result) override {
        std::string line =
            fmt::format("{} {} {} {} -> {}", call.point == Point::BeforeCommit ? "-" : call.change->origin.position,
                        call.change->table->qualified_name(), exit.name, name_of(call.point), result);
        if (call.is_repeated) line += " (again)";
        if (call.route != call.old_route)
            line += fmt::format(", from {}", call.old_route.empty() ? call.target->name : call.old_route);
        if (!call.route.empty()) line += fmt::format(", routed to {}", call.route);
        if (with_values_ && !call.final.empty()) line += " " + row_as_json(*call.target, call.final);
        fmt::print(stderr, "trace: {}\n", printable(line));
    }

    void upcoming_returned(const ExitConfig& exit, std::span<const Call> calls, std::string_view result) override {
        const Change& first = *calls.front().change;
        fmt::print(stderr, "trace: {}\n",
                   printable(fmt::format("{} {} {} on_upcoming with {} -> {}", first.origin.position,
                                         first.table->qualified_name(), exit.name, calls.size(), result)));
    }

    void exit_told(const ExitConfig& exit, std::string_view table, std::string_view callback) override {
        fmt::print(stderr, "trace: {}\n", printable(fmt::format("- {} {} {}", table, exit.name, callback)));
    }

    void emitted(const Table& table, Row row, WriteKind kind) override {
        std::string line = fmt::format("emitted to {}: {}", table.name, write_name(kind));
        if (with_values_) line += " " + row_as_json(table, row);
        fmt::print(stderr, "trace: {}\n", printable(line));
    }

private:
    bool with_values_;
};

}  // namespace

RunOptions run_options(const Arguments& arguments) {
    for (const int number : {SIGTERM, SIGINT}) process::take_signal(number, request_stop, SA_RESTART | SA_RESETHAND);

    const bool log_values = arguments.has("log-values");
    static Trace trace(log_values);
    return {.log_values = log_values,
            .checks_first = true,
            .stop = &stop_requested,
            .tracer = arguments.has("trace") ? &trace : nullptr,
            .compare = comparison::compare_tables};
}

bool prepare_all(std::deque<Subscription>& subscriptions) {
    std::vector<std::optional<Failure>> failures;
    std::optional<Failure> first;
    for (Subscription& subscription : subscriptions) {
        const std::optional<Failure>& failure = failures.emplace_back(subscription.prepare());
        if (failure) log::error(describe(*failure));
        if (!first) first = failure;
    }
    for (std::size_t index = 0; first && index < subscriptions.size(); ++index)
        subscriptions[index].call_off(failures[index].value_or(*first));
    return !first;
}

}  // namespace rh::cli
