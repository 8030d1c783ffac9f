#pragma once

#include <string>
#include <string_view>

#include "drivers/list.hpp"
#include "harness/check.hpp"
#include "harness/files.hpp"

/// A configuration, written as `shop.yaml` and loaded.
struct Loaded {
    explicit Loaded(std::string_view yaml) { load(yaml); }

    void load(std::string_view yaml) {
        problems = {};
        config = rh::load_config(scratch.write("shop.yaml", yaml), rh::built_in_drivers(), problems);
        errors = as_text(problems.errors);
        warnings = as_text(problems.warnings);
    }

    static std::string as_text(const std::vector<rh::Failure>& failures) {
        std::string text;
        for (const rh::Failure& failure : failures) text += rh::describe(failure) + "\n";
        return text;
    }

    [[nodiscard]] const rh::PipelineConfig& map() const { return config.subscriptions.at(0); }
    [[nodiscard]] const rh::TableRule& table() const { return map().tables.at(0); }

    harness::Scratch scratch;
    rh::Problems problems;
    rh::Config config;
    std::string errors;
    std::string warnings;
};

/// One subscription with `keys` on line 6, which replace the usual ones of the same name.
inline std::string with_subscription(std::string_view keys) {
    return "subscriptions:\n"
           "  - <<: {name: shop,\n"
           "         source: {type: file, path: changes.jsonl},\n"
           "         target: {type: sqlite, path: shop.db},\n"
           "         tables: [{source: orders}]}\n"
           "    " +
           std::string(keys) + "\n";
}

inline std::string with_table(std::string_view keys) {
    return with_subscription("tables: [{source: orders, " + std::string(keys) + "}]");
}

inline std::string with_exit(std::string_view keys) {
    return with_table("exits: [{" + std::string(keys) + "}]");
}
