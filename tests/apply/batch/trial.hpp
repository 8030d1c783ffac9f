#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/project.hpp"
#include "history.hpp"
#include "servers/servers.hpp"

/// A project with a fresh database of one of the three kinds.
class Trial : public harness::Project {
public:
    explicit Trial(const std::string& kind);

    std::string sql(const std::string& statements) const;
    /// MariaDB names it in its messages, and each trial has another.
    [[nodiscard]] std::string without_database_name(std::string text) const;
    void configure_with(const std::string& keys, const std::string& triggers = "auto") const;

private:
    std::string kind_;
    std::optional<servers::Database> database_;
};

std::vector<std::string> kinds();

/// A random history, and what is to be done with it.
struct Job {
    struct Entry {
        std::string keys;
        std::string exits;
    };

    unsigned seed = 0;
    HistoryShape shape;
    std::string on_error = "skip";
    std::string triggers = "auto";
    std::vector<Entry> entries;
    std::string setup;                 ///< SQL that follows `history_tables`.
    std::vector<std::string> queries;  ///< For what it leaves beside those.
};

/// All that a run leaves for a user to see: the rows, the emitted rows, the failures and the summary's counts. `mode`
/// is a value of `apply`, or `pipeline` for `row` with its writes queued, or `default`.
std::string outcome_of(const std::string& kind, const Job& job, const std::string& mode);

/// Empty where the two are the same.
std::string first_difference(const std::string& a, const std::string& b);
