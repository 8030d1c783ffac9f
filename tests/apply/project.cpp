#include "project.hpp"

namespace {

std::string script(std::string_view when, std::string_view steps, std::string_view keys) {
    return fmt::format(
        "{{library: {0}, points: [{1}_insert, {1}_update, {1}_delete], params: {{do: [{2}]}}, protects: false, {3}}}",
        harness::exit_library("pipeline_script"), when, steps, keys);
}

}  // namespace

std::string row(int id, int n, std::string_view note) {
    return fmt::format(R"({{"id":{},"n":{},"note":"{}"}})", id, n, note);
}

std::string ins(int id, std::string_view note, int transaction, std::string_view table) {
    return harness::inserted(table, row(id, 0, note), transaction);
}

std::string upd(int id, int new_id, int n, std::string_view note, int transaction) {
    return harness::updated("t", row(id, 0), row(new_id, n, note), transaction);
}

std::string inserts(int first, int last) {
    std::string lines;
    for (int id = first; id <= last; ++id) lines += ins(id);
    return lines;
}

std::string table(std::string_view exits, std::string_view keys, std::string_view name, std::string_view key) {
    return fmt::format(
        "{{source: {}, key: [{}], schema: {{columns: [{{name: id, type: bigint, nullable: false}}, "
        "{{name: n, type: bigint}}, {{name: note, type: text, max_bytes: 12}}]}}, exits: [{}], {}}}",
        name, key, exits, keys);
}

std::string after(std::string_view steps, std::string_view keys) {
    return script("after", steps, keys);
}

std::string before(std::string_view steps, std::string_view keys) {
    return script("before", steps, keys);
}

std::string witness(std::string_view keys) {
    return fmt::format("{{library: {}, {}}}", harness::exit_library("pipeline_witness"), keys);
}

void ApplyProject::set(const std::string& tables, const std::string& keys, const std::string& maps) {
    const bool has_target = harness::contains("\n" + keys, "\ntarget");
    configure(fmt::format("tables: [{}]\n{}\n{}", tables, keys, has_target ? "" : "target: " + target()),
              maps.empty() ? "" : "maps: {" + maps + "}\n");
}

std::string ApplyProject::target(const std::string& name, std::string_view keys) {
    if (server == nullptr) return fmt::format("{{type: sqlite, path: {}.db, {}}}", name, keys);
    if (!databases_.contains(name)) databases_[name] = server->create_database();
    const std::string& url = databases_[name].url;
    return fmt::format("{{type: {}, url: '{}', {}}}", url.starts_with("mariadb") ? "mariadb" : "postgres", url, keys);
}

std::string ApplyProject::sql(const std::string& statement, const std::string& name) {
    return server == nullptr ? query(statement, name + ".db") : databases_.at(name).query(statement);
}

std::string ApplyProject::ids(const std::string& from, const std::string& name) {
    try {
        std::string found = sql("SELECT id FROM " + from + " ORDER BY id", name);
        std::erase(found, ';');
        return found;
    } catch (const std::runtime_error& error) {
        if (harness::contains(error.what(), "no such table") || harness::contains(error.what(), "exist")) return "";
        throw;
    }
}

std::string ApplyProject::states(const std::string& name) {
    std::string letters = sql("SELECT substr(state, 1, 1) FROM rowhook_errors ORDER BY id", name);
    std::erase_if(letters, [](char letter) { return letter == ';' || letter == ' '; });
    return letters;
}

void on_every_server([[maybe_unused]] const std::function<void(servers::Server*)>& body) {
#ifdef ROWHOOK_WITH_POSTGRES
    SUBCASE("postgres") {
        body(&servers::shared_postgres());
    }
#endif
#ifdef ROWHOOK_WITH_MARIADB
    SUBCASE("mariadb") {
        body(&servers::shared_mariadb());
    }
#endif
}

void on_every_target(const std::function<void(servers::Server*)>& body) {
    SUBCASE("sqlite") {
        body(nullptr);
    }
    on_every_server(body);
}

int figure(const std::string& json, const std::string& key) {
    const std::size_t at = json.find('"' + key + "\":");
    REQUIRE_MESSAGE(at != std::string::npos, key, " is not in: ", json);
    return std::stoi(json.substr(at + key.size() + 3));
}

int occurrences(std::string_view text, std::string_view part) {
    int found = 0;
    for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++found;
    return found;
}
