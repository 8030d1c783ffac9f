#include "harness/files.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace harness {
namespace fs = std::filesystem;
namespace {

std::string store(const std::string& path, std::string_view content, std::ios::openmode mode) {
    fs::create_directories(fs::path(path).parent_path());
    std::ofstream file(path, std::ios::binary | mode);
    if (!(file << content << std::flush)) throw std::runtime_error("cannot write " + path);
    return path;
}

}  // namespace

std::string source_path(std::string_view relative) {
    return fs::path(SOURCE_FOLDER) / relative;
}

std::string build_path(std::string_view relative) {
    return fs::path(BUILD_FOLDER) / relative;
}

std::string exit_library(std::string_view name) {
    return build_path("test-exits/" + std::string(name) + ".so");
}

std::optional<std::string> public_data(std::string_view relative) {
    const fs::path folder = fs::path(SOURCE_FOLDER).parent_path() / "shared/public-data";
    if (fs::exists(folder)) return folder / relative;
    MESSAGE("skipped: ../shared/public-data is missing");
    return std::nullopt;
}

bool is_event_file(const std::string& path) {
    return (path.ends_with(".txt") || path.ends_with(".json")) && !path.ends_with("LICENSE.txt");
}

std::string read_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path);
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

Scratch::Scratch() : folder_(fs::temp_directory_path() / "rowhook-test-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

std::string Scratch::path(std::string_view name) const {
    return fs::path(folder_) / name;
}

bool Scratch::exists(std::string_view name) const {
    return fs::exists(path(name));
}

std::string Scratch::read(std::string_view name) const {
    return read_file(path(name));
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
    return store(path(name), content, std::ios::trunc);
}

std::string Scratch::append(std::string_view name, std::string_view content) const {
    return store(path(name), content, std::ios::app);
}

}  // namespace harness
