#pragma once

#include <fmt/core.h>

#include <functional>
#include <map>
#include <string>

#include "harness/check.hpp"
#include "harness/project.hpp"
#include "servers/servers.hpp"

using harness::Finished;

/// Changes to tables with the columns id, n and note.
std::string row(int id, int n, std::string_view note = "");
std::string ins(int id, std::string_view note = "", int transaction = 0, std::string_view table = "t");
std::string upd(int id, int new_id, int n, std::string_view note = "", int transaction = 0);
std::string inserts(int first, int last);

/// An item of `tables` for such a table. `keys` are further keys of it, in flow style, as in all that follow.
std::string table(std::string_view exits = "", std::string_view keys = "", std::string_view name = "t",
                  std::string_view key = "id");
/// An exit that takes `steps` (see libraries/script.cpp) after each write, or before it.
std::string after(std::string_view steps, std::string_view keys = "");
std::string before(std::string_view steps, std::string_view keys = "");
/// A function of libraries/witness.c.
std::string witness(std::string_view keys);

/// A project whose targets are SQLite files, or databases of a server. Each is made when it is first named.
class ApplyProject : public harness::Project {
public:
    explicit ApplyProject(servers::Server* its_server = nullptr) : server(its_server) {}

    /// `keys` are lines of the subscription. Unless they have one, the target is `target`.
    void set(const std::string& tables, const std::string& keys = "", const std::string& maps = "");
    std::string target(const std::string& name = "target", std::string_view keys = "");
    std::string sql(const std::string& statement, const std::string& name = "target");
    /// The ids in a table, in order; empty where there is no such table.
    std::string ids(const std::string& from = "t", const std::string& name = "target");
    /// The first letters of the states in the error table, in order.
    std::string states(const std::string& name = "target");
    void mend() const { write("mended", ""); }

    servers::Server* const server;

private:
    std::map<std::string, servers::Database> databases_;
};

/// A subcase for each kind of server; `on_every_target` adds one for SQLite, with no server.
void on_every_server(const std::function<void(servers::Server*)>& body);
void on_every_target(const std::function<void(servers::Server*)>& body);

/// The first number under `key` in JSON.
int figure(const std::string& json, const std::string& key);
int occurrences(std::string_view text, std::string_view part);
