#pragma once

#include <string>

#include "config/config.hpp"
#include "config/read/reader.hpp"

namespace rh {

/// Reads and checks a configuration, adding all that is wrong with it to `problems`. It opens no source, target or
/// library. The result can be used only if no error was added.
Config load_config(const std::string& path, const DriverList& drivers, Problems& problems);

}  // namespace rh
