#include "source/csv_input.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support/error.hpp"
#include "support/text.hpp"

namespace rh {

CsvInput::CsvInput(const RefreshConfig& config) : path_(config.csv), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
    struct stat facts {};
    if (!file_ || stat(path_.c_str(), &facts) != 0 || S_ISDIR(facts.st_mode)) {
        const char* reason = std::strerror(S_ISDIR(facts.st_mode) ? EISDIR : errno);
        fail_usage(config.place, fmt::format("{} cannot be read: {}", path_, reason), "check the path in `csv`");
    }
    if (S_ISREG(facts.st_mode)) size_ = facts.st_size;
    read_bytes(unread_);
    if (unread_.starts_with("PK\3\4") || unread_.starts_with("\xD0\xCF\x11\xE0")) {
        fail_usage(config.place, fmt::format("{} is a workbook or a zip archive, not CSV", path_),
                   "save the sheet as CSV, or unpack the archive");
    }
    const EncodingSign sign = detect_encoding(unread_);
    unread_.erase(0, sign.mark_size);
    encoding_ = sign.mark_size != 0 || config.dialect.encoding.empty() ? sign.name : config.dialect.encoding;
    if (!encoding_.empty() && lower(encoding_) != "utf-8" && lower(encoding_) != "utf8") transcoder_.emplace(encoding_);
}

CsvInput::State CsvInput::read(std::string& out) {
    if (unread_.empty()) read_bytes(unread_);
    if (unread_.empty()) return !transcoder_ || transcoder_->finish(out) ? State::End : State::BadEncoding;
    if (!transcoder_) out += unread_;
    const bool converted = !transcoder_ || transcoder_->convert(unread_, out);
    unread_.clear();
    return converted ? State::More : State::BadEncoding;
}

void CsvInput::read_bytes(std::string& out) {
    constexpr unsigned piece = 128 * 1024;
    out.resize(piece);
    const int count = gzread(file_.get(), out.data(), piece);
    out.resize(static_cast<std::size_t>(std::max(count, 0)));
    int status = Z_OK;
    const char* message = gzerror(file_.get(), &status);
    if (status != Z_OK) {
        fail(Fault::Fatal, code::source, fmt::format("the file cannot be read to its end: {}", message),
             "fetch or export it again");
    }
}

std::optional<double> CsvInput::progress() const {
    if (!size_) return std::nullopt;
    if (*size_ == 0) return 1.0;
    return std::min(1.0, static_cast<double>(gzoffset(file_.get())) / static_cast<double>(*size_));
}

}  // namespace rh
