#include "config/yaml/yaml_quirks.hpp"

#include <fmt/core.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

#include "config/yaml/yaml.hpp"
#include "config/yaml/yaml_builder.hpp"

namespace rh {
namespace {

// Unicode sets these two aside for use inside a program.
constexpr std::string_view hidden_open = "$\xEF\xB7\x90";
constexpr std::string_view hidden_close = "\xEF\xB7\x91";

/// Hides the braces of each `${NAME}` from the parser, which would take them for a map inside `{...}`.
std::string hide_references(std::string_view text) {
    std::string hidden;
    for (std::size_t at = text.find("${"); at != std::string_view::npos; at = text.find("${")) {
        const std::size_t length = reference_length(text.substr(at));
        if (length == 0) {
            hidden += text.substr(0, at + 2);
        } else {
            hidden.append(text, 0, at).append(hidden_open).append(text, at + 2, length - 3).append(hidden_close);
        }
        text.remove_prefix(at + std::max<std::size_t>(length, 2));
    }
    return hidden.append(text);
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

}  // namespace

std::string text_for_parser(std::string_view written, const std::string& path, const Limits& limits) {
    refuse_runaway_brackets(written, path, limits);
    // yaml-cpp takes a quote that is never closed as running to the end of the file, if that ends in a line break.
    // The comment keeps the last line break for a block scalar, and still lets an open quote meet the end.
    return hide_references(written.substr(0, written.find_last_not_of(" \t\n") + 1)) + "\n#";
}

std::string restore_references(std::string text) {
    for (std::size_t at = text.find(hidden_open); at != std::string::npos; at = text.find(hidden_open, at + 1)) {
        const std::size_t end = text.find(hidden_close, at);
        if (end == std::string::npos) break;
        text.replace(end, hidden_close.size(), "}").replace(at, hidden_open.size(), "${");
    }
    return text;
}

void parse_documents(const std::string& text, const std::string& path, YAML::EventHandler& handler) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    // On a stray comma yaml-cpp gives empty documents without end.
    for (int documents = 0; parser.HandleNextDocument(handler); ++documents) {
        if (documents == 100) fail_usage(path, "this is not valid YAML", "look for a stray comma or `---`");
    }
}

std::string spelling_of_null(std::string_view text, const YAML::Mark& mark, bool is_value) {
    // Where nothing was written, the mark is at the next token, which can be a key.
    const std::string_view rest = text.substr(std::min(static_cast<std::size_t>(mark.pos), text.size()));
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\n,:]}"));
    if (is_value && rest.substr(word.size()).starts_with(':')) return "";
    return std::string(word == "null" || word == "Null" || word == "NULL" || word == "~" ? word : "");
}

bool continues_type(const Node& before, const Node& entry) {
    return before.key == "type" && before.is_scalar() && !before.quoted && entry.is_blank() &&
           before.text.find('(') != std::string::npos && before.text.find(')') == std::string::npos;
}

}  // namespace rh
