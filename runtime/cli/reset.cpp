#include <fmt/core.h>

#include <iostream>

#include "apply/deck.hpp"
#include "cli/commands.hpp"
#include "cli/inspection.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "store/bookmarks.hpp"
#include "store/calls.hpp"
#include "store/stops.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "wiring/drivers.hpp"
#include "wiring/servers.hpp"

namespace rh::cli {
namespace {

void ask(const std::vector<const MapConfig*>& maps, bool drops_slot) {
    std::vector<std::string> names;
    for (const MapConfig* map : maps) {
        names.push_back(map->name);
        if (!map->source || map->source->kind != SourceKind::Kafka) continue;
        fmt::print(stderr, "Stop every runtime of {} first: on Kafka they hold no lock that this could wait for.\n",
                   printable(map->name));
    }
    fmt::print(
        stderr,
        "Forget the bookmark of {}{}? The next run starts from the beginning, and the target's rows stay. [y/N] ",
        printable(join(names)), drops_slot ? ", and drop the slot" : "");
    std::string answer;
    if (!std::getline(std::cin, answer)) fmt::print(stderr, "\n");
    answer = lower(trim(answer));
    if (answer != "y" && answer != "yes") fail_usage({}, "nothing was reset", "answer y, or pass --yes");
}

template <class Edit>
void in_transaction(Target& target, Edit edit) {
    target.begin();
    edit();
    target.commit();
}

void warn_of_held_changes(const Runtime& runtime, const MapConfig& map, const OpenTargets& targets) {
    std::uint64_t open = 0;
    for (Target* target : targets.all()) {
        store::ErrorTable errors(*target, map.name);
        open += errors.count(store::ErrorState::Held) + errors.count(store::ErrorState::Waiting);
    }
    if (open == 0) return;
    log::warning(fmt::format(
        "{} leaves {} in the error table; what the source sends again would be applied twice, so drop that with `{}`",
        map.name, counted(open, "change"), runtime.command("errors discard")));
}

void reset(const Config& config, const MapConfig& map, bool drops_slot) {
    BuiltInDrivers drivers;
    Runtime runtime(config, drivers, {});
    OpenTargets targets(map, Access::ReadWrite);
    lock_stream(runtime, map, targets.all());
    if (drops_slot && map.source && map.source->kind == SourceKind::Postgres) {
        fmt::print("{}: {} {}\n", printable(map.name),
                   drop_postgres_slot(map) ? "dropped the slot" : "there is no slot", printable(map.source->slot));
    }
    // The changes will come again, and so must the calls that they made.
    for (const MapConfig& nested : config.maps) {
        OpenTargets nested_targets(nested, Access::ReadWrite);
        for (Target* target : nested_targets.all())
            in_transaction(*target, [&] { store::CallTable(*target, nested.name).forget(map.name); });
    }
    for (Target* target : targets.all()) {
        in_transaction(*target, [&] {
            store::BookmarkTable(*target, map.name).forget();
            store::StopTable(*target, map.name).forget();
        });
    }
    fmt::print("{}: the bookmark is forgotten\n", printable(map.name));
    warn_of_held_changes(runtime, map, targets);
}

Status reset_chosen(const Arguments& arguments) {
    const Config config = read_config(arguments.words[0]);
    const auto maps =
        chosen_maps(config, arguments, arguments.has("subscription") ? Nested::Included : Nested::Excluded);
    if (!arguments.has("yes")) ask(maps, arguments.has("drop-slot"));
    for (const MapConfig* map : maps) reset(config, *map, arguments.has("drop-slot"));
    return Status::Ok;
}

}  // namespace

Command reset_command() {
    return {"reset",
            "CONFIG",
            "Forget a bookmark, after asking",
            1,
            1,
            {{"yes", nullptr, "do not ask"}, {"drop-slot", nullptr, "also drop a PostgreSQL source's slot"}},
            reset_chosen};
}

}  // namespace rh::cli
