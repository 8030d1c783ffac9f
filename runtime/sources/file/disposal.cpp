#include "sources/file/disposal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "sources/file/file_mark.hpp"
#include "support/log.hpp"

namespace rh {
namespace {

/// As `rename`, but it fails with EEXIST instead of overwriting.
bool rename_new(const std::string& from, const std::string& to) {
    if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
    if (errno != EINVAL && errno != ENOSYS) return false;
    return link(from.c_str(), to.c_str()) == 0 && unlink(from.c_str()) == 0;
}

/// Takes `wanted`, or else the first free of `wanted.1`, `wanted.2` and so on.
bool rename_to_free(const std::string& from, const std::string& wanted) {
    for (unsigned copy = 0;; ++copy) {
        if (rename_new(from, copy == 0 ? wanted : fmt::format("{}.{}", wanted, copy))) return true;
        if (errno != EEXIST) return false;
    }
}

bool sync_path(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return fsync(file.get()) == 0;
}

}  // namespace

void Disposal::expect(std::uint64_t serial, const InputFile& file) {
    const FileStamp stamp = file.stamp();
    if (action_ == OnSuccess::Keep || stamp.kind != FileStamp::Kind::Regular || !file.is_read_to(stamp.size)) return;
    const std::lock_guard lock(mutex_);
    expected_[serial] = {file.path(), stamp};
}

void Disposal::acknowledge(const Bookmark& bookmark) {
    const FileMark mark = FileBookmark(bookmark).mark;
    const std::lock_guard lock(mutex_);
    const auto found = expected_.find(mark.serial);
    if (!mark.is_done || found == expected_.end()) return;
    dispose(found->second.first, found->second.second);
    expected_.erase(found);
}

void Disposal::catch_up(std::uint64_t serial, const InputFile& file) {
    const FileStamp stamp = file.stamp();
    if (action_ == OnSuccess::Keep || !file.is_read_to(stamp.size)) return;
    const std::lock_guard lock(mutex_);
    if (const auto found = expected_.find(serial); found != expected_.end()) {
        found->second.second = stamp;
    } else {
        dispose(file.path(), stamp);
    }
}

void Disposal::dispose(const std::string& path, const FileStamp& stamp) const {
    const std::optional<FileStamp> now = stamp_of(path);
    if (!now || path == "-") return;
    if (*now != stamp) return log::warning(fmt::format("{} has changed since it was read, so it is kept", path));
    if (action_ == OnSuccess::Move) return move(path);
    if (unlink(path.c_str()) != 0) fail_on_file("delete", path);
}

void Disposal::move(const std::string& path) const {
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    const std::string wanted = folder_ + "/" + file_name_of(path);
    if (rename_to_free(path, wanted)) return;
    if (errno != EXDEV) fail_on_file("move", path + " to " + folder_);

    // On another file system the copy is whole and on disk before the original goes.
    const std::string copy = fmt::format("{}/.rowhook-{}", folder_, getpid());
    if (!std::filesystem::copy_file(path, copy, std::filesystem::copy_options::overwrite_existing, error)) {
        errno = error.value();
    }
    if (error || !sync_path(copy) || !rename_to_free(copy, wanted) || !sync_path(folder_) ||
        unlink(path.c_str()) != 0) {
        fail_on_file("move", path + " to " + folder_);
    }
}

}  // namespace rh
