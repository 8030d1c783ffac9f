#include <fmt/core.h>

#include <algorithm>

#include "apply/report/summary_json.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "daemon/status/inspector.hpp"
#include "ports/source_driver.hpp"
#include "support/json_writer.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

struct StoredStatus : daemon::StoredStatus {
    std::vector<state::Stop> stops;
    std::vector<std::vector<state::TableMode>> modes;
    std::optional<Lag> lag;
    std::vector<std::string> left_out;
};

StoredStatus look_at(const Config& config, const PipelineConfig& pipeline) {
    daemon::Inspector inspector(config, pipeline);
    StoredStatus stored{inspector.stored(), inspector.stops()};
    stored.modes = inspector.modes(stored.bookmarks);
    try {
        stored.lag = inspector.lag(stored.bookmarks);
        stored.left_out = inspector.left_out();
    } catch (const Error& error) {
        log::warning(fmt::format("subscription {}: the lag is not known: {}", pipeline.name, error.what()));
    }
    return stored;
}

std::string in_words(const PipelineConfig& pipeline, const Bookmark& bookmark) {
    std::string words = fmt::format("change {}", bookmark.sequence);
    if (!bookmark.part.empty()) words += ", " + bookmark.part;
    return words + ", " +
           (pipeline.source ? pipeline.source->driver->describe_bookmark(bookmark)
                            : fmt::format("line {}", bookmark.line));
}

/// Of inputs that are taken in turn, such as a spool's files, only the last says how far it has come. The bookmark of a
/// table's load is shown as its progress.
std::vector<Bookmark> worth_showing(const PipelineConfig& pipeline, std::vector<Bookmark> bookmarks) {
    if (source_traits(pipeline).can_load)
        std::erase_if(bookmarks, [](const Bookmark& one) { return !one.part.empty(); });
    if (bookmarks.empty() || !source_traits(pipeline).has_several_inputs) return bookmarks;
    return {*std::max_element(bookmarks.begin(), bookmarks.end(),
                              [](const Bookmark& a, const Bookmark& b) { return a.sequence < b.sequence; })};
}

void print_loads(const std::vector<LoadProgress>& loads) {
    constexpr std::size_t most_named = 5;
    std::size_t not_begun = 0;
    for (const LoadProgress& load : loads) {
        if (load.rows == 0 && ++not_begun > most_named) continue;
        fmt::print("  loading {}: {}\n", printable(load.table), load.rows == 0 ? "not begun" : cli::in_words(load));
    }
    if (not_begun > most_named) fmt::print("  loading {} more: not begun\n", grouped(not_begun - most_named));
}

void print(const PipelineConfig& pipeline, const StoredStatus& stored) {
    fmt::print("{}\n", printable(pipeline.name));
    for (std::size_t index = 0; index < pipeline.targets.size(); ++index) {
        fmt::print("  target {}: {} held, {} waiting\n", printable(pipeline.targets[index].name),
                   grouped(stored.held[index]), grouped(stored.waiting[index]));
        if (stored.bookmarks[index].empty() && pipeline.source) fmt::print("    no bookmark\n");
        for (const Bookmark& bookmark : worth_showing(pipeline, stored.bookmarks[index])) {
            fmt::print("    bookmark: {}\n", printable(in_words(pipeline, bookmark)));
        }
        for (const state::TableMode& table : stored.modes[index]) {
            fmt::print("    {} into {}: {} mode, since {}\n", printable(table.source), printable(table.target),
                       printable(table.mode), printable(table.reason));
        }
    }
    print_loads(stored.loads);
    for (const std::string& table : stored.left_out) fmt::print("  {}\n", printable(table));
    if (stored.lag) fmt::print("  lag: {} {}\n", grouped(stored.lag->amount), stored.lag->unit);
    for (const state::Stop& stop : stored.stops) {
        fmt::print("  {}: {}\n", stop.hold ? "the next run may hold" : "stopped", printable(stop.message));
    }
}

JsonObject as_json(const PipelineConfig& pipeline, const StoredStatus& stored) {
    std::vector<JsonObject> targets;
    for (std::size_t index = 0; index < pipeline.targets.size(); ++index) {
        std::vector<JsonObject> bookmarks;
        for (const Bookmark& bookmark : stored.bookmarks[index]) {
            bookmarks.emplace_back()
                .add("part", bookmark.part)
                .add("sequence", bookmark.sequence)
                .add("offset", bookmark.offset)
                .add("line", bookmark.line);
        }
        std::vector<JsonObject> tables;
        for (const state::TableMode& table : stored.modes[index]) {
            tables.emplace_back()
                .add("source", table.source)
                .add("target", table.target)
                .add("mode", table.mode)
                .add("reason", table.reason);
        }
        targets.emplace_back()
            .add("name", pipeline.targets[index].name)
            .add("held", stored.held[index])
            .add("waiting", stored.waiting[index])
            .add("bookmarks", bookmarks)
            .add("modes", tables);
    }
    std::vector<JsonObject> stops;
    for (const state::Stop& stop : stored.stops) {
        stops.emplace_back()
            .add("code", stop.code)
            .add("position", stop.position)
            .add("message", stop.message)
            .add("hold", stop.hold);
    }
    JsonObject json;
    json.add("name", pipeline.name)
        .add("targets", targets)
        .add("stops", stops)
        .add("loads", loads_as_json(stored.loads))
        .add("left_out", stored.left_out);
    if (stored.lag) json.add("lag", JsonObject().add("amount", stored.lag->amount).add("unit", stored.lag->unit));
    return json;
}

Status status(const Arguments& arguments) {
    const Config config = read_config(arguments.words[0]);
    std::vector<JsonObject> subscriptions;
    for (const PipelineConfig* pipeline : chosen_pipelines(config, arguments, Nested::Included)) {
        const StoredStatus stored = look_at(config, *pipeline);
        if (arguments.has("json")) {
            subscriptions.push_back(as_json(*pipeline, stored));
        } else {
            print(*pipeline, stored);
        }
    }
    if (arguments.has("json")) print_as_json(JsonObject().add("subscriptions", subscriptions).str());
    return Status::Ok;
}

}  // namespace

Command status_command() {
    return {"status",      "CONFIG", "Show the bookmarks, the held changes, the modes and the lag", 1, 1,
            {json_option}, status};
}

}  // namespace rh::cli
