#include <fmt/core.h>

#include <algorithm>

#include "cli/files.hpp"
#include "cli/init/first_config.hpp"
#include "cli/init/guess_masks.hpp"
#include "cli/init/names.hpp"
#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "config/yaml/yaml_text.hpp"
#include "drivers/list.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

const SourceDriver& driver_for(const std::string& url) {
    std::vector<std::string> known;
    for (const SourceDriver* driver : built_in_drivers().sources) {
        for (const std::string& scheme : driver->url_schemes()) {
            if (url.starts_with(scheme)) return *driver;
            known.push_back(scheme);
        }
    }
    fail_usage({}, "the URL names no database that rowhook can read changes from",
               fmt::format("start it with {}, or name a file of changes", join(known, " or ")));
}

/// Commented out, since nothing but the user's word can say what is personal.
std::string guessed_exit(const std::vector<GuessedMask>& masks) {
    std::string text =
        "#        exits:\n#          - stock: mask\n#            params:\n#              key: \"${MASK_KEY}\"\n"
        "#              columns:\n";
    for (const auto& [column, method] : masks)
        text += fmt::format("#                {}: {}   # a guess\n", yaml_setting(column), method);
    return text;
}

/// One glob, and an entry for each table that cannot have its own name in the target or that may need a mask.
std::string entries_for(const std::vector<Table>& tables, const TargetConfig& target) {
    std::string text = "      - source: \"*\"\n";
    std::string guesses;
    const std::vector<std::string> names =
        target.driver->has_schemas ? std::vector<std::string>() : names_without_schemas(tables);
    for (std::size_t index = 0; index < tables.size(); ++index) {
        const std::string source = yaml_setting(tables[index].qualified_name());
        const bool is_renamed = !names.empty() && names[index] != tables[index].name;
        const std::vector<GuessedMask> masks = guess_masks(tables[index]);
        if (masks.empty()) {
            if (is_renamed)
                text += fmt::format("      - {{source: {}, target: {}}}\n", source, yaml_setting(names[index]));
            continue;
        }
        guesses += is_renamed
                       ? fmt::format("      - source: {}\n        target: {}\n", source, yaml_setting(names[index]))
                       : fmt::format("#      - source: {}\n", source);
        guesses += guessed_exit(masks);
    }
    if (guesses.empty()) return text;
    return text +
           "      # These masks are guesses from names and types, and they are off: everything is copied in clear.\n"
           "      # To use one, remove the # that starts its lines. Other columns may need a mask too.\n" +
           guesses;
}

void print_json(const FirstConfig& config, const SourceOutline& outline) {
    std::vector<JsonObject> tables;
    std::vector<JsonObject> guesses;
    for (const Table& table : outline.tables) {
        tables.push_back(JsonObject().add("table", table.qualified_name()));
        for (const auto& [column, method] : guess_masks(table))
            guesses.push_back(
                JsonObject().add("table", table.qualified_name()).add("column", column).add("method", method));
    }
    std::vector<std::string> sql;
    for (const SourceOutline::Step& step : outline.steps) sql.push_back(step.sql);
    print_as_json(JsonObject()
                      .add("configuration", config.path)
                      .add("tables", tables)
                      .add("guessed_masks", guesses)
                      .add("sql", sql)
                      .add("variables", config.variables)
                      .str());
}

void print_text(const FirstConfig& config, const SourceOutline& outline) {
    fmt::print("Wrote {} for {}.\n\n", printable(config.path), counted(outline.tables.size(), "table"));
    std::size_t guesses = 0;
    for (const Table& table : outline.tables) guesses += guess_masks(table).size();
    if (guesses > 0) {
        fmt::print(
            "It proposes masks for {}, as guesses from names and types. They are off until you uncomment them.\n\n",
            counted(guesses, "column"));
    }
    if (!outline.steps.empty()) fmt::print("Run this on the source, as an administrator:\n\n");
    for (const SourceOutline::Step& step : outline.steps) {
        fmt::print("  -- {}\n", printable(step.why));
        for (std::size_t start = 0; start < step.sql.size();) {
            const std::size_t end = std::min(step.sql.find('\n', start), step.sql.size());
            fmt::print("  {}\n", printable(step.sql.substr(start, end - start)));
            start = end + 1;
        }
    }
    fmt::print("{}{}", outline.steps.empty() ? "" : "\n", config.next_steps());
}

}  // namespace

std::optional<Status> init_from_database(const Arguments& arguments) {
    const std::string& url = arguments.words[0];
    if (url.find("://") == std::string::npos) return std::nullopt;
    if (arguments.has("format")) fail_usage("--format", "a database has no format", "leave the option out");
    const SourceDriver& driver = driver_for(url);
    FirstConfig config(arguments);
    const SourceOutline outline = driver.outline(url, config.subscription);

    std::string source = fmt::format("type: {}, url: {}", driver.name, config.url_setting(url, "SOURCE_URL"));
    for (const auto& [key, value] : outline.settings) source += fmt::format(", {}: {}", key, yaml_setting(value));
    write_new_files({{config.path, config.head(source) + entries_for(outline.tables, config.target)}}, if_files_exist);
    (arguments.has("json") ? print_json : print_text)(config, outline);
    return Status::Ok;
}

}  // namespace rh::cli
