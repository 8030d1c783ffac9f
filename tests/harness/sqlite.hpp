#pragma once

#include <string>

namespace harness {

/// Runs statements on a SQLite file, not through the product. Rows come back as `1|a|NULL`, joined by `; `, with a
/// blob as `x'6162'`.
std::string sqlite(const std::string& path, const std::string& sql);

}  // namespace harness
