#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "config/table_rule.hpp"
#include "sources/common/input_file.hpp"
#include "support/encoding.hpp"

namespace rh {

/// The file of a `refresh:` as UTF-8, unpacked where it is gzip and without its byte order mark. A file that is taken
/// for UTF-8 is passed on unchecked.
class CsvInput {
public:
    enum class State { More, End, BadEncoding };

    /// Throws a usage error where the file cannot be opened or is a workbook.
    explicit CsvInput(const RefreshConfig& config);

    /// Appends the next piece to `out`.
    State read(std::string& out);

    /// Empty where neither a setting nor the file says what it is.
    [[nodiscard]] const std::string& encoding() const { return decoder_.encoding(); }
    /// False for a pipe.
    [[nodiscard]] bool can_be_read_again() const { return size_.has_value(); }
    [[nodiscard]] std::optional<double> progress() const;

private:
    void read_bytes(std::string& out);

    InputFile file_;
    std::optional<std::uint64_t> size_;
    TextDecoder decoder_;
    std::string unread_;
};

}  // namespace rh
