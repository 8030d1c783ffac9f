#include "sources/csv/csv_record.hpp"

#include <algorithm>

namespace rh {
namespace {

using Defect = CsvRecord::Defect;

class Splitter {
public:
    Splitter(std::string_view text, const CsvSyntax& syntax, CsvRecord& record)
        : start_(text.data()), next_(start_), end_(start_ + text.size()), syntax_(syntax), record_(record) {}

    /// Returns whether it came to a line end, which it did not where the text ran out.
    bool split() {
        record_.fields.clear();
        record_.lines = 1;
        record_.defect = Defect::None;
        while (true) {
            field();
            if (next_ == end_ || *next_ != syntax_.separator) break;
            ++next_;
        }
        const bool ended = line_end();
        record_.size = static_cast<std::size_t>(next_ - start_);
        return ended;
    }

private:
    [[nodiscard]] const char* after_blanks(const char* at) const {
        while (at != end_ && *at == ' ' && syntax_.separator != ' ') ++at;
        return at;
    }

    void field() {
        if (const char* first = after_blanks(next_); first != end_ && *first == '"') {
            quoted_field(first + 1);
            return;
        }
        const char separator = syntax_.separator;
        const char* stop = next_;
        while (stop != end_ && *stop != separator && *stop != '\n' && *stop != '\r') ++stop;
        record_.fields.emplace_back().text = {next_, stop};
        next_ = stop;
    }

    void quoted_field(const char* first) {
        CsvField& field = record_.fields.emplace_back();
        field.quoted = true;
        const char* quote = std::find(first, end_, '"');
        for (; end_ - quote > 1 && quote[1] == '"'; quote = std::find(quote + 2, end_, '"')) {
            field.has_doubled_quotes = true;
        }
        field.text = {first, quote};
        record_.lines += static_cast<std::uint64_t>(std::count(first, quote, syntax_.cr_ends_lines ? '\r' : '\n'));
        if (quote == end_) record_.defect = Defect::OpenQuote;
        next_ = quote == end_ ? end_ : after_blanks(quote + 1);
    }

    bool line_end() {
        const char* content_end = next_;
        const char* after_returns = std::find_if(next_, end_, [](char c) { return c != '\r'; });
        const bool has_return = after_returns != next_;
        bool ended = true;
        if (after_returns == end_) {
            // A line feed may be the first byte of the next piece.
            ended = has_return && syntax_.cr_ends_lines && after_returns - next_ > 1;
            next_ = ended ? next_ + 1 : end_;
        } else if (*after_returns == '\n') {
            next_ = after_returns + 1;
        } else if (has_return && syntax_.cr_ends_lines) {
            ++next_;
        } else {
            content_end = skip_broken_line(has_return ? Defect::StrayReturn : Defect::StrayQuote);
            ended = content_end != end_;
        }
        record_.raw = {start_, content_end};
        return ended;
    }

    /// The line is the whole row only if no quoted field can be open at its start or its end.
    const char* skip_broken_line(Defect defect) {
        const char* stop = std::find(next_, end_, syntax_.cr_ends_lines ? '\r' : '\n');
        const bool is_whole = record_.lines == 1 && std::count(start_, stop, '"') % 2 == 0;
        record_.defect = is_whole ? defect : Defect::OpenQuote;
        next_ = stop == end_ ? end_ : stop + 1;
        return stop;
    }

    const char* start_;
    const char* next_;
    const char* end_;
    const CsvSyntax& syntax_;
    CsvRecord& record_;
};

}  // namespace

std::string_view CsvField::undoubled(Arena& arena) const {
    char* const first = arena.allocate(text.size());
    char* out = first;
    for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) *out++ = text[i];
    return {first, out};
}

bool CsvRecord::is_blank() const {
    // Old DOS programs end a file with Ctrl-Z.
    if (raw == "\x1A") return true;
    return defect == Defect::None &&
           std::all_of(fields.begin(), fields.end(), [](const CsvField& field) { return field.is_blank(); });
}

bool split_record(std::string_view text, bool is_last, const CsvSyntax& syntax, CsvRecord& record) {
    return Splitter(text, syntax, record).split() || is_last;
}

}  // namespace rh
