#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "config/target_config.hpp"

namespace rh::cli {

/// What `init` writes and says, whatever it starts from.
class FirstConfig {
public:
    explicit FirstConfig(const Arguments& arguments);

    /// As a YAML value. One that may hold a password is left to the environment variable.
    std::string url_setting(const std::string& url, const std::string& variable);
    /// The configuration up to its first table. `source` is the inside of a YAML map.
    std::string head(const std::string& source);
    [[nodiscard]] std::string next_steps() const;

    std::string folder;  ///< Empty, or with a slash at its end.
    std::string path;
    std::string subscription;
    TargetConfig target;
    std::vector<std::string> variables;  ///< Those that the configuration needs.
};

constexpr const char* if_files_exist = "move it away, or name another folder with --dir";

/// Nothing where the operand is no URL.
std::optional<Status> init_from_database(const Arguments& arguments);

}  // namespace rh::cli
