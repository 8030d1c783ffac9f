#include "sources/csv/csv_scanner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"

namespace rh {

using State = CsvInput::State;

CsvScanner::CsvScanner(const RefreshConfig& config, const Limits& limits, std::span<const std::string> columns)
    : input_(config), name_(config.csv.substr(config.csv.rfind('/') + 1)), record_limit_(limits.record_size) {
    constexpr std::size_t head_size = std::size_t{256} * 1024;
    fill(head_size);
    if (state_ == State::BadEncoding && buffer_.find_first_of("\r\n") == std::string::npos) split_next();
    layout_ = find_layout(buffer_, state_ == State::End, config.dialect, columns, name_);
    offset_ = layout_.data_offset;
    line_ = layout_.data_line;
}

const CsvRecord* CsvScanner::next() {
    do {
        line_ += record_.lines;
        record_.lines = 0;
        if (offset_ == buffer_.size()) fill(1);
        if (offset_ == buffer_.size() && state_ == State::End) return nullptr;
        split_next();
        offset_ += record_.size;
    } while (record_.is_blank());
    if (record_.defect == CsvRecord::Defect::OpenQuote) {
        refuse(code::parse, "a quote in this row is not closed where its field ends, so no later row can be trusted",
               "close it, and write a quote inside a quoted field twice");
    }
    if (layout_.padded) remove_padding();
    return &record_;
}

void CsvScanner::split_next() {
    while (true) {
        const std::string_view rest = std::string_view(buffer_).substr(offset_);
        const bool is_whole = split_record(rest, state_ == State::End, layout_.syntax, record_);
        if (record_.raw.size() > record_limit_) {
            refuse(code::limit, fmt::format("the row is longer than {} bytes", record_limit_),
                   "look for a quote that is not closed, or raise `limits.record_size`");
        }
        if (is_whole) return;
        if (state_ == State::BadEncoding) {
            refuse(code::parse, fmt::format("the row holds bytes that are not {}", input_.encoding()),
                   "check that the file is whole, and that `encoding` names what it was saved in");
        }
        // Doubling keeps the work linear, though a long row is split again after each step.
        fill(rest.size() + std::min<std::size_t>(rest.size(), record_limit_ - record_.raw.size()) + 1);
    }
}

void CsvScanner::fill(std::size_t wanted) {
    buffer_.erase(0, offset_);
    offset_ = 0;
    while (state_ == State::More && buffer_.size() < wanted) state_ = input_.read(buffer_);
}

/// The blank belongs to the separator only where it follows every one, as it does in the header.
void CsvScanner::remove_padding() {
    const std::span<CsvField> fields = std::span(record_.fields).subspan(1);
    const auto is_padded = [](const CsvField& field) {
        return field.quoted || field.text.empty() || field.text.front() == ' ';
    };
    if (!std::all_of(fields.begin(), fields.end(), is_padded)) return;
    for (CsvField& field : fields) {
        if (!field.quoted && !field.text.empty()) field.text.remove_prefix(1);
    }
}

std::string CsvScanner::place() const {
    return fmt::format("{}:{}", name_, line_);
}

void CsvScanner::refuse(const char* message_id, std::string cause, std::string advice) const {
    throw Error({Fault::Fatal, message_id, std::move(cause), std::move(advice), place()});
}

}  // namespace rh
