#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/check.hpp"
#include "servers/servers.hpp"

/// A source database, a configuration that reads it through the publication `pub`, and the program that runs it.
struct Link {
    /// `setup` runs on the source. Where it makes no publication, one for all tables is made.
    explicit Link(const std::string& setup, servers::Server& server = servers::shared_postgres());
    ~Link();

    /// Sends the changes to a new database of `server`, in place of the SQLite file.
    servers::Database& into(servers::Server& server);
    /// `tables` is the inside of a YAML list; the others are further keys, each with a comma before it.
    void configure(const std::string& tables, const std::string& source_keys = "", const std::string& keys = "") const;

    /// The command's name comes first, and the configuration is added.
    [[nodiscard]] std::unique_ptr<harness::Process> start(std::vector<std::string> words) const;
    harness::Finished rowhook(std::vector<std::string> words) const;
    /// Requires the status, and that no password is shown. Returns all that was printed.
    std::string expect(int status, std::vector<std::string> words = {"run"}) const;

    std::string target(const std::string& sql) const;
    /// Waits for a daemon to bring the target there.
    [[nodiscard]] bool reaches(const std::string& sql, const std::string& rows) const;
    std::string of_slot(const std::string& expression) const;
    void await_free_slot() const;

    /// An exit for `exits:` that holds up inserts between `close_gate` and `open_gate`.
    static std::string gate();
    void close_gate() const { folder.write("closed", ""); }
    [[nodiscard]] bool waits_at_gate() const;
    void open_gate() const;

    harness::Scratch folder;
    servers::Database source;
    std::string url;
    std::string slot;
    std::string targets = "target: {type: sqlite, path: target.db}";
    servers::Database server_target;
};

/// Stops a daemon as a service manager does, and requires that all went well.
harness::Finished stop(harness::Process& daemon);

/// An expression for text that the server cannot compress, and so keeps apart from its row.
constexpr const char* large_text = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n)";
