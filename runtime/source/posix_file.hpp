#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rh {

/// Closes a file descriptor.
class Descriptor {
public:
    explicit Descriptor(int number) : number_(number) {}
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    [[nodiscard]] int get() const { return number_; }
    /// Whether a read would return at once, by the end of `wait`.
    [[nodiscard]] bool is_readable(std::chrono::milliseconds wait) const;

private:
    int number_;
};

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
