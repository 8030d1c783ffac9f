#include "apply/put/append.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <limits>
#include <system_error>

#include "support/error.hpp"
#include "support/files/outage.hpp"
#include "support/log.hpp"
#include "support/posix_file.hpp"

namespace rh {
namespace {

constexpr const char* note_name = "user.rowhook.put";

struct AppendNote {
    std::uint64_t start;
    std::uint64_t end;
};

/// It locks a byte that no file has, which stays out of the way of `flock`. Where locks do not work, it goes without.
class AppendLock {
public:
    explicit AppendLock(const Descriptor& file) : file_(file) { set(F_WRLCK); }
    ~AppendLock() { set(F_UNLCK); }

private:
    void set(short type) const {
        struct flock range {};
        range.l_type = type;
        range.l_start = std::numeric_limits<off_t>::max() - 1;
        range.l_len = 1;
        while (fcntl(file_.get(), F_OFD_SETLKW, &range) != 0 && errno == EINTR) {
        }
    }

    const Descriptor& file_;
};

[[noreturn]] void fail_on_append(const std::string& path, int cause) {
    throw Error(
        {.code = cause == ENOSPC || cause == EDQUOT ? code::full : code::target,
         .cause = fmt::format("an exit's put cannot append to {}: {}", path, std::generic_category().message(cause)),
         .advice = "see that the folder exists, can be written and has room",
         .outage = outage_of_errno(cause)});
}

bool write_all(const Descriptor& file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(file.get(), bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
    // A pipe or a terminal has no disk to wait for, and says so with EINVAL.
    return fdatasync(file.get()) == 0 || errno == EINVAL;
}

/// Returns the file's size.
std::uint64_t cut_torn_append(const Descriptor& file, const std::string& path) {
    const std::uint64_t size = stamp_of(file).size;
    AppendNote note{};
    if (fgetxattr(file.get(), note_name, &note, sizeof note) != sizeof note || size <= note.start || size >= note.end)
        return size;
    if (ftruncate(file.get(), static_cast<off_t>(note.start)) != 0) fail_on_append(path, errno);
    log::warning(fmt::format("{} ended in puts that were cut short, and those {} bytes have been removed", path,
                             size - note.start));
    return note.start;
}

}  // namespace

void append_whole(const std::string& path, std::string_view bytes) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
    if (file.get() < 0) fail_on_append(path, errno);
    if (stamp_of(file).kind != FileStamp::Kind::Regular) {
        if (!write_all(file, bytes)) fail_on_append(path, errno);
        return;
    }
    const AppendLock lock(file);
    const std::uint64_t start = cut_torn_append(file, path);
    const AppendNote note{start, start + bytes.size()};
    fsetxattr(file.get(), note_name, &note, sizeof note, 0);
    const int cause = write_all(file, bytes) ? 0 : errno;
    if (cause == 0 || ftruncate(file.get(), static_cast<off_t>(start)) == 0) fremovexattr(file.get(), note_name);
    if (cause != 0) fail_on_append(path, cause);
}

}  // namespace rh
