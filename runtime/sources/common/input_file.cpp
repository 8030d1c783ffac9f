#include "sources/common/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "support/error.hpp"

namespace rh {
namespace {

constexpr std::size_t pending_size = std::size_t{64} * 1024;
constexpr std::size_t tail_size = 512;
constexpr std::string_view gzip_magic = "\x1f\x8b";

int open_input(const std::string& path, bool outlast_writers) {
    // A pipe that is also open for writing has no end. One that does not block can be opened before its writer.
    const std::optional<FileStamp> stamp = stamp_of(path);
    const int access = outlast_writers && stamp && stamp->kind == FileStamp::Kind::Pipe && !path.starts_with("/dev/")
                           ? O_RDWR
                           : O_RDONLY;
    const int file =
        path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), access | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) fail_on_file("open", path);
    return file;
}

}  // namespace

struct InputFile::Inflater {
    z_stream stream{};
    bool is_in_member = false;

    Inflater() {
        constexpr int gzip_window = MAX_WBITS + 16;
        if (inflateInit2(&stream, gzip_window) != Z_OK) throw std::bad_alloc();
    }
    ~Inflater() { inflateEnd(&stream); }
    Inflater(const Inflater&) = delete;
    Inflater& operator=(const Inflater&) = delete;
};

InputFile::InputFile(std::string path, bool outlast_writers)
    : path_(std::move(path)),
      file_(open_input(path_, outlast_writers)),
      is_regular_(stamp().kind == FileStamp::Kind::Regular) {}

InputFile::~InputFile() = default;

std::size_t InputFile::read_raw(char* out, std::size_t room, std::chrono::milliseconds wait) {
    is_at_end_ = false;
    if (!is_regular_ && !file_.is_readable(wait)) return 0;
    const ssize_t got = ::read(file_.get(), out, room);
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) return 0;
    if (got < 0) fail_on_file("read", path_);
    const auto count = static_cast<std::size_t>(got);
    is_at_end_ = count == 0;
    bytes_read_ += count;
    tail_.append(out + count - std::min(count, tail_size), out + count);
    tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_size));
    return count;
}

bool InputFile::read_pending(std::chrono::milliseconds wait) {
    pending_.erase(0, std::exchange(pending_used_, 0));
    const std::size_t kept = pending_.size();
    pending_.resize(kept + pending_size);
    pending_.resize(kept + read_raw(pending_.data() + kept, pending_size, wait));
    return pending_.size() > kept;
}

std::size_t InputFile::read(char* out, std::size_t room, std::chrono::milliseconds wait) {
    while (!is_sniffed_) {
        if (!read_pending(wait)) return 0;
        is_sniffed_ = pending_ != gzip_magic.substr(0, 1);
        if (pending_.starts_with(gzip_magic)) inflater_ = std::make_unique<Inflater>();
    }
    if (inflater_) return unpack(out, room, wait);
    if (pending_used_ == pending_.size()) return read_raw(out, room, wait);
    const std::size_t count = pending_.copy(out, room, pending_used_);
    pending_used_ += count;
    return count;
}

std::size_t InputFile::unpack(char* out, std::size_t room, std::chrono::milliseconds wait) {
    z_stream& stream = inflater_->stream;
    for (;;) {
        if (!inflater_->is_in_member) {
            // Zeros may pad a member.
            pending_used_ = std::min(pending_.find_first_not_of('\0', pending_used_), pending_.size());
            inflater_->is_in_member = pending_used_ < pending_.size();
        }
        if (inflater_->is_in_member) {
            stream.next_in = reinterpret_cast<Bytef*>(pending_.data() + pending_used_);
            stream.avail_in = static_cast<uInt>(pending_.size() - pending_used_);
            stream.next_out = reinterpret_cast<Bytef*>(out);
            stream.avail_out = static_cast<uInt>(room);
            const int result = inflate(&stream, Z_NO_FLUSH);
            if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
                fail(Fault::Fatal, code::source,
                     fmt::format("{} is damaged gzip: {}", path_, stream.msg ? stream.msg : zError(result)),
                     "put a sound copy in its place and run again");
            }
            pending_used_ = pending_.size() - stream.avail_in;
            const std::size_t count = room - stream.avail_out;
            if (result == Z_STREAM_END) {
                inflater_->is_in_member = false;
                inflateReset(&stream);
            }
            if (count != 0) return count;
        }
        if (pending_used_ == pending_.size() && !read_pending(wait)) return 0;
    }
}

bool InputFile::is_cut() const {
    return inflater_ ? inflater_->is_in_member : !is_sniffed_ && !pending_.empty();
}

bool InputFile::is_intact() const {
    if (!is_regular_ || path_ == "-") return true;
    std::string now(tail_.size(), '\0');
    const ssize_t got = pread(file_.get(), now.data(), now.size(), static_cast<off_t>(bytes_read_ - tail_.size()));
    return got == std::ssize(now) && now == tail_;
}

}  // namespace rh
