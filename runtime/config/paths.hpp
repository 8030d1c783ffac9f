#pragma once

#include <string>

namespace rh {

/// The folder that holds `file`: absolute, with its links resolved.
std::string real_folder_of(const std::string& file);

/// `path` as seen from `folder`, without `.` and `..`.
std::string path_from(const std::string& folder, const std::string& path);

/// A way to reach `path`, which is relative to `file`, that is as short as the way in which `file` was named.
std::string path_beside(const std::string& file, const std::string& path);

/// Whether two absolute paths lead to one file, which need not exist yet.
bool is_same_file(const std::string& a, const std::string& b);

}  // namespace rh
