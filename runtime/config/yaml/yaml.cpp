#include "config/yaml/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "config/yaml/yaml_builder.hpp"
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

/// yaml-cpp takes a quote that is never closed as running to the end of the file, if that ends in a line break.
std::string_view without_last_breaks(std::string_view text) {
    return text.substr(0, text.find_last_not_of(" \t\n") + 1);
}

/// yaml-cpp queues every token inside brackets, at a hundred bytes each, before the builder sees the first and can
/// apply the limits. Text that only looks like brackets cannot be told from them here, so this takes gross cases only.
void refuse_runaway_brackets(std::string_view text, const std::string& path, const Limits& limits) {
    constexpr std::uint64_t margin = 10'000;
    std::uint64_t depth = 0;
    std::uint64_t items = 0;
    int line = 1;
    char closer = '\0';
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '\n') ++line;
        if (c == '\n' || closer != '\0') {
            if (c == '\n' || c == closer) closer = '\0';
            if (c == '\\' && closer == '"' && text.substr(at + 1, 1) != "\n") ++at;
        } else if (c == '"' || c == '\'' || c == '#') {
            closer = c == '#' ? '\n' : c;
        } else if (c == ']' || c == '}') {
            depth -= depth > 0 ? 1 : 0;
        } else if ((c == '[' || c == '{') && ++depth > limits.nesting + margin) {
            refuse_nesting(fmt::format("{}:{}", path, line), limits);
        } else if (c == ',' && depth > 0 && ++items > limits.config_size / node_size) {
            refuse_size(fmt::format("{}:{}", path, line), limits);
        }
    }
}

Node parse(std::string_view written, const std::string& path, const Limits& limits, Problems& problems) {
    if (written.size() > limits.config_size) {
        fail_usage(path, fmt::format("the file is larger than {} bytes", limits.config_size),
                   "check that it is the right file, or raise `limits.config_size`");
    }
    check_yaml_text(written, path);
    refuse_runaway_brackets(written, path, limits);
    // The comment keeps the last line break for a block scalar, and still lets an open quote meet the end.
    const std::string text = hide_references(without_last_breaks(written)) + "\n#";
    YamlBuilder builder(text, path, limits, problems);
    try {
        std::istringstream stream(text);
        YAML::Parser parser(stream);
        // On a stray comma yaml-cpp gives empty documents without end.
        for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
            if (documents == 100) fail_usage(path, "this is not valid YAML", "look for a stray comma or `---`");
        }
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
