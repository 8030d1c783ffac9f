#include "exit_host/toolkit/json_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "support/error.hpp"

namespace rh::exits {
namespace {

/// Whatever another path language would mean by a character is refused, since a path that finds nothing hides nothing.
bool can_be_in_a_bare_name(char c) {
    const auto byte = static_cast<unsigned char>(c);
    return std::isalnum(byte) != 0 || byte >= 0x80 || c == '_' || c == '-' || c == '$' || c == '@';
}

class PathReader {
public:
    explicit PathReader(std::string_view text) : text_(text), rest_(text) {}

    std::vector<JsonPath::Step> read() {
        std::vector<JsonPath::Step> steps;
        if (rest_ == "$" || rest_.starts_with("$.") || rest_.starts_with("$[")) {
            rest_.remove_prefix(1);
        } else if (!rest_.starts_with('[')) {
            steps.push_back(member());
        }
        while (!rest_.empty()) {
            if (take('.')) {
                steps.push_back(member());
                continue;
            }
            if (!take('[')) refuse();
            steps.push_back(is_at_quote() ? member() : element());
            if (!take(']')) refuse();
        }
        return steps;
    }

private:
    JsonPath::Step member() {
        if (take('*')) return {};
        if (is_at_quote()) return {.name = quoted()};
        const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, can_be_in_a_bare_name));
        if (name.empty()) refuse();
        rest_.remove_prefix(name.size());
        return {.name = name};
    }

    JsonPath::Step element() {
        if (take('*')) return {.is_into_array = true};
        std::size_t index = 0;
        const auto read = std::from_chars(rest_.data(), rest_.data() + rest_.size(), index);
        if (read.ec != std::errc()) refuse();
        rest_.remove_prefix(static_cast<std::size_t>(read.ptr - rest_.data()));
        return {.is_into_array = true, .index = index};
    }

    std::string quoted() {
        const char quote = rest_.front();
        std::string name;
        for (rest_.remove_prefix(1); !take(quote); rest_.remove_prefix(1)) {
            if ((take('\\') && !is_at_quote() && !rest_.starts_with('\\')) || rest_.empty()) refuse();
            name += rest_.front();
        }
        return name;
    }

    [[nodiscard]] bool is_at_quote() const { return rest_.starts_with('"') || rest_.starts_with('\''); }

    bool take(char wanted) {
        if (!rest_.starts_with(wanted)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    [[noreturn]] void refuse() const {
        fail(Fault::Row, code::misuse,
             fmt::format("the JSON path {} cannot be read at character {}; write it like $.contacts[*].\"e mail\"",
                         text_, text_.size() - rest_.size() + 1));
    }

    std::string_view text_;
    std::string_view rest_;
};

}  // namespace

JsonPath::JsonPath(std::string_view text) : steps(PathReader(text).read()) {}

}  // namespace rh::exits
