#pragma once

#include <string>

#include "config/read/load.hpp"
#include "ports/source_driver.hpp"
#include "ports/target_driver.hpp"

namespace rh {

const DriverList& built_in_drivers();

/// The target that a URL names. Throws where it names none.
TargetConfig target_from_url(const std::string& url, const std::string& place);
/// A database that needs no server, for a test or a dry run.
TargetConfig local_target(const std::string& path = ":memory:", const std::string& place = {});
/// A file of changes that a command line names.
SourceConfig file_source(const std::string& path, const std::string& place);

}  // namespace rh
