#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "ports/source_driver.hpp"

namespace rh {

enum class OnSuccess { Keep, Delete, Move };

/// Of a file or a spool.
struct FileSettings {
    std::string path;  ///< `-` for standard input.
    std::string pattern = "*";
    OnSuccess on_success = OnSuccess::Keep;
    std::string move_to;
    std::optional<std::chrono::days> retention;  ///< Of the bookmarks of files that have left a spool.
};

FileSettings file_settings(const SourceConfig& config);

const SourceDriver& file_driver();
const SourceDriver& spool_driver();

/// These check that the input is there, which is a usage error where it is not, and read no change yet.
std::unique_ptr<Source> open_file_source(const SourceConfig&, const Limits&, Catalog&, bool follow);
std::unique_ptr<Source> open_spool_source(const SourceConfig&, const Limits&, Catalog&, bool follow);

}  // namespace rh
