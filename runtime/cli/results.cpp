#include "cli/results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/report/summary_json.hpp"
#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

/// The first three figures always stand; the others only where some table has any.
void print_tables(const Summary& summary) {
    const Counts total = summary.total();
    std::vector<Figure> figures(std::begin(write_figures), std::end(write_figures));
    figures.insert(figures.end(), std::begin(fate_figures) + 1, std::end(fate_figures));
    figures.erase(std::remove_if(figures.begin() + 3, figures.end(),
                                 [&](const Figure& figure) { return total.*figure.count == 0; }),
                  figures.end());

    std::vector<std::vector<std::string>> rows = {{"source", "target"}};
    for (const Figure& figure : figures) rows.front().emplace_back(figure.label);
    for (const TableSummary& table : summary.tables) {
        const bool has_one_target = std::all_of(summary.tables.begin(), summary.tables.end(),
                                                [&](const TableSummary& other) { return other.into == table.into; });
        rows.push_back({table.source.empty() ? "(unreadable)" : table.source,
                        has_one_target ? table.target : table.into + ": " + table.target});
        for (const Figure& figure : figures) rows.back().push_back(grouped(table.counts.*figure.count));
    }
    print_table(rows);
}

void print_summary(const std::string& title, const Summary& summary, bool has_stopped) {
    const Counts total = summary.total();
    std::string line = fmt::format("{}: {}{} read", printable(title), has_stopped ? "stopped after " : "",
                                   counted(summary.reads.read, "change"));
    for (const Figure& figure : fate_figures) {
        if (total.*figure.count > 0 || figure.count == &Counts::applied)
            line += fmt::format(", {} {}", grouped(total.*figure.count), figure.label);
    }
    fmt::print("{} ({})\n", line, counted(summary.bursts, "burst"));
    if (summary.reads.read > 0 && !summary.tables.empty()) print_tables(summary);
    for (const auto& [table, changes] : summary.reads.unlisted) {
        fmt::print("  not listed, so left out: {} ({})\n", printable(table), counted(changes, "change"));
    }
    if (summary.reads.resent > 0) fmt::print("  resent, so dropped: {}\n", counted(summary.reads.resent, "change"));
    for (const auto& [name, amount] : total.counters) fmt::print("  counter {}: {}\n", printable(name), amount);
}

}  // namespace

JsonObject failure_as_json(const Failure& failure, bool with_values) {
    return JsonObject()
        .add("code", failure.code)
        .add("place", failure.place)
        .add("message", describe(failure, with_values));
}

void Results::add(const Subscription& subscription, const Outcome& outcome) {
    add_summary(subscription, outcome);
    if (outcome.failure) log::error(describe(*outcome.failure, with_values_));
}

void Results::add_summary(const Subscription& subscription, const Outcome& outcome) {
    const Report& report = subscription.report();
    status_ = std::max(status_, outcome.status);
    if (as_json_) {
        JsonObject json = report_as_json(subscription.pipeline().name, report);
        json.add("status", static_cast<int>(outcome.status));
        if (outcome.failure) json.add("failure", failure_as_json(*outcome.failure, with_values_));
        subscriptions_.push_back(std::move(json));
    } else if (outcome.status != Status::Usage) {
        print_summary(subscription.pipeline().name, report.own, outcome.failure.has_value());
        for (const auto& [name, summary] : report.nested) print_summary("map " + name, summary, false);
        std::fflush(stdout);
    }
}

Status Results::finish(std::optional<Status> status) {
    status_ = status.value_or(status_);
    if (as_json_)
        print_as_json(JsonObject().add("status", static_cast<int>(status_)).add("subscriptions", subscriptions_).str());
    return status_;
}

}  // namespace rh::cli
