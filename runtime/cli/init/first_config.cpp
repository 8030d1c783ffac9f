#include "cli/init/first_config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/files.hpp"
#include "config/yaml/yaml_text.hpp"
#include "drivers/list.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

/// It errs on the safe side: the name of an option can be escaped, and a password can hold an @.
bool may_hold_password(const std::string& url) {
    const std::string rest = lower(url.substr(url.find("://") + 3));
    const std::string options = rest.substr(std::min(rest.find('?'), rest.size()));
    const std::size_t at = rest.rfind('@');
    return (at != std::string::npos && rest.find(':') < at) || options.find("pass") != std::string::npos ||
           options.find("secret") != std::string::npos || options.find('%') != std::string::npos;
}

}  // namespace

FirstConfig::FirstConfig(const Arguments& arguments)
    : folder(arguments.value("dir").value_or("")), subscription(arguments.value("subscription").value_or("main")) {
    if (!folder.empty() && !folder.ends_with('/')) folder += '/';
    path = folder + "rowhook.yaml";
    const std::optional<std::string> url = arguments.value("target");
    target = url ? target_from_url(*url, "--target") : local_target("target.db");
    if (url && target.driver->is_local_file) target.path = seen_from(folder + ".", target.path);
}

std::string FirstConfig::url_setting(const std::string& url, const std::string& variable) {
    if (!may_hold_password(url)) return yaml_setting(url);
    variables.push_back(variable);
    return "\"${" + variable + "}\"";
}

std::string FirstConfig::head(const std::string& source) {
    return fmt::format(
        "version: 1\nsubscriptions:\n  - name: {}\n    source: {{{}}}\n    target: {{type: {}, {}}}\n    tables:\n",
        yaml_setting(subscription), source, target.driver->name,
        target.driver->is_local_file ? "path: " + yaml_setting(target.path)
                                     : "url: " + url_setting(target.url, "TARGET_URL"));
}

std::string FirstConfig::next_steps() const {
    std::string text = "Next:\n\n";
    for (const std::string& variable : variables)
        text += fmt::format("  export {}=...   # the URL that you gave; its password is not in the file\n", variable);
    return text + fmt::format("  rowhook check {0}\n  rowhook run {0}\n", shell_word(path));
}

}  // namespace rh::cli
