#include "sources/file/record_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include <xxhash.h>
#include "support/encoding.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

constexpr std::size_t read_size = std::size_t{128} * 1024;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_blank(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

}  // namespace

RecordReader::RecordReader(std::string path, const Limits& limits, bool outlast_writers)
    : file_(std::move(path), outlast_writers),
      name_(file_.path() == "-" ? "stdin" : file_name_of(file_.path())),
      most_bytes_(limits.record_size),
      hash_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
    if (!hash_) throw std::bad_alloc();
    XXH3_64bits_reset(hash_.get());
}

RecordReader::~RecordReader() = default;

void RecordReader::hash_settled() {
    XXH3_64bits_update(hash_.get(), buffer_.data() + hashed_, settled_ - hashed_);
    hashed_ = settled_;
}

InputPlace RecordReader::settled() {
    hash_settled();
    return {base_ + settled_, settled_lines_, XXH3_64bits_digest(hash_.get())};
}

bool RecordReader::fill(std::chrono::milliseconds wait) {
    if (settled_ != 0) {
        hash_settled();
        std::memmove(buffer_.data(), buffer_.data() + settled_, size_ - settled_);
        base_ += settled_;
        cursor_ -= settled_;
        size_ -= settled_;
        hashed_ = settled_ = 0;
    }
    buffer_.resize(std::max(buffer_.size(), size_ + read_size + JsonParser::padding));
    const std::size_t count = file_.read(buffer_.data() + size_, read_size, wait);
    size_ += count;
    return count != 0;
}

bool RecordReader::skip_to(const Bookmark& bookmark) {
    while (base_ + size_ < bookmark.offset) {
        settled_ = cursor_ = size_;
        if (!fill({})) return false;
    }
    settled_ = cursor_ = bookmark.offset - base_;
    settled_lines_ = lines_ = bookmark.line;
    has_records_ = bookmark.offset != 0;
    return settled().digest == bookmark.digest;
}

void RecordReader::advance(std::size_t bytes) {
    lines_ += static_cast<std::uint64_t>(std::count(rest().begin(), rest().begin() + bytes, '\n'));
    cursor_ += bytes;
    scanner_ = {};
}

/// Passes blanks, byte order marks and comments. False where no record starts in the buffer.
bool RecordReader::skip_filler() {
    while (cursor_ < size_) {
        if (buffer_[cursor_] == '{') return true;
        if (is_blank(buffer_[cursor_])) {
            advance(1);
        } else if (rest().starts_with(byte_order_mark)) {
            advance(byte_order_mark.size());
        } else if (rest().starts_with("/*")) {
            const std::size_t end = rest().find("*/", 2);
            if (end == std::string_view::npos) return false;
            advance(end + 2);
        } else {
            return true;
        }
    }
    return false;
}

void RecordReader::refuse(const char* code, std::string cause, std::string advice) const {
    throw Error({Fault::Fatal, code, std::move(cause), std::move(advice), fmt::format("{}:{}", name_, line())});
}

void RecordReader::check_start() const {
    // Bookmarks count the file's own bytes, so changes are not converted.
    const std::string_view head(buffer_.data(), base_ == 0 ? size_ : 0);
    if (const std::string_view encoding = mark_at_start(head).encoding; !encoding.empty() && encoding != "UTF-8") {
        refuse(code::parse, fmt::format("the input is in {}, and changes are read as UTF-8", encoding),
               fmt::format("convert it with `iconv -f {} -t UTF-8`", encoding));
    }
    // JSON starts with ASCII. A later zero byte is the fault of one record.
    if (head.size() >= 2 && (head[0] == '\0') != (head[1] == '\0')) {
        refuse(code::parse, fmt::format("{}, and changes are read as UTF-8", unmarked_utf16),
               "convert it with `iconv -f UTF-16LE -t UTF-8`, or from UTF-16BE if its first byte is zero");
    }
    if (!rest().starts_with('[')) return;
    const std::string_view inside = trim(rest().substr(1));
    if (inside.starts_with('{') || inside.starts_with(']')) {
        refuse(code::parse, "the input is one JSON array, and changes are read one record after another",
               "convert it with a tool that keeps every digit of a number, to one record a line");
    }
}

RecordReader::Found RecordReader::find(bool is_all) {
    if (!skip_filler()) return Found::Nothing;
    if (!has_records_) check_start();
    const std::string_view text = rest();
    if (base_ + cursor_ >= scan_until_) {
        const std::size_t end = text.find('\n');
        if (end == std::string_view::npos && !is_all && text.size() < read_size) return Found::Nothing;
        length_ = std::min(end, text.size());
        while (is_blank(text[length_ - 1])) --length_;
        is_scanned_ = end == std::string_view::npos || text[0] != '{' || text[length_ - 1] != '}';
        if (!is_scanned_) return Found::Line;
        doubt_line();
    }
    const std::optional<std::size_t> length = scanner_.scan(text, is_all);
    if (!length) return Found::Nothing;
    length_ = *length;
    while (is_blank(text[length_ - 1])) --length_;
    is_scanned_ = true;
    return Found::Record;
}

RecordReader::Found RecordReader::next(std::chrono::milliseconds wait) {
    for (bool is_all = false;; is_all = !fill(wait)) {
        Found found = find(is_all);
        if (found == Found::Line && length_ > most_bytes_) {
            doubt_line();
            found = find(is_all);
        }
        if (found == Found::Nothing) length_ = size_ - cursor_;
        if (length_ > most_bytes_ && (found != Found::Nothing || trim(record()).size() > most_bytes_)) {
            refuse(code::limit, fmt::format("the record is larger than {} bytes", most_bytes_),
                   "raise `limits: {record_size}`");
        }
        if (found != Found::Nothing) return found;
        if (length_ == 0) {
            settled_ = cursor_;
            settled_lines_ = lines_;
        }
        if (is_all) return found;
    }
}

void RecordReader::settle() {
    if (is_scanned_) {
        advance(length_);
    } else {
        cursor_ += length_;
    }
    if (rest().starts_with('\r')) ++cursor_;
    if (rest().starts_with('\n')) {
        ++cursor_;
        ++lines_;
    }
    settled_ = cursor_;
    settled_lines_ = lines_;
    has_records_ = true;
}

}  // namespace rh
