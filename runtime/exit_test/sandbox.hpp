#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "config/target_config.hpp"
#include "ports/target.hpp"

namespace rh::exit_test {

/// A database in which nothing lasts: all work is done in one transaction that is rolled back. Where DDL commits, the
/// tables that were created are dropped, and a table that was there before is never altered.
///
/// Such DDL also ends the transaction. That throws RHAGAIN, and the caller starts over after `restart`.
class Sandbox {
public:
    explicit Sandbox(const TargetConfig& config);
    ~Sandbox();
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;

    [[nodiscard]] const SqlDialect& dialect() const { return database_->dialect(); }
    /// For looking at tables and filling them.
    Target& database() { return *database_; }
    /// For the pipeline: its transactions are savepoints here. It must not outlive the sandbox.
    std::unique_ptr<Target> connect();

    /// For work that neither holds a change nor saves a bookmark: the runtime's tables for those then stay unmade and
    /// read as empty. Making them would take most of a case's time.
    void do_without_bookkeeping() { keeps_books_ = false; }

    /// Runs one statement. One that fails leaves the transaction usable.
    void run_setup(std::string_view statement);
    /// Takes back all that a rollback can.
    void restart();

private:
    class Connection;

    void run_committing(std::string_view statement);
    void note_creation(const std::string& table);
    void allow_altering(const std::string& table) const;

    [[nodiscard]] bool leaves_out(std::string_view table) const;

    bool keeps_books_ = true;
    std::unique_ptr<Target> database_;
    std::vector<std::string> created_;
    std::set<std::string, std::less<>> committed_statements_;
};

}  // namespace rh::exit_test
