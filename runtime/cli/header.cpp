#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/selection.hpp"
#include "exit/load.hpp"
#include "mapping/plan.hpp"

namespace rh::cli {
namespace {

Status print_header(const Arguments& arguments) {
    const Config config = read_config(arguments.words[0]);
    std::vector<ClassicEntry> entries;
    for (const MapConfig* map : chosen_maps(config, arguments, Nested::Included)) {
        for (const TableConfig& entry : map->tables) {
            std::optional<ClassicTables> tables = classic_tables(entry);
            if (tables && names_table(arguments, entry.source, tables->final.name))
                entries.push_back({&entry, std::move(*tables)});
        }
    }
    if (entries.empty()) {
        fail_usage(config.path, "no table that was asked for has a `schema`, which the structs are made from",
                   "give it one; `rowhook init` writes them");
    }
    fmt::print("{}", classic_header(entries));
    return Status::Ok;
}

}  // namespace

Command header_command() {
    return {"header",    "CONFIG", "Print the C structs of the classic images",
            1,           1,        {{"table", "NAME", "print this table only; can be repeated"}},
            print_header};
}

}  // namespace rh::cli
