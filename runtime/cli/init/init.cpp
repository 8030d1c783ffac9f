#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/init/infer_schema.hpp"
#include "cli/terminal.hpp"
#include "config/read/definition.hpp"
#include "config/words.hpp"
#include "config/yaml/yaml_text.hpp"
#include "state/own_table.hpp"
#include "support/json_writer.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"

namespace rh::cli {
namespace {

constexpr const char* no_key_note = "the changes name no key: fill in `key`, unless the table has none";

Format format_of(const Arguments& arguments) {
    const Words words = spellings<Format>;
    const std::string word = arguments.value("format").value_or("auto");
    const auto found = std::find(words.begin(), words.end(), word);
    if (found != words.end()) return static_cast<Format>(found - words.begin());
    fail_usage({}, fmt::format("there is no format {}", word),
               "choose from " + join(std::vector<std::string>(words.begin(), words.end())));
}

InferredSchema schema_of(const std::string& path, Format format) {
    InferredSchema inferred = infer_schema(path, format, {});
    for (const InferredTable& inferred_table : inferred.tables) {
        if (inferred_table.table.columns.empty())
            log::warning(
                fmt::format("{} is left out: no change shows its columns", inferred_table.table.qualified_name()));
    }
    std::erase_if(inferred.tables,
                  [](const InferredTable& inferred_table) { return inferred_table.table.columns.empty(); });
    if (inferred.unreadable > 0) {
        log::warning(fmt::format("{} cannot be read, and a run stops there unless `on_error` is set; the first: {}",
                                 counted(inferred.unreadable, "record"), describe(inferred.first_unreadable)));
    }
    if (inferred.tables.empty())
        fail_usage(path, "the file has no change with a row in it",
                   "name a file of changes in a format that --help lists");
    return inferred;
}

/// Gives out names that differ from each other in more than letter case, as SQLite and some file systems need.
class Names {
public:
    std::string take(const std::string& wanted) {
        std::string name = wanted;
        for (int number = 2; !taken_.insert(lower(name)).second; ++number) name = fmt::format("{}_{}", wanted, number);
        return name;
    }

private:
    std::set<std::string> taken_;
};

std::string as_file_name(std::string_view name) {
    std::string file(cut_at_character(name, 200));
    std::replace_if(
        file.begin(), file.end(), [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '-'; }, '_');
    return file;
}

std::string wanted_target(const Table& table, const InferredSchema& inferred) {
    const auto namesakes =
        std::count_if(inferred.tables.begin(), inferred.tables.end(),
                      [&](const InferredTable& other) { return equal_ignoring_case(other.table.name, table.name); });
    const std::string name = namesakes > 1 && !table.schema.empty() ? table.schema + "_" + table.name : table.name;
    const bool is_reserved = state::is_own_table(lower(name)) || lower(name).starts_with("sqlite_");
    return is_reserved ? "source_" + name : name;
}

std::vector<std::string> notes_on(const InferredTable& inferred_table) {
    std::vector<std::string> notes;
    if (inferred_table.table.key.empty()) notes.emplace_back(no_key_note);
    for (const auto& doubt : inferred_table.doubts) {
        const Column& column = inferred_table.table.columns[inferred_table.table.find(doubt.column).value()];
        notes.push_back(
            printable(fmt::format("{} is {} by a guess: {}", column.name, to_string(column.type), doubt.reason)));
    }
    return notes;
}

std::string definition_of(const InferredTable& inferred_table) {
    std::string text =
        fmt::format("# {}. Where the changes carry no types, these are the ones that keep each value seen.\n",
                    printable(inferred_table.table.qualified_name()));
    for (const std::string& note : notes_on(inferred_table)) text += fmt::format("# CHECK: {}\n", note);
    return text + definition_as_yaml(inferred_table.table);
}

std::string rule_of(const Table& table, const std::string& target, const std::string& definition) {
    std::string text = fmt::format("      - source: {}\n", yaml_setting(table.qualified_name()));
    // In `source`, only what follows the last dot is taken for the name.
    if (target != table.name || target.find('.') != std::string::npos)
        text += fmt::format("        target: {}\n", yaml_setting(target));
    text += fmt::format("        schema: {}\n", yaml_setting(definition));
    // A file can begin in the middle of a table's life, with updates of rows that the target has never had.
    if (table.key.empty())
        return text + "        # mapping: adaptive   # needs a key; takes changes to rows that the target lacks\n";
    return text + "        mapping: adaptive   # `standard` refuses a present key and a missing row\n";
}

void report(const Arguments& arguments, const InferredSchema& inferred, const NewFiles& files) {
    const std::string& config = files.back().first;
    std::vector<JsonObject> tables;
    std::string text =
        fmt::format("Wrote {} for changes in the {} format, and:\n", printable(config), name_of(inferred.format));
    for (std::size_t index = 0; index < inferred.tables.size(); ++index) {
        const InferredTable& inferred_table = inferred.tables[index];
        const std::vector<std::string> notes = notes_on(inferred_table);
        tables.push_back(JsonObject()
                             .add("table", inferred_table.table.qualified_name())
                             .add("definition", files[index].first)
                             .add("changes", inferred_table.changes)
                             .add("to_check", notes));
        text += fmt::format("  {} ({})\n", printable(files[index].first), counted(inferred_table.changes, "change"));
        for (const std::string& note : notes) text += fmt::format("    check: {}\n", note);
    }
    if (arguments.has("json")) {
        fmt::print("{}\n", JsonObject()
                               .add("configuration", config)
                               .add("format", name_of(inferred.format))
                               .add("unreadable", inferred.unreadable)
                               .add("tables", tables)
                               .str());
    } else {
        fmt::print("{0}\nNext:\n\n  rowhook check {1}\n  rowhook run {1}\n", text, shell_word(config));
    }
}

Status init(const Arguments& arguments) {
    const std::string& path = arguments.words[0];
    std::string folder = arguments.value("dir").value_or("");
    if (!folder.empty() && !folder.ends_with('/')) folder += '/';
    const InferredSchema inferred = schema_of(path, format_of(arguments));

    std::string config = fmt::format(
        "version: 1\nsubscriptions:\n  - name: {}\n    source: {{type: file, path: {}, format: {}}}\n"
        "    target: {{type: sqlite, path: target.db}}\n    tables:\n",
        yaml_setting(arguments.value("subscription").value_or("main")),
        yaml_setting(path == "-" ? path : seen_from(folder + ".", path)), name_of(inferred.format));
    NewFiles files;
    Names targets;
    Names definitions;
    for (const InferredTable& inferred_table : inferred.tables) {
        const std::string target = targets.take(wanted_target(inferred_table.table, inferred));
        const std::string definition = fmt::format("schemas/{}.yaml", definitions.take(as_file_name(target)));
        files.emplace_back(folder + definition, definition_of(inferred_table));
        config += rule_of(inferred_table.table, target, definition);
    }
    files.emplace_back(folder + "rowhook.yaml", config);
    write_new_files(files, "move it away, or name another folder with --dir");
    report(arguments, inferred, files);
    return Status::Ok;
}

}  // namespace

Command init_command() {
    return {"init",
            "FILE",
            "Write a first configuration and table definitions from a file of changes",
            1,
            1,
            {{"dir", "DIR", "write into this folder instead of the present one"},
             {"format", "FORMAT", "auto (the default), debezium, wal2json, maxwell, canal or goldengate"},
             {"subscription", "NAME", "what to call the subscription; the default is main"},
             json_option},
            init};
}

}  // namespace rh::cli
