#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace harness {

std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);
/// A library that `rowhook_test_exit` built.
std::string exit_library(std::string_view name);
/// A file under `../shared/public-data`. Where that folder is missing it says that the test is skipped.
std::optional<std::string> public_data(std::string_view relative);
/// Whether a file of the public data holds change events.
bool is_event_file(const std::string& path);

std::string read_file(const std::string& path);

/// A folder that is removed with this object.
class Scratch {
public:
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    [[nodiscard]] const std::string& folder() const { return folder_; }
    [[nodiscard]] std::string path(std::string_view name) const;
    [[nodiscard]] bool exists(std::string_view name) const;
    [[nodiscard]] std::string read(std::string_view name) const;
    /// These make the folders on the way, and return the path.
    std::string write(std::string_view name, std::string_view content) const;
    std::string append(std::string_view name, std::string_view content) const;

private:
    std::string folder_;
};

}  // namespace harness
