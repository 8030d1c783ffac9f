// Input: a CSV file for the table of `fuzz::map_of_all_types`.
#include <sys/mman.h>
#include <unistd.h>

#include <vector>

#include "changes.hpp"
#include "sources/csv/csv_record.hpp"
#include "sources/csv/open.hpp"

using namespace rh;

namespace {

std::vector<std::string> contents_of(const CsvRecord& record) {
    Arena arena;
    std::vector<std::string> contents;
    for (const CsvField& field : record.fields) contents.emplace_back(field.content(arena));
    return contents;
}

/// Whatever the fields hold, they come back from a row that quotes them as RFC 4180 says.
void check_quoting(std::string_view text) {
    std::vector<std::string> fields;
    std::string row;
    do {
        row += fields.empty() ? "\"" : ",\"";
        for (const char c : fields.emplace_back(fuzz::take_until(text, ';'))) row.append(c == '"' ? 2 : 1, c);
        row += '"';
    } while (!text.empty());
    row += "\r\n";
    CsvRecord record;
    EXPECT(split_record(row, false, {}, record) && record.defect == CsvRecord::Defect::None);
    EXPECT(record.size == row.size() && contents_of(record) == fields);
}

/// A row is the same wherever the piece of the file that holds it ends.
void check_pieces(std::string_view text, const CsvSyntax& syntax) {
    CsvRecord whole;
    CsvRecord cut;
    for (; !text.empty(); text.remove_prefix(whole.size)) {
        split_record(text, true, syntax, whole);
        EXPECT(whole.size > 0);
        for (std::size_t size = whole.size - std::min<std::size_t>(whole.size - 1, 3); size <= whole.size + 1; ++size) {
            if (!split_record(text.substr(0, size), false, syntax, cut)) continue;
            // Blank rows are passed over, so it does not matter which row gets a line end that stands alone.
            EXPECT(cut.raw == whole.raw && cut.defect == whole.defect && cut.fields.size() == whole.fields.size());
        }
    }
}

std::string path_with(std::string_view content) {
    static const int file = ::memfd_create("csv", 0);
    EXPECT(::ftruncate(file, 0) == 0 && ::pwrite(file, content.data(), content.size(), 0) == std::ssize(content));
    return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace

FUZZ(input) {
    check_quoting(input);
    check_pieces(input, {',', false});
    check_pieces(input, {';', true});

    static const PipelineConfig pipeline = fuzz::map_of_all_types();
    Catalog catalog(pipeline, {});
    Batch batch;
    fuzz::unless_refused([&] { return open_csv_rows({.csv = path_with(input)}, {}, catalog, 0)->read(batch); });
    fuzz::check_changes(batch, pipeline);
}
