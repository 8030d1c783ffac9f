#include "config/paths.hpp"

#include <filesystem>

namespace rh {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(path, error);
    return error ? path : real;
}

}  // namespace

std::string real_folder_of(const std::string& file) {
    std::error_code ignored;
    return resolved(fs::absolute(file, ignored).parent_path());
}

std::string path_from(const std::string& folder, const std::string& path) {
    return (fs::path(folder) / path).lexically_normal();
}

std::string path_beside(const std::string& file, const std::string& path) {
    const std::string real = path_from(real_folder_of(file), path);
    const std::string brief = path_from(fs::path(file).parent_path(), path);
    std::error_code ignored;
    return is_same_file(fs::absolute(brief, ignored), real) ? brief : real;
}

bool is_same_file(const std::string& a, const std::string& b) {
    std::error_code ignored;
    return resolved(a) == resolved(b) || fs::equivalent(a, b, ignored);
}

}  // namespace rh
