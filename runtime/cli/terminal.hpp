#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/load_progress.hpp"

namespace rh::cli {

/// Such as `1,234,567`.
std::string grouped(std::uint64_t number);
/// Such as `1 change` and `2 changes`.
std::string counted(std::uint64_t number, std::string_view noun);

/// Such as `1,200,000 rows, 24%, about 20 s left`.
std::string in_words(const LoadProgress& load);

/// Prints cells in aligned columns, two blanks in. Columns of numbers are set to the right.
void print_table(const std::vector<std::vector<std::string>>& rows);

/// One line on standard error that is redrawn as work goes on, where that is a terminal.
class ProgressLine {
public:
    ProgressLine();
    ~ProgressLine() { erase(); }

    void show(std::string_view label, std::uint64_t count, std::string_view noun, std::optional<double> fraction = {});
    void show(std::string_view label, const LoadProgress& load);
    void erase();

private:
    void draw(std::string_view label, std::optional<double> fraction, const std::string& text);

    bool is_on_terminal_;
    bool is_drawn_ = false;
    std::chrono::steady_clock::time_point next_drawing_;
};

}  // namespace rh::cli
