#include "project.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <csignal>

using harness::contains;
using harness::eventually;

DaemonProject::DaemonProject() {
    install(1);
    configure(tables());
    changes(row(1));
}

void DaemonProject::install(int build) const {
    write("stamp.so", harness::read_file(harness::exit_library(fmt::format("daemon_stamp{}", build))));
}

void DaemonProject::configure_all(const std::vector<std::string>& subscriptions) const {
    std::string text = "version: 1\nsubscriptions:\n";
    for (const std::string& item : subscriptions) text += "  - " + item + "\n";
    write("rowhook.yaml", text);
}

void DaemonProject::launch(const std::string& flags) {
    daemon = start("daemon CONFIG " + flags);
    REQUIRE(logs(contains(flags, "--listen") ? "listening on" : "following its source"));
}

bool DaemonProject::logs(const std::string& text, std::size_t times) const {
    const auto has_it = [&] { return occurrences(daemon->err_so_far(), text) >= times; };
    eventually([&] { return has_it() || !daemon->is_running(); });
    if (!has_it()) MESSAGE("'", text, "' is not ", times, " times in: ", daemon->err_so_far());
    return has_it();
}

void DaemonProject::reload(const std::string& text) const {
    const std::size_t before = occurrences(daemon->err_so_far(), text);
    daemon->signal(SIGHUP);
    REQUIRE(logs(text, before + 1));
}

harness::Finished DaemonProject::stop() const {
    daemon->signal(SIGTERM);
    const harness::Finished finished = daemon->wait();
    CHECK_STATUS(finished, 0);
    return finished;
}

std::string DaemonProject::url() const {
    const std::string log = daemon->err_so_far();
    const std::size_t start = log.find("http://127.0.0.1:");
    return log.substr(start, log.find('/', start + 7) - start);
}

Answer DaemonProject::ask(const std::string& path, const std::string& method) const {
    httplib::Client client(url());
    client.set_read_timeout(60);
    httplib::Request request;
    request.method = method;
    request.path = path;
    const httplib::Result result = client.send(request);
    return result ? Answer{result->status, result->body} : Answer{};
}

bool DaemonProject::shows(const std::string& sample) const {
    std::string metrics;
    if (eventually([&] { return contains(metrics = ask("/metrics").body, "\nrowhook_" + sample + "\n"); })) return true;
    MESSAGE(sample, " is not in: ", metrics, daemon->err_so_far());
    return false;
}

bool DaemonProject::is_in_state(const std::string& state, const std::string& name) const {
    return shows(fmt::format(R"(subscription_state{{subscription="{}",state="{}"}} 1)", name, state));
}

double DaemonProject::metric(const std::string& series) const {
    const std::string metrics = ask("/metrics").body;
    const std::string start = "\nrowhook_" + series + " ";
    const std::size_t found = metrics.find(start);
    return found == std::string::npos ? -1 : std::stod(metrics.substr(found + start.size()));
}

bool DaemonProject::has_rows(const std::string& rows, const std::string& database) const {
    const std::string sql = "SELECT group_concat(id || ':' || build, ' ') FROM (SELECT * FROM t ORDER BY id)";
    if (comes_to(sql, rows, database)) return true;
    MESSAGE(daemon->err_so_far(), query(sql, database));
    return false;
}

std::string tables(const std::string& exit_keys, const std::string& source) {
    return "tables: [{source: " + source +
           ", schema: {key: [id], columns: [{name: id, type: bigint}, {name: note, type: text}]}, "
           "exits: [{library: stamp.so, protects: false" +
           exit_keys + "}]}]";
}

std::string subscription(const std::string& name, const std::string& keys) {
    return fmt::format(
        "{{name: {0}, source: {{type: file, path: {0}.jsonl}}, target: {{type: sqlite, path: {0}.db}}, {1}}}", name,
        keys);
}

std::string row(int id, const std::string& note, const std::string& table) {
    return harness::inserted(table, fmt::format(R"({{"id":{},"note":"{}"}})", id, note));
}

std::size_t occurrences(const std::string& text, const std::string& part) {
    std::size_t times = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++times;
    return times;
}
