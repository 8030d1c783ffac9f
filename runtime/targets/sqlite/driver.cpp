#include "ports/target_driver.hpp"

namespace rh {

std::unique_ptr<Target> open_sqlite(const TargetConfig& config, Access access);

const TargetDriver& sqlite_driver() {
    static const TargetDriver driver{
        .name = "sqlite", .title = "SQLite", .url_schemes = {"sqlite:"}, .is_local_file = true, .open = open_sqlite};
    return driver;
}

}  // namespace rh
