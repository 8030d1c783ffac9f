#include "targets/sqlite/stream_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "support/error.hpp"
#include "targets/sql/sql_target.hpp"

namespace rh::sqlite {
namespace {

/// Record locks belong to the process, and closing any descriptor of a file drops them all. So the process keeps one
/// descriptor for a file, and its own list of who holds what.
struct LockFile {
    int descriptor = -1;
    std::set<long> held;
};

std::mutex files_mutex;
std::map<std::string, LockFile> files;

bool set_lock(int descriptor, long byte, short type) {
    struct flock range {};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = byte;
    range.l_len = 1;
    return fcntl(descriptor, F_SETLK, &range) == 0;
}

void close_if_unused(const std::string& path) {
    const auto file = files.find(path);
    if (file == files.end() || !file->second.held.empty()) return;
    if (file->second.descriptor >= 0) close(file->second.descriptor);
    files.erase(file);
}

}  // namespace

StreamLocks::~StreamLocks() {
    const std::lock_guard guard(files_mutex);
    for (const long byte : bytes_) {
        set_lock(files[path_].descriptor, byte, F_UNLCK);
        files[path_].held.erase(byte);
    }
    close_if_unused(path_);
}

bool StreamLocks::try_lock(const std::string& database_path, std::string_view subscription) {
    const auto byte = static_cast<long>(sql::stable_hash(subscription) % LONG_MAX);
    if (std::find(bytes_.begin(), bytes_.end(), byte) != bytes_.end()) return true;
    path_ = database_path + "-rowhook";

    const std::lock_guard guard(files_mutex);
    LockFile& file = files[path_];
    if (file.held.contains(byte)) return false;
    if (file.descriptor < 0) file.descriptor = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file.descriptor >= 0 && set_lock(file.descriptor, byte, F_WRLCK)) {
        file.held.insert(byte);
        bytes_.push_back(byte);
        return true;
    }
    const int error = errno;
    const bool is_taken = file.descriptor >= 0 && (error == EAGAIN || error == EACCES);
    close_if_unused(path_);
    if (is_taken) return false;
    fail(Fault::Fatal, code::target, fmt::format("cannot lock {}: {}", path_, std::strerror(error)),
         "make the file and its folder writable");
}

}  // namespace rh::sqlite
