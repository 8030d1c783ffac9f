#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace rh::exits {

/// A library's file as it was at one moment, so that a rebuild cannot change what runs.
struct LibraryFile {
    std::string place;  ///< Where the configuration names it.
    std::string path;
    std::string bytes;
};

LibraryFile read_library(const std::string& place, const std::string& path);

/// The folder of the running program.
std::string program_folder();

/// A private copy of a library, loaded with local symbols: it shares no state with another load of the same file.
/// It is unloaded with this object where `can_be_unloaded` says so.
class SharedLibrary {
public:
    using Turn = std::unique_lock<std::recursive_mutex>;

    explicit SharedLibrary(LibraryFile file);
    ~SharedLibrary();
    SharedLibrary(const SharedLibrary&) = delete;
    SharedLibrary& operator=(const SharedLibrary&) = delete;

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] const std::vector<std::string>& exported() const { return exported_; }
    /// Null where the library itself has no such symbol.
    [[nodiscard]] void* find(const std::string& symbol) const;
    /// As `find`, but a missing one is a usage error that says what the library has instead.
    [[nodiscard]] void* function(const std::string& name) const;
    /// To be held during a call. It locks only for a library whose language takes one thread at a time.
    [[nodiscard]] Turn take_turn() const { return turn_ != nullptr ? Turn(*turn_) : Turn(); }

private:
    struct Loaded;

    std::string place_;
    std::string path_;
    std::string label_;
    std::vector<std::string> exported_;
    std::unique_ptr<Loaded> loaded_;
    std::recursive_mutex* turn_ = nullptr;
};

}  // namespace rh::exits
