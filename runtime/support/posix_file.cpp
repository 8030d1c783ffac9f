#include "support/posix_file.hpp"

#include <fmt/core.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "support/error.hpp"
#include "support/files/outage.hpp"

namespace rh {
namespace {

FileStamp stamp_from(const struct stat& facts) {
    FileStamp stamp{FileStamp::Kind::Other, facts.st_dev, facts.st_ino, static_cast<std::uint64_t>(facts.st_size),
                    facts.st_mtim.tv_sec * std::nano::den + facts.st_mtim.tv_nsec};
    if (S_ISREG(facts.st_mode)) stamp.kind = FileStamp::Kind::Regular;
    if (S_ISDIR(facts.st_mode)) stamp.kind = FileStamp::Kind::Folder;
    if (S_ISFIFO(facts.st_mode)) stamp.kind = FileStamp::Kind::Pipe;
    return stamp;
}

}  // namespace

std::optional<FileStamp> stamp_of(const std::string& path) {
    struct stat facts {};
    if (stat(path.c_str(), &facts) != 0) return std::nullopt;
    return stamp_from(facts);
}

FileStamp stamp_of(const Descriptor& file) {
    struct stat facts {};
    fstat(file.get(), &facts);
    return stamp_from(facts);
}

std::map<std::string, FileStamp> list_files(const std::string& folder,
                                            const std::function<bool(const std::string&)>& is_wanted) {
    std::map<std::string, FileStamp> files;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename();
        const std::optional<FileStamp> stamp = is_wanted(name) ? stamp_of(entry->path()) : std::nullopt;
        if (stamp && stamp->kind == FileStamp::Kind::Regular) files.emplace(name, *stamp);
    }
    errno = error.value();
    if (error) fail_on_file("list", folder);
    return files;
}

std::string file_name_of(const std::string& path) {
    return path.substr(path.rfind('/') + 1);
}

std::string folder_of(const std::string& path) {
    const std::size_t slash = path.rfind('/');
    return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

void fail_on_file(std::string_view action, const std::string& path) {
    const int cause = errno;
    throw Error({.code = code::source,
                 .cause = fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(cause)),
                 .advice = "check the path, its permissions and its disk, and run again",
                 .outage = outage_of_errno(cause)});
}

FolderWatch::FolderWatch(const std::string& folder) : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
    inotify_add_watch(events_.get(), folder.c_str(), IN_MODIFY | IN_CREATE | IN_MOVED_TO);
}

void FolderWatch::wait(std::chrono::milliseconds most) {
    if (!events_.is_readable(most)) return;
    std::array<char, 4096> events{};
    while (read(events_.get(), events.data(), events.size()) > 0) {
    }
}

}  // namespace rh
