#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace rh {

/// Changes when a file is written or another takes its name.
struct FileStamp {
    enum class Kind { Regular, Folder, Pipe, Other };

    Kind kind = Kind::Other;
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t modified = 0;  ///< Nanoseconds from 1970.

    bool operator==(const FileStamp&) const = default;
    [[nodiscard]] bool is_same_file(const FileStamp& other) const {
        return device == other.device && inode == other.inode;
    }
};

std::optional<FileStamp> stamp_of(const std::string& path);
FileStamp stamp_of(const Descriptor& file);

/// The regular files of a folder, by name.
std::map<std::string, FileStamp> list_files(const std::string& folder,
                                            const std::function<bool(const std::string&)>& is_wanted);

std::string file_name_of(const std::string& path);
std::string folder_of(const std::string& path);

/// Throws the fatal RHSOURCE "cannot `action` `path`", with the reason in `errno`.
[[noreturn]] void fail_on_file(std::string_view action, const std::string& path);

/// Sleeps until something happens in a folder. Where the system does not tell, it sleeps the whole time.
class FolderWatch {
public:
    explicit FolderWatch(const std::string& folder);
    void wait(std::chrono::milliseconds most);

private:
    Descriptor events_;
};

}  // namespace rh
