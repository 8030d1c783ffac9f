#pragma once

#include <fmt/core.h>

#include <string>

#include "apply/project.hpp"

/// Every value that must stay hidden has this in it.
constexpr const char* secret = "SECRET";

inline std::string mask(const std::string& columns = "email: redact", const std::string& keys = "key: one") {
    return fmt::format("exits: [{{stock: mask, params: {{columns: {{{}}}, {}}}}}]", columns, keys);
}

/// A user's exit that hides `email`.
inline std::string own_mask(const std::string& keys = "") {
    return fmt::format("exits: [{{library: {}, {}}}]", harness::build_path("examples/hide_email.so"), keys);
}

/// A wal2json insert, which brings its types. Each of `columns` is text that holds the secret, but for `note`.
inline std::string person(int id, std::initializer_list<std::string> columns = {"email", "note"},
                          const std::string& table = "t") {
    std::string values = fmt::format(R"({{"name":"id","type":"integer","value":{}}})", id);
    for (const std::string& name : columns) {
        values += fmt::format(R"(,{{"name":"{}","type":"text","value":"{}"}})", name,
                              name == "note" ? "hello" : fmt::format("a{}{}@x", secret, id));
    }
    return fmt::format(
               R"({{"action":"I","schema":"public","table":"{}","columns":[{}],"pk":[{{"name":"id","type":"integer"}}]}})",
               table, values) +
           "\n";
}

/// A delete, which shows only the key.
inline std::string gone(int id) {
    return fmt::format(
               R"({{"action":"D","schema":"public","table":"t","identity":[{{"name":"id","type":"integer","value":{}}}]}})",
               id) +
           "\n";
}

/// A file of changes into a target.
class People : public ApplyProject {
public:
    using ApplyProject::ApplyProject;

    /// `keys` are those of the entry for `t`.
    void entry(const std::string& keys, const std::string& subscription = "", const std::string& others = "") {
        set("{source: public.t, " + keys + "}, " + others, subscription);
    }

    /// Requires the status, and that the secret is not printed. Returns all that was.
    std::string expect(int status, const std::string& words = "run CONFIG") const {
        const Finished finished = rowhook(words);
        const std::string printed = finished.out + finished.err;
        REQUIRE_MESSAGE(finished.status == status, words, "\n", printed);
        CHECK_LACKS(printed, secret);
        return printed;
    }

    /// Requires that a run does not go on, at its start or at a change.
    std::string expect_stop() const {
        const Finished finished = run();
        REQUIRE_MESSAGE((finished.status == 8 || finished.status == 12), finished.out, finished.err);
        CHECK_LACKS(finished.err, secret);
        return finished.err;
    }

    /// For a SQLite target: whether the secret is anywhere in its files.
    [[nodiscard]] bool leaks() const {
        return harness::contains(read("target.db"), secret) ||
               (exists("target.db-wal") && harness::contains(read("target.db-wal"), secret));
    }
};

/// For the output of a command, which a failed check must not run again.
#define CHECK_SAYS(command, part)         \
    do {                                  \
        const std::string said = command; \
        CHECK_CONTAINS(said, part);       \
    } while (false)
#define CHECK_OMITS(command, part)        \
    do {                                  \
        const std::string said = command; \
        CHECK_LACKS(said, part);          \
    } while (false)
