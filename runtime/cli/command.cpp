#include "cli/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options.hpp>

#include "cli/output.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

namespace po = boost::program_options;

/// Every command takes `--subscription`. With no configuration to choose from, its help leaves it out.
std::vector<Option> options_of(const Command& command) {
    std::vector<Option> options = command.options;
    const auto is_own = [](const Option& option) { return option.name == std::string_view("subscription"); };
    if (std::none_of(options.begin(), options.end(), is_own)) {
        const bool chooses = std::string_view(command.operands).find("CONFIG") != std::string_view::npos;
        options.push_back(
            {"subscription", "NAME", chooses ? "work on this subscription only; can be repeated" : nullptr});
    }
    options.push_back({"help", nullptr, "print this help"});
    return options;
}

void print_help(const Command& command) {
    fmt::print("Usage: rowhook {} {} [OPTIONS]\n\n{}.\n\nOptions:\n", command.name, command.operands, command.summary);
    for (const Option& option : options_of(command)) {
        if (option.help == nullptr) continue;
        fmt::print("  --{:<20} {}\n", fmt::format("{} {}", option.name, option.value != nullptr ? option.value : ""),
                   option.help);
    }
}

Arguments parse(const Command& command, std::span<const std::string> command_line) {
    po::options_description known;
    std::vector<std::string> names;
    for (const Option& option : options_of(command)) {
        names.push_back(fmt::format("--{}", option.name));
        if (option.value != nullptr) {
            known.add_options()(option.name, po::value<std::string>());
        } else {
            known.add_options()(names.back() == "--help" ? "help,h" : option.name, "");
        }
    }
    const std::string see_help = fmt::format("see `rowhook {} --help`", command.name);
    try {
        // An abbreviation that works today could be ambiguous once an option is added.
        const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
        const po::parsed_options parsed =
            po::command_line_parser({command_line.begin(), command_line.end()}).options(known).style(style).run();
        Arguments arguments;
        for (const po::option& option : parsed.options) {
            std::vector<std::string>& values =
                option.string_key.empty() ? arguments.words : arguments.options[option.string_key];
            values.insert(values.end(), option.value.begin(), option.value.end());
        }
        return arguments;
    } catch (const po::unknown_option& error) {
        const std::string near = nearest(error.get_option_name(), names);
        fail_usage({}, error.what(), near.empty() ? see_help : fmt::format("did you mean {}?", near));
    } catch (const po::error& error) {
        fail_usage({}, error.what(), see_help);
    }
}

}  // namespace

std::vector<std::string> Arguments::values(std::string_view option) const {
    const auto given = options.find(option);
    return given == options.end() ? std::vector<std::string>() : given->second;
}

std::optional<std::string> Arguments::value(std::string_view option) const {
    const std::vector<std::string> given = values(option);
    return given.empty() ? std::nullopt : std::optional(given.back());
}

Status invoke(const Command& command, std::span<const std::string> command_line) {
    const Arguments arguments = parse(command, command_line);
    if (arguments.has("help")) {
        print_help(command);
        return Status::Ok;
    }
    const std::size_t words = arguments.words.size();
    if (words < command.least_words || words > command.most_words) {
        fail_usage({}, words < command.least_words ? "an argument is missing" : "there are too many arguments",
                   fmt::format("type `rowhook {} {}`", command.name, command.operands));
    }
    if (arguments.has("json")) reserve_output_for_json();
    return command.run(arguments);
}

}  // namespace rh::cli
