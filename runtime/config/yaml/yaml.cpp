#include "config/yaml/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/exceptions.h>

#include <algorithm>
#include <cctype>

#include "config/yaml/yaml_builder.hpp"
#include "config/yaml/yaml_quirks.hpp"
#include "config/yaml/yaml_text.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"

namespace rh {
namespace {

bool has(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::string_view line_at(std::string_view text, int index) {
    for (; index > 0 && has(text, "\n"); --index) text.remove_prefix(text.find('\n') + 1);
    return text.substr(0, text.find('\n'));
}

const char* advice_for(std::string_view complaint, std::string_view line) {
    if (has(line.substr(0, line.find_first_not_of(" \t")), "\t")) return "indent with spaces, not tabs";
    if (has(line, "“") || has(line, "”") || has(line, "’")) return "replace the curly quotes with straight ones";
    if (has(complaint, "escape") || has(complaint, "hex")) return "put text with a backslash in single quotes";
    if (has(complaint, "alias") || has(complaint, "anchor")) {
        return "put text that starts with `*` or `&` in quotes, and define an anchor above its alias";
    }
    if (has(complaint, "flow")) {
        return "close each `{` and `[` here or above, and put a value that holds one of `,?[]{}` in quotes";
    }
    if (has(complaint, "EOF")) return "close the quote";
    return "check the indentation and the quotes here and above, and put a value that holds `: ` in quotes";
}

Node parse(std::string_view written, const std::string& path, const Limits& limits, Problems& problems) {
    if (written.size() > limits.config_size) {
        fail_usage(path, fmt::format("the file is larger than {} bytes", limits.config_size),
                   "check that it is the right file, or raise `limits.config_size`");
    }
    check_yaml_text(written, path);
    const std::string text = text_for_parser(written, path, limits);
    YamlBuilder builder(text, path, limits, problems);
    try {
        parse_documents(text, path, builder);
    } catch (const YAML::DeepRecursion& error) {
        fail_usage(fmt::format("{}:{}", path, error.mark.line + 1), "values are nested deeper than YAML can be read",
                   "flatten them");
    } catch (const YAML::Exception& error) {
        const int last = static_cast<int>(std::count(text.begin(), text.end(), '\n')) - 1;
        const int line = std::clamp(error.mark.line, 0, last);
        // What follows a colon is quoted from the file, and could be part of a password.
        const std::string complaint = error.msg.substr(0, error.msg.find(':'));
        fail_usage(fmt::format("{}:{}", path, line + 1), "this is not valid YAML: " + complaint,
                   advice_for(complaint, line_at(text, line)));
    }
    if (!builder.root()) fail_usage(path, "the file is empty", "check the path, and that the file was saved");
    return *builder.root();
}

void add_error(Problems& problems, const Error& error) {
    add_problem(problems.errors, error.failure().place, error.failure().cause, error.failure().advice);
}

}  // namespace

std::optional<Node> load_yaml(const std::string& path, const Limits& limits, Problems& problems) {
    try {
        return parse(read_yaml_text(path, limits.config_size), path, limits, problems);
    } catch (const Error& error) {
        add_error(problems, error);
        return std::nullopt;
    }
}

std::optional<Node> parse_yaml(std::string_view text, const std::string& path, const Limits& limits,
                               Problems& problems) {
    try {
        return parse(text, path, limits, problems);
    } catch (const Error& error) {
        add_error(problems, error);
        return std::nullopt;
    }
}

void add_problem(std::vector<Failure>& list, std::string place, std::string cause, std::string advice) {
    constexpr std::size_t more_than_anyone_reads = 1000;
    const auto is_same = [&](const Failure& other) { return other.place == place && other.cause == cause; };
    if (list.size() >= more_than_anyone_reads || std::any_of(list.begin(), list.end(), is_same)) return;
    list.push_back({Fault::Usage, code::config, std::move(cause), std::move(advice), std::move(place)});
}

std::string shown(std::string_view text) {
    const bool could_be_secret = has(text, "://") || has(text, "@") || has(lower(text), "password=");
    if (could_be_secret) return "(not shown)";
    const std::string_view start = cut_at_character(text, 80);
    return fmt::format("`{}{}`", printable(start), start.size() < text.size() ? "..." : "");
}

std::size_t reference_length(std::string_view text) {
    if (!text.starts_with("${")) return 0;
    std::size_t end = 2;
    while (end < text.size() && (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_')) ++end;
    return end > 2 && text.substr(end).starts_with('}') ? end + 1 : 0;
}

}  // namespace rh
