#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "daemon/inspector.hpp"
#include "support/json_writer.hpp"
#include "support/log.hpp"

namespace rh::cli {
namespace {

struct Standing : daemon::Standing {
    std::vector<store::Stop> stops;
    std::optional<Lag> lag;
};

Standing look_at(const Config& config, const MapConfig& map) {
    daemon::Inspector inspector(config, map);
    Standing standing{inspector.standing(), inspector.stops()};
    try {
        standing.lag = inspector.lag(standing.bookmarks);
    } catch (const Error& error) {
        log::warning(fmt::format("subscription {}: the lag is not known: {}", map.name, error.what()));
    }
    return standing;
}

std::string in_words(const MapConfig& map, const Bookmark& bookmark) {
    std::string words = fmt::format("change {}", bookmark.sequence);
    if (!bookmark.part.empty()) words += ", " + bookmark.part;
    const SourceKind kind = map.source ? map.source->kind : SourceKind::File;
    if (kind == SourceKind::Postgres)
        return words + fmt::format(", LSN {:X}/{:X}", bookmark.offset >> 32, bookmark.offset & 0xFFFFFFFF);
    return words + (kind == SourceKind::Kafka ? fmt::format(", offset {}", bookmark.offset)
                                              : fmt::format(", line {}", bookmark.line));
}

/// A spool remembers every file, and only the last says how far it has come.
std::vector<Bookmark> worth_showing(const MapConfig& map, std::vector<Bookmark> bookmarks) {
    if (bookmarks.empty() || !map.source || map.source->kind != SourceKind::Spool) return bookmarks;
    return {*std::max_element(bookmarks.begin(), bookmarks.end(),
                              [](const Bookmark& a, const Bookmark& b) { return a.sequence < b.sequence; })};
}

void print(const MapConfig& map, const Standing& standing) {
    fmt::print("{}\n", printable(map.name));
    for (std::size_t index = 0; index < map.targets.size(); ++index) {
        fmt::print("  target {}: {} held, {} waiting\n", printable(map.targets[index].name),
                   grouped(standing.held[index]), grouped(standing.waiting[index]));
        if (standing.bookmarks[index].empty() && map.source) fmt::print("    no bookmark\n");
        for (const Bookmark& bookmark : worth_showing(map, standing.bookmarks[index])) {
            fmt::print("    bookmark: {}\n", printable(in_words(map, bookmark)));
        }
    }
    if (standing.lag) fmt::print("  lag: {} {}\n", grouped(standing.lag->amount), standing.lag->unit);
    for (const store::Stop& stop : standing.stops) {
        fmt::print("  {}: {}\n", stop.hold ? "the next run may hold" : "stopped", printable(stop.message));
    }
}

JsonObject as_json(const MapConfig& map, const Standing& standing) {
    std::vector<JsonObject> targets;
    for (std::size_t index = 0; index < map.targets.size(); ++index) {
        std::vector<JsonObject> bookmarks;
        for (const Bookmark& bookmark : standing.bookmarks[index]) {
            bookmarks.emplace_back()
                .add("part", bookmark.part)
                .add("sequence", bookmark.sequence)
                .add("offset", bookmark.offset)
                .add("line", bookmark.line);
        }
        targets.emplace_back()
            .add("name", map.targets[index].name)
            .add("held", standing.held[index])
            .add("waiting", standing.waiting[index])
            .add("bookmarks", bookmarks);
    }
    std::vector<JsonObject> stops;
    for (const store::Stop& stop : standing.stops) {
        stops.emplace_back()
            .add("code", stop.code)
            .add("position", stop.position)
            .add("message", stop.message)
            .add("hold", stop.hold);
    }
    JsonObject json;
    json.add("name", map.name).add("targets", targets).add("stops", stops);
    if (standing.lag) json.add("lag", JsonObject().add("amount", standing.lag->amount).add("unit", standing.lag->unit));
    return json;
}

Status status(const Arguments& arguments) {
    const Config config = read_config(arguments.words[0]);
    std::vector<JsonObject> subscriptions;
    for (const MapConfig* map : chosen_maps(config, arguments, Nested::Included)) {
        const Standing standing = look_at(config, *map);
        if (arguments.has("json")) {
            subscriptions.push_back(as_json(*map, standing));
        } else {
            print(*map, standing);
        }
    }
    if (arguments.has("json")) fmt::print("{}\n", JsonObject().add("subscriptions", subscriptions).str());
    return Status::Ok;
}

}  // namespace

Command status_command() {
    return {"status", "CONFIG", "Show the bookmarks, the held changes and the lag", 1, 1, {json_option}, status};
}

}  // namespace rh::cli
