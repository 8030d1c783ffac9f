#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "config/table_rule.hpp"
#include "sources/csv/csv_record.hpp"

namespace rh {

/// How a CSV file is laid out, as its first lines show.
struct CsvLayout {
    /// A line above the header that is as wide as a row and mostly filled.
    struct Suspect {
        std::uint64_t line = 0;
        std::vector<std::string> fields;
    };

    CsvSyntax syntax;
    std::vector<std::string> header;  ///< Without blanks around. One for each field of a row; empty for no name.
    std::uint64_t header_line = 0;
    std::vector<Suspect> suspects;
    bool padded = false;          ///< A blank follows each separator of the header.
    std::size_t data_offset = 0;  ///< Where the line after the header starts.
    std::uint64_t data_line = 0;
};

/// Finds the header in the first lines of a file: the line, under the separator, that names the most of `columns`.
/// `file` is for messages. Throws a usage error where there is none.
CsvLayout find_layout(std::string_view head, bool is_whole_file, const CsvConfig& dialect,
                      std::span<const std::string> columns, const std::string& file);

/// Throws for bytes that are not UTF-8, in a file whose encoding nothing tells.
[[noreturn]] void refuse_encoding(const std::string& place, const std::string& where);

}  // namespace rh
