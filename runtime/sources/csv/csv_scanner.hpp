#pragma once

#include <span>
#include <string>

#include "config/table_rule.hpp"
#include "sources/csv/csv_input.hpp"
#include "sources/csv/csv_layout.hpp"
#include "sources/csv/csv_record.hpp"

namespace rh {

/// The rows of a CSV file below its header, one at a time.
class CsvScanner {
public:
    /// Reads as far as the header, which it knows by `columns`.
    CsvScanner(const RefreshConfig& config, const Limits& limits, std::span<const std::string> columns);

    /// The next row that is not blank, which lasts until the call after; null at the end. It throws where the file
    /// cannot be followed any further, so a row never has the defect OpenQuote.
    const CsvRecord* next();

    [[nodiscard]] const CsvLayout& layout() const { return layout_; }
    [[nodiscard]] const CsvInput& input() const { return input_; }
    /// The file's name without its folder.
    [[nodiscard]] const std::string& name() const { return name_; }
    /// Where the last row starts.
    [[nodiscard]] std::uint64_t line() const { return line_; }
    [[nodiscard]] std::string place() const;

private:
    void fill(std::size_t wanted);
    void split_next();
    void remove_padding();
    [[noreturn]] void refuse(const char* message_id, std::string cause, std::string advice) const;

    CsvInput input_;
    std::string name_;
    std::uint64_t record_limit_;
    CsvInput::State state_ = CsvInput::State::More;
    std::string buffer_;
    std::size_t offset_ = 0;
    CsvLayout layout_;
    CsvRecord record_;
    std::uint64_t line_ = 1;
};

}  // namespace rh
