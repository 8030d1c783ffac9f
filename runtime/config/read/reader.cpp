#include "config/read/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <set>

#include "config/paths.hpp"
#include "config/yaml/yaml.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

struct Unit {
    std::string_view name;
    double factor;
};

constexpr Unit time_units[] = {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
constexpr Unit size_units[] = {{"", 1},     {"b", 1},         {"kb", 1e3},      {"mb", 1e6},
                               {"gb", 1e9}, {"kib", 1 << 10}, {"mib", 1 << 20}, {"gib", 1 << 30}};
constexpr Unit no_unit[] = {{"", 1}};

/// A number that is not negative, times its unit.
std::optional<double> quantity(std::string text, std::span<const Unit> units) {
    std::erase(text, '_');
    double amount = 0;
    const char* end = text.data() + text.size();
    const std::from_chars_result read = std::from_chars(text.data(), end, amount, std::chars_format::fixed);
    if (read.ec != std::errc() || !(amount >= 0)) return std::nullopt;
    const std::string name = lower(trim(std::string_view(read.ptr, end)));
    constexpr double largest_exact = 9e15;
    for (const Unit& unit : units) {
        if (unit.name == name && amount * unit.factor <= largest_exact) return amount * unit.factor;
    }
    return std::nullopt;
}

std::string described(const Node& node) {
    if (node.is_list()) return "a list";
    if (node.is_map()) return "a map";
    if (node.text.empty()) return "empty";
    // The text is shown as written, so what came from the environment stays out of the message.
    return node.key == "error_key" || node.key == "params" || node.key == "options" ? "text" : shown(node.text);
}

}  // namespace

Reader::Reader(std::string file, const Limits& limits, const DriverList& drivers, Problems& problems)
    : file_(std::move(file)), folder_(real_folder_of(file_)), limits_(limits), drivers_(drivers), problems_(problems) {}

std::string Reader::place(const Node& node) const {
    return fmt::format("{}:{}", file_, node.line);
}

void Reader::error(const Node& node, std::string cause, std::string advice) {
    add_problem(problems_.errors, place(node), std::move(cause), std::move(advice));
}

void Reader::warn(const Node& node, std::string cause, std::string advice) {
    add_problem(problems_.warnings, place(node), std::move(cause), std::move(advice));
}

void Reader::refuse(const Node& node, std::string_view expected, std::string advice) {
    const std::string subject = node.key.empty() ? "this" : shown(node.key);
    error(node, fmt::format("{} is {}, but must be {}", subject, described(node), expected), std::move(advice));
}

