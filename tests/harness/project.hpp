#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/process.hpp"

namespace harness {

/// A scratch folder in which a test is a user: it writes `rowhook.yaml` and `changes.jsonl`, runs the program, and
/// looks into `target.db`. A test that uses it NEEDS `rowhook`.
class Project : public Scratch {
public:
    /// One subscription, `shop`. `keys` are its keys, as YAML that starts in the first column; `source` and `target`
    /// are the two files above unless given. `top_level` is added after it.
    void configure(std::string_view keys, std::string_view top_level = {}) const;
    void changes(std::string_view lines) const { write("changes.jsonl", lines); }
    void more_changes(std::string_view lines) const { append("changes.jsonl", lines); }

    /// `words` are split at blanks, and the word CONFIG is the configuration: `errors list CONFIG --json`.
    Finished rowhook(std::string_view words, const std::string& input = {}) const;
    Finished run() const { return rowhook("run CONFIG"); }
    [[nodiscard]] std::unique_ptr<Process> start(std::string_view words, const std::string& input = {}) const;

    std::string query(const std::string& sql, std::string_view database = "target.db") const;
    /// Waits until a query gives `expected`; the database and its tables may not be there at first.
    [[nodiscard]] bool comes_to(const std::string& sql, std::string_view expected,
                                std::string_view database = "target.db") const;

    std::vector<std::string> environment;
};

/// Lines of Debezium JSON for a table of the schema `public`. Images are JSON objects, or `null`. Lines with the same
/// `transaction` other than 0 are one source transaction.
std::string event(std::string_view table, char op, std::string_view before, std::string_view after,
                  int transaction = 0);
std::string inserted(std::string_view table, std::string_view row, int transaction = 0);
std::string updated(std::string_view table, std::string_view before, std::string_view after, int transaction = 0);
std::string deleted(std::string_view table, std::string_view row, int transaction = 0);

}  // namespace harness

/// Checks an exit status, and shows the output where it is another.
#define CHECK_STATUS(finished, expected)                                 \
    do {                                                                 \
        const harness::Finished& ended = (finished);                     \
        CHECK_MESSAGE(ended.status == (expected), ended.out, ended.err); \
    } while (false)
