#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apply/status.hpp"

namespace rh::cli {

struct Option {
    const char* name;
    const char* value;  ///< What its value is called in the help; null for a flag.
    const char* help;
};

constexpr Option json_option{"json", nullptr, "print the result as JSON"};
constexpr Option log_values_option{"log-values", nullptr, "show row values in messages"};
constexpr Option trace_option{"trace", nullptr, "print each exit call on standard error"};

/// A command line after the command's name.
struct Arguments {
    std::vector<std::string> words;
    std::map<std::string, std::vector<std::string>, std::less<>> options;

    [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
    [[nodiscard]] std::vector<std::string> values(std::string_view option) const;
    /// The last, where it was given more than once.
    [[nodiscard]] std::optional<std::string> value(std::string_view option) const;
};

struct Command {
    const char* name;
    const char* operands;  ///< Such as `CONFIG [ID...]`.
    const char* summary;
    std::size_t least_words;
    std::size_t most_words;
    /// Every command also takes `--help` and `--subscription`.
    std::vector<Option> options;
    Status (*run)(const Arguments&);
};

/// Reads the command line and runs the command, or prints its help.
Status invoke(const Command& command, std::span<const std::string> command_line);

}  // namespace rh::cli