std::optional<std::string> Reader::expand(const Node& node) {
    std::string result;
    bool complete = true;
    for (std::string_view rest = node.text; !rest.empty();) {
        std::size_t taken = 1;
        if (rest.starts_with("$${")) {
            result += "${";
            taken = 3;
        } else if (!rest.starts_with("${")) {
            result += rest.front();
        } else if (taken = reference_length(rest); taken == 0) {
            error(node, "`${` is not followed by a name and `}`", "write `${NAME}`, or `$${` for the two characters");
            return std::nullopt;
        } else if (const std::string name(rest.substr(2, taken - 3)); const char* value = std::getenv(name.c_str())) {
            result += value;
        } else {
            error(node, fmt::format("the environment variable {} is not set", name), "export it before the run");
            complete = false;
        }
        rest.remove_prefix(taken);
    }
    return complete ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<std::string> Reader::any_text(const Node& node) {
    if (node.is_scalar()) return expand(node);
    refuse(node, "one value", node.is_null() && !node.is_blank() ? "put it in quotes if it is text" : "give it one");
    return std::nullopt;
}

std::optional<std::string> Reader::text(const Node& node) {
    std::optional<std::string> value = any_text(node);
    if (value && value->empty()) {
        error(node, fmt::format("{} is empty", shown(node.key)), "give it a value");
        return std::nullopt;
    }
    if (value && value->find('\0') != std::string::npos) {
        error(node, fmt::format("{} holds a NUL character", shown(node.key)), "remove it");
        return std::nullopt;
    }
    return value;
}

std::optional<bool> Reader::flag(const Node& node) {
    const std::optional<std::string> value = text(node);
    if (!value) return std::nullopt;
    const std::string spelling = lower(*value);
    if (spelling == "true" || spelling == "yes" || spelling == "on") return true;
    if (spelling == "false" || spelling == "no" || spelling == "off") return false;
    refuse(node, "`true` or `false`");
    return std::nullopt;
}

std::optional<std::uint64_t> Reader::number(const Node& node, std::uint64_t least, std::uint64_t most) {
    const std::optional<std::string> value = text(node);
    if (!value) return std::nullopt;
    // `10.000` can mean ten thousand, so a point is refused even before zeros.
    if (const std::optional<double> amount = quantity(*value, no_unit); amount && value->find('.') == value->npos) {
        const auto whole = static_cast<std::uint64_t>(*amount);
        if (whole >= least && whole <= most) return whole;
    }
    refuse(node, most == UINT64_MAX ? fmt::format("a whole number of {} or more", least)
                                    : fmt::format("a whole number from {} to {}", least, most));
    return std::nullopt;
}

std::optional<double> Reader::positive_real(const Node& node) {
    const std::optional<std::string> value = text(node);
    if (!value) return std::nullopt;
    if (const std::optional<double> amount = quantity(*value, no_unit); amount > 0.0) return amount;
    refuse(node, "a number above 0");
    return std::nullopt;
}

std::optional<Duration> Reader::duration(const Node& node) {
    const std::optional<std::string> value = text(node);
    if (!value) return std::nullopt;
    const std::optional<double> millis = *value == "0" ? 0.0 : quantity(*value, time_units);
    // Drivers and `poll` take their waits as an `int` of milliseconds.
    constexpr double longest = 24 * 86400e3;
    if (millis && *millis <= longest && std::abs(*millis - std::round(*millis)) < 1e-3) {
        return Duration(std::llround(*millis));
    }
    refuse(node, "a duration with a unit, in whole milliseconds up to 24 days", "write it as 200ms, 30s, 5m, 1h or 1d");
    return std::nullopt;
}

std::optional<std::uint64_t> Reader::size(const Node& node) {
    const std::optional<std::string> value = text(node);
    if (!value) return std::nullopt;
    if (const std::optional<double> bytes = quantity(*value, size_units); bytes >= 1.0) {
        return static_cast<std::uint64_t>(std::llround(*bytes));
    }
    refuse(node, "a size above 0", "write it in bytes, or as 512KiB, 64MiB, 2GiB, 500kB, 64MB or 2GB");
    return std::nullopt;
}

std::optional<std::size_t> Reader::choice(const Node& node, Words words) {
    const std::optional<std::string> value = node.is_scalar() ? expand(node) : node.text;
    if (!value) return std::nullopt;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (equal_ignoring_case(*value, words[i])) return i;
    }
    const std::vector<std::string> known(words.begin(), words.end());
    error(node, fmt::format("{} cannot be {}", shown(node.key), described(node)),
          fmt::format("{}the choices are: {}", suggestion(*value, known), join(known)));
    return std::nullopt;
}

std::vector<Node> Reader::list(const Node& node) {
    if (node.is_map()) refuse(node, "a list", "start each item with `- `, or put the items in `[]`");
    if (node.is_scalar()) return {node};
    if (!node.is_list()) return {};
    std::vector<Node> items(node.items().begin(), node.items().end());
    for (Node& item : items) item.key = node.key;
    return items;
}

std::span<const Node> Reader::entries(const Node& node) {
    if (node.is_map() || node.is_null()) return node.items();
    refuse(node, "a map", "write it as `{name: value}`");
    return {};
}

std::vector<std::string> Reader::names(const Node& node) {
    std::vector<std::string> result;
    std::set<std::string> seen;
    for (const Node& item : list(node)) {
        const std::optional<std::string> name = text(item);
        if (!name) continue;
        if (seen.insert(*name).second) {
            result.push_back(*name);
        } else {
            error(item, fmt::format("{} lists {} twice", shown(node.key), shown(item.text)), "remove one");
        }
    }
    return result;
}

std::string Reader::absolute(const std::string& path) const {
    return path_from(folder_, path);
}

std::string suggestion(std::string_view word, std::span<const std::string> known) {
    const std::string near = nearest(word, known);
    return near.empty() ? "" : fmt::format("did you mean {}? ", shown(near));
}

}  // namespace rh
