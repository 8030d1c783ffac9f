#pragma once

#include <string>
#include <utility>
#include <vector>

namespace rh::cli {

/// The `.yaml` and `.yml` files in and below a folder, in name order, or else `path` itself.
std::vector<std::string> yaml_files_at(const std::string& path);

/// Makes the folders on the way, and replaces a file that is there.
void write_file(const std::string& path, std::string_view content);

/// Pairs of a path and its content.
using NewFiles = std::vector<std::pair<std::string, std::string>>;

/// Writes none of them where any is there already.
void write_new_files(const NewFiles& files, const std::string& advice);

/// `path` as seen from `folder`: relative if it was given so.
std::string seen_from(const std::string& folder, const std::string& path);

}  // namespace rh::cli
