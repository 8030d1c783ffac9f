#include "sources/csv/csv_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sources/common/refresh_table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"

namespace rh {
namespace {

constexpr std::size_t most_title_lines = 100;

struct Line {
    std::size_t offset = 0;
    std::uint64_t number = 0;
};

struct Candidate {
    std::size_t line_index = 0;
    CsvSyntax syntax;
    std::size_t matches = 0;
    std::size_t width = 0;
};

/// Goes by the first line end outside quotes, or by the first of all where a title leaves a quote open.
bool cr_ends_lines(std::string_view head) {
    bool in_quotes = false;
    std::size_t at = 0;
    for (; at < head.size() && (in_quotes || (head[at] != '\r' && head[at] != '\n')); ++at) {
        in_quotes = in_quotes != (head[at] == '"');
    }
    if (at == head.size()) at = head.find_first_of("\r\n");
    if (at == std::string_view::npos) return false;
    at = head.find_first_not_of('\r', at);
    return at == std::string_view::npos || head[at] != '\n';
}

/// The first lines that are not empty. Quotes are not heeded, since a title need not close its own.
std::vector<Line> first_lines(std::string_view head, char line_end) {
    std::vector<Line> lines;
    for (Line line{0, 1}; line.offset < head.size() && lines.size() <= most_title_lines; ++line.number) {
        const std::size_t end = std::min(head.find(line_end, line.offset), head.size());
        if (!trim(head.substr(line.offset, end - line.offset)).empty()) lines.push_back(line);
        line.offset = end + 1;
    }
    return lines;
}

/// Excel's `sep=;` line, which can be in quotes.
char declared_separator(std::string_view head) {
    if (head.starts_with('"')) head.remove_prefix(1);
    const bool declares = head.size() > 4 && equal_ignoring_case(head.substr(0, 4), "sep=");
    return declares && head[4] != '\r' && head[4] != '\n' && head[4] != '"' ? head[4] : '\0';
}

std::vector<std::string> texts_of(const CsvRecord& record) {
    Arena arena;
    std::vector<std::string> texts;
    for (const CsvField& field : record.fields) texts.emplace_back(trim(field.content(arena)));
    return texts;
}

std::size_t count_filled(const std::vector<std::string>& texts) {
    return texts.size() - static_cast<std::size_t>(std::count(texts.begin(), texts.end(), ""));
}

Candidate best_header(std::string_view head, const std::vector<Line>& lines, std::string_view separators, bool cr_ends,
                      std::span<const std::string> columns) {
    std::set<std::string> known;
    for (const std::string& name : columns) known.insert(loose_name(name));
    Candidate best;
    CsvRecord record;
    for (std::size_t index = 0; index < lines.size() && best.matches < known.size(); ++index) {
        for (const char separator : separators) {
            const CsvSyntax syntax{separator, cr_ends};
            split_record(head.substr(lines[index].offset), true, syntax, record);
            if (record.defect != CsvRecord::Defect::None) continue;
            const std::vector<std::string> names = texts_of(record);
            std::set<std::string> matched;
            for (const std::string& name : names) {
                if (known.contains(loose_name(name))) matched.insert(loose_name(name));
            }
            // A value that happens to be a column's name does not make its row a header.
            if (matched.empty() || matched.size() * 2 < std::min(known.size(), count_filled(names))) continue;
            const bool is_wider =
                matched.size() == best.matches && index == best.line_index && names.size() > best.width;
            if (matched.size() > best.matches || is_wider) best = {index, syntax, matched.size(), names.size()};
        }
    }
    return best;
}

/// Rows can have more or fewer empty fields at their end than the header has. That is believed only where the first
/// rows agree, because one row with a field too many can be a separator that lacks its quotes.
std::size_t row_width(std::string_view rest, bool is_whole_file, const CsvLayout& layout) {
    const auto last_name = std::find_if(layout.header.rbegin(), layout.header.rend(),
                                        [](const std::string& name) { return !name.empty(); });
    const auto named = static_cast<std::size_t>(layout.header.rend() - last_name);
    std::size_t width = 0;
    std::size_t rows = 0;
    CsvRecord record;
    for (; !rest.empty() && split_record(rest, is_whole_file, layout.syntax, record); rest.remove_prefix(record.size)) {
        if (record.is_blank()) continue;
        if (record.fields.size() < named || (rows > 0 && record.fields.size() != width)) return layout.header.size();
        width = record.fields.size();
        ++rows;
    }
    return rows >= (width > layout.header.size() ? 2 : 1) ? width : layout.header.size();
}

}  // namespace

CsvLayout find_layout(std::string_view head, bool is_whole_file, const CsvConfig& dialect,
                      std::span<const std::string> columns, const std::string& file) {
    const bool cr_ends = cr_ends_lines(head);
    const std::vector<Line> lines = first_lines(head, cr_ends ? '\r' : '\n');
    if (lines.empty()) fail_usage(file, "the file is empty", "export it again; to empty the table, give just a header");
    const char given = dialect.separator != 0 ? dialect.separator : declared_separator(head);
    const Candidate best = best_header(head, lines, given != 0 ? std::string(1, given) : ",;\t|", cr_ends, columns);
    if (best.matches == 0) {
        if (!is_utf8(head.substr(0, head.find_first_of("\r\n")))) refuse_encoding(file + ":1", "the first line");
        fail_usage(fmt::format("{}:{}", file, lines.front().number),
                   fmt::format("no line at the top of the file is a header that names the columns {}", join(columns)),
                   "add or correct the header, or set `separator` beside `csv`");
    }

    CsvRecord record;
    const Line& line = lines[best.line_index];
    split_record(head.substr(line.offset), true, best.syntax, record);
    if (!is_utf8(record.raw)) refuse_encoding(fmt::format("{}:{}", file, line.number), "the header");
    CsvLayout layout{.syntax = best.syntax,
                     .header = texts_of(record),
                     .header_line = line.number,
                     .data_offset = line.offset + record.size,
                     .data_line = line.number + record.lines};
    layout.padded = record.fields.size() > 1 && !record.raw.starts_with(' ') &&
                    std::all_of(record.fields.begin() + 1, record.fields.end(),
                                [](const CsvField& field) { return field.text.starts_with(' '); });
    layout.header.resize(row_width(head.substr(layout.data_offset), is_whole_file, layout));

    for (std::size_t index = 0; index < best.line_index; ++index) {
        split_record(head.substr(lines[index].offset), true, best.syntax, record);
        std::vector<std::string> fields = texts_of(record);
        if (fields.size() != layout.header.size() || count_filled(fields) * 2 <= count_filled(layout.header)) continue;
        if (declared_separator(record.raw) == 0) layout.suspects.push_back({lines[index].number, std::move(fields)});
    }
    return layout;
}

void refuse_encoding(const std::string& place, const std::string& where) {
    throw Error({Fault::Fatal, code::parse, where + " holds bytes that are not UTF-8, and the file names no encoding",
                 "save it as UTF-8, or set `encoding` beside `csv`: Excel in western Europe and the Americas writes "
                 "`windows-1252`",
                 place});
}

}  // namespace rh
