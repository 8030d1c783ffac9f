#include "harness/project.hpp"

#include <fmt/core.h>

#include <sstream>
#include <stdexcept>

#include "harness/sqlite.hpp"

namespace harness {

void Project::configure(std::string_view keys, std::string_view top_level) const {
    std::string text = "version: 1\nsubscriptions:\n  - name: shop\n";
    bool has_source = false;
    bool has_target = false;
    std::istringstream lines{std::string(keys)};
    for (std::string line; std::getline(lines, line);) {
        has_source = has_source || line.starts_with("source:");
        has_target = has_target || line.starts_with("target");
        text += "    " + line + "\n";
    }
    if (!has_source) text += "    source: {type: file, path: changes.jsonl}\n";
    if (!has_target) text += "    target: {type: sqlite, path: target.db}\n";
    write("rowhook.yaml", text.append(top_level));
}

std::unique_ptr<Process> Project::start(std::string_view words, const std::string& input) const {
    std::vector<std::string> command = {build_path("bin/rowhook")};
    std::istringstream split{std::string(words)};
    for (std::string word; split >> word;) command.push_back(word == "CONFIG" ? "rowhook.yaml" : word);
    return std::make_unique<Process>(command, Launch{folder(), input, environment});
}

Finished Project::rowhook(std::string_view words, const std::string& input) const {
    return start(words, input)->wait();
}

std::string Project::query(const std::string& sql, std::string_view database) const {
    return sqlite(path(database), sql);
}

bool Project::comes_to(const std::string& sql, std::string_view expected, std::string_view database) const {
    return eventually([&] {
        try {
            return exists(database) && query(sql, database) == expected;
        } catch (const std::runtime_error&) {
            return false;
        }
    });
}

std::string event(std::string_view table, char op, std::string_view before, std::string_view after, int transaction) {
    return fmt::format(
        R"({{"before":{},"after":{},"source":{{"connector":"postgresql","name":"db1","ts_ms":1700000000000,)"
        R"("snapshot":"false","db":"shop","schema":"public","table":"{}"{}}},"op":"{}"}})"
        "\n",
        before, after, table, transaction != 0 ? fmt::format(R"(,"txId":{})", transaction) : "", op);
}

std::string inserted(std::string_view table, std::string_view row, int transaction) {
    return event(table, 'c', "null", row, transaction);
}

std::string updated(std::string_view table, std::string_view before, std::string_view after, int transaction) {
    return event(table, 'u', before, after, transaction);
}

std::string deleted(std::string_view table, std::string_view row, int transaction) {
    return event(table, 'd', row, "null", transaction);
}

}  // namespace harness
