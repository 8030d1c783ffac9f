#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/init/first_config.hpp"
#include "cli/init/infer_schema.hpp"
#include "cli/init/names.hpp"
#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "config/read/definition.hpp"
#include "config/words.hpp"
#include "config/yaml/yaml_text.hpp"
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

std::string as_file_name(std::string_view name) {
    std::string file(cut_at_character(name, 200));
    std::replace_if(
        file.begin(), file.end(), [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '-'; }, '_');
    return file;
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

void report(const Arguments& arguments, const FirstConfig& first, const InferredSchema& inferred,
            const NewFiles& files) {
    const std::string& config = first.path;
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
        print_as_json(JsonObject()
                          .add("configuration", config)
                          .add("format", name_of(inferred.format))
                          .add("unreadable", inferred.unreadable)
                          .add("tables", tables)
                          .str());
    } else {
        fmt::print("{}\n{}", text, first.next_steps());
    }
}

Status init(const Arguments& arguments) {
    if (const std::optional<Status> status = init_from_database(arguments)) return *status;
    const std::string& path = arguments.words[0];
    FirstConfig first(arguments);
    const InferredSchema inferred = schema_of(path, format_of(arguments));

    std::string config = first.head(fmt::format("type: file, path: {}, format: {}",
                                                yaml_setting(path == "-" ? path : seen_from(first.folder + ".", path)),
                                                name_of(inferred.format)));
    std::vector<Table> tables;
    for (const InferredTable& inferred_table : inferred.tables) tables.push_back(inferred_table.table);
    const std::vector<std::string> targets = names_without_schemas(tables);
    NewFiles files;
    Names definitions;
    for (std::size_t index = 0; index < tables.size(); ++index) {
        const std::string definition = fmt::format("schemas/{}.yaml", definitions.take(as_file_name(targets[index])));
        files.emplace_back(first.folder + definition, definition_of(inferred.tables[index]));
        config += rule_of(tables[index], targets[index], definition);
    }
    files.emplace_back(first.path, config);
    write_new_files(files, if_files_exist);
    report(arguments, first, inferred, files);
    return Status::Ok;
}

}  // namespace

Command init_command() {
    return {"init",
            "URL|FILE",
            "Write a first configuration from a live database or a file of changes",
            1,
            1,
            {{"dir", "DIR", "write into this folder instead of the present one"},
             {"target", "URL", "the database to write to; the default is the SQLite file target.db"},
             {"format", "FORMAT",
              "of a file: auto (the default), debezium, wal2json, maxwell, canal, goldengate or flattened"},
             {"subscription", "NAME", "what to call the subscription; the default is main"},
             json_option},
            init};
}

}  // namespace rh::cli
