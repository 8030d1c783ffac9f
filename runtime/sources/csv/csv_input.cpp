#include "sources/csv/csv_input.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support/error.hpp"

namespace rh {
namespace {

const std::string& readable_path(const RefreshConfig& config) {
    const std::optional<FileStamp> stamp = stamp_of(config.csv);
    const bool is_folder = stamp && stamp->kind == FileStamp::Kind::Folder;
    if (!is_folder && access(config.csv.c_str(), R_OK) == 0) return config.csv;
    const char* reason = std::strerror(is_folder ? EISDIR : errno);
    fail_usage(config.place, fmt::format("{} cannot be read: {}", config.csv, reason), "check the path in `csv`");
}

}  // namespace

CsvInput::CsvInput(const RefreshConfig& config)
    : file_(readable_path(config)),
      decoder_(config.csv, config.dialect.encoding,
               "save it as UTF-8 or with a mark, or set `encoding` beside `csv` to `UTF-16LE` or `UTF-16BE`") {
    if (const FileStamp stamp = file_.stamp(); stamp.kind == FileStamp::Kind::Regular) size_ = stamp.size;
    read_bytes(unread_);
    if (unread_.starts_with("PK\3\4") || unread_.starts_with("\xD0\xCF\x11\xE0")) {
        fail_usage(config.place, fmt::format("{} is a workbook or a zip archive, not CSV", config.csv),
                   "save the sheet as CSV, or unpack the archive");
    }
}

CsvInput::State CsvInput::read(std::string& out) {
    if (unread_.empty()) read_bytes(unread_);
    const State state = unread_.empty() ? State::End : State::More;
    const bool is_decoded = decoder_.decode(unread_, out);
    unread_.clear();
    return is_decoded ? state : State::BadEncoding;
}

void CsvInput::read_bytes(std::string& out) {
    constexpr std::size_t piece = std::size_t{128} * 1024;
    out.resize(piece);
    std::size_t filled = 0;
    // A pipe can give a few bytes at a time, which are too few to tell the encoding by.
    while (filled < piece) {
        const std::size_t count = file_.read(out.data() + filled, piece - filled, std::chrono::seconds(1));
        if (count == 0 && file_.is_at_end()) break;
        filled += count;
    }
    out.resize(filled);
    if (filled < piece && file_.is_cut()) {
        fail(Fault::Fatal, code::source,
             fmt::format("{} cannot be read to its end: the gzip is cut short", file_.path()),
             "fetch or export it again");
    }
}

std::optional<double> CsvInput::progress() const {
    if (!size_) return std::nullopt;
    if (*size_ == 0) return 1.0;
    return std::min(1.0, static_cast<double>(file_.bytes_read()) / static_cast<double>(*size_));
}

}  // namespace rh
