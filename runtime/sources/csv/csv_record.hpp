#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/arena.hpp"

namespace rh {

struct CsvSyntax {
    char separator = ',';
    bool cr_ends_lines = false;  ///< The file has no line feeds. Elsewhere a lone CR is a defect.
};

struct CsvField {
    std::string_view text;  ///< Without the quotes around it, but with its own quotes still doubled.
    bool quoted = false;
    bool has_doubled_quotes = false;

    /// Unquoted, and nothing but blanks.
    [[nodiscard]] bool is_blank() const { return !quoted && text.find_first_not_of(" \t") == std::string_view::npos; }
    /// Points into the field, or into `arena` where quotes had to be undoubled.
    [[nodiscard]] std::string_view content(Arena& arena) const { return has_doubled_quotes ? undoubled(arena) : text; }

private:
    [[nodiscard]] std::string_view undoubled(Arena& arena) const;
};

/// One row of a CSV file, pointing into the text that it was split from.
struct CsvRecord {
    enum class Defect {
        None,
        StrayQuote,   ///< Text follows a closing quote, on a line that still ends the row.
        StrayReturn,  ///< A lone CR outside quotes.
        OpenQuote,    ///< Where the row ends cannot be told, so nothing after it can be read.
    };

    std::string_view raw;     ///< Without its line end.
    std::size_t size = 0;     ///< With its line end.
    std::uint64_t lines = 0;  ///< That it takes up.
    std::vector<CsvField> fields;
    Defect defect = Defect::None;

    /// An empty line, or one of only separators and blanks.
    [[nodiscard]] bool is_blank() const;
};

/// Splits the first row of `text`. False where it may go on past the end of `text`, which never is so with `is_last`.
bool split_record(std::string_view text, bool is_last, const CsvSyntax& syntax, CsvRecord& record);

}  // namespace rh
