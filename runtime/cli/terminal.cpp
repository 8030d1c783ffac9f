#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/text.hpp"
#include "support/utf8.hpp"

namespace rh::cli {

std::string grouped(std::uint64_t number) {
    std::string digits = std::to_string(number);
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
    return digits;
}

std::string counted(std::uint64_t number, std::string_view noun) {
    return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
    const std::size_t columns = rows.front().size();
    std::vector<std::size_t> widths(columns);
    std::vector<bool> is_numbers(columns, true);
    for (const std::vector<std::string>& row : rows) {
        for (std::size_t column = 0; column < columns; ++column) {
            widths[column] = std::max(widths[column], count_characters(printable(row[column])));
            if (&row != &rows.front() && row[column].find_first_not_of("0123456789,") != std::string::npos)
                is_numbers[column] = false;
        }
    }
    for (const std::vector<std::string>& row : rows) {
        std::string line;
        for (std::size_t column = 0; column < columns; ++column) {
            const std::string cell = printable(row[column]);
            const std::string padding(widths[column] - count_characters(cell), ' ');
            line += "  " + (is_numbers[column] ? padding + cell : cell + padding);
        }
        fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
    }
}

std::string in_words(const LoadProgress& load) {
    constexpr double many_seconds = 120;
    std::string words = counted(load.rows, "row");
    if (load.fraction) words += fmt::format(", {:.0f}%", *load.fraction * 100);
    if (const std::optional<double> left = load.seconds_left)
        words += *left < many_seconds ? fmt::format(", about {:.0f} s left", std::ceil(*left))
                                      : fmt::format(", about {:.0f} min left", *left / 60);
    return words;
}

ProgressLine::ProgressLine() : is_on_terminal_(isatty(STDERR_FILENO) == 1) {}

void ProgressLine::show(std::string_view label, std::uint64_t count, std::string_view noun,
                        std::optional<double> fraction) {
    draw(label, fraction,
         (fraction ? fmt::format("{:3.0f}% ", std::clamp(*fraction, 0.0, 1.0) * 100) : "") + counted(count, noun));
}

void ProgressLine::show(std::string_view label, const LoadProgress& load) {
    draw(fmt::format("{}, {}", label, load.table), load.fraction, in_words(load));
}

void ProgressLine::draw(std::string_view label, std::optional<double> fraction, const std::string& text) {
    constexpr int bar_width = 30;
    const auto now = std::chrono::steady_clock::now();
    if (!is_on_terminal_ || now < next_drawing_) return;
    next_drawing_ = now + std::chrono::milliseconds(100);
    std::string bar;
    if (fraction) {
        const double done = std::clamp(*fraction, 0.0, 1.0);
        bar = fmt::format("[{:<{}}] ", std::string(static_cast<std::size_t>(done * bar_width), '#'), bar_width);
    }
    // The cursor goes back to the start, so that a log line writes over it.
    fmt::print(stderr, "\x1b[K{}: {}{}\r", printable(label), bar, text);
    is_drawn_ = true;
}

void ProgressLine::erase() {
    if (std::exchange(is_drawn_, false)) fmt::print(stderr, "\x1b[K");
}

}  // namespace rh::cli
