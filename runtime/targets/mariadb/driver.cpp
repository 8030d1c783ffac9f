#include "ports/target_driver.hpp"
#include "support/error.hpp"

namespace rh {

#ifdef ROWHOOK_WITH_MARIADB
std::unique_ptr<Target> open_mariadb(const TargetConfig& config, Access access);
#else
static std::unique_ptr<Target> open_mariadb(const TargetConfig& config, Access /*access*/) {
    fail_usage(config.place, "this build of rowhook has no MariaDB or MySQL support",
               "install libmariadb-dev and build with -DROWHOOK_WITH_MARIADB=ON");
}
#endif

const TargetDriver& mariadb_driver() {
    static const TargetDriver driver{
        .name = "mariadb", .title = "MariaDB", .url_schemes = {"mariadb://"}, .open = open_mariadb};
    return driver;
}

/// An exit that was built with earlier headers would quote names wrongly for any other `family`.
const TargetDriver& mysql_driver() {
    static const TargetDriver driver{
        .name = "mysql", .title = "MySQL", .family = "mariadb", .url_schemes = {"mysql://"}, .open = open_mariadb};
    return driver;
}

}  // namespace rh
