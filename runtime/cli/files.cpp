#include "cli/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <filesystem>

#include "support/error.hpp"

namespace rh::cli {
namespace {

namespace fs = std::filesystem;

void write(const std::string& path, std::string_view content, const char* mode) {
    std::error_code ignored;
    fs::create_directories(fs::path(path).parent_path(), ignored);
    std::FILE* const file = std::fopen(path.c_str(), mode);
    const bool is_written = file != nullptr && std::fwrite(content.data(), 1, content.size(), file) == content.size();
    if (file != nullptr && std::fclose(file) == 0 && is_written) return;
    fail_usage(path, "the file cannot be written: " + std::generic_category().message(errno), "choose another place");
}

}  // namespace

std::vector<std::string> yaml_files_at(const std::string& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) return {path};
    std::vector<std::string> files;
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
        const fs::path& found = entry->path();
        if (found.filename().string().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (found.extension() == ".yaml" || found.extension() == ".yml") {
            files.push_back(found.lexically_normal());
        }
    }
    if (error) fail_usage(path, "the folder cannot be read: " + error.message(), "check its permissions");
    std::sort(files.begin(), files.end());
    return files;
}

void write_file(const std::string& path, std::string_view content) {
    write(path, content, "w");
}

void write_new_files(const NewFiles& files, const std::string& advice) {
    for (const auto& file : files) {
        std::error_code ignored;
        if (fs::exists(fs::symlink_status(file.first, ignored)))
            fail_usage(file.first, "the file is there already, so nothing was written", advice);
    }
    for (const auto& file : files) write(file.first, file.second, "wx");
}

std::string seen_from(const std::string& folder, const std::string& path) {
    if (path.starts_with('/')) return path;
    // The file itself may be a link that is meant to be followed anew each time.
    const fs::path whole = fs::absolute(path);
    return (fs::weakly_canonical(whole.parent_path()) / whole.filename())
        .lexically_relative(fs::weakly_canonical(fs::absolute(folder)));
}

}  // namespace rh::cli
