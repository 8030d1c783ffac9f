#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/check.hpp"
#include "harness/project.hpp"

struct Answer {
    int status = 0;
    std::string body;
};

/// A daemon on the table `t`, whose exit is the file `stamp.so`.
struct DaemonProject : harness::Project {
    DaemonProject();

    /// Writes a build of the exit over that file.
    void install(int build) const;
    /// Each is made by `subscription`.
    void configure_all(const std::vector<std::string>& subscriptions) const;

    void launch(const std::string& flags = "--listen 127.0.0.1:0");
    /// Waits until the log has `text` so many times.
    [[nodiscard]] bool logs(const std::string& text, std::size_t times = 1) const;
    /// Sends SIGHUP, and waits for `text` to be logged once more.
    void reload(const std::string& text = "has taken over") const;
    harness::Finished stop() const;

    [[nodiscard]] std::string url() const;
    [[nodiscard]] Answer ask(const std::string& path, const std::string& method = "GET") const;
    /// Waits for a line of `/metrics`, given without `rowhook_`.
    [[nodiscard]] bool shows(const std::string& sample) const;
    [[nodiscard]] bool is_in_state(const std::string& state, const std::string& name = "shop") const;
    /// The value of a series; negative where there is none.
    [[nodiscard]] double metric(const std::string& series) const;
    /// Waits for the rows of `t`, each as `id:build`.
    [[nodiscard]] bool has_rows(const std::string& rows, const std::string& database = "target.db") const;

    std::unique_ptr<harness::Process> daemon;
};

/// The key `tables`. `exit_keys` each have a comma before them.
std::string tables(const std::string& exit_keys = "", const std::string& source = "t");
/// From NAME.jsonl into NAME.db.
std::string subscription(const std::string& name, const std::string& keys = tables());
std::string row(int id, const std::string& note = "", const std::string& table = "t");

std::size_t occurrences(const std::string& text, const std::string& part);
