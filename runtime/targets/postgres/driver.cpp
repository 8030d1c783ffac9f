#include "ports/target_driver.hpp"
#include "support/error.hpp"

namespace rh {

#ifdef ROWHOOK_WITH_POSTGRES
std::unique_ptr<Target> open_postgres(const TargetConfig& config, Access access);
#else
static std::unique_ptr<Target> open_postgres(const TargetConfig& config, Access /*access*/) {
    fail_usage(config.place, "this build of rowhook has no PostgreSQL support",
               "install libpq-dev and build with -DROWHOOK_WITH_POSTGRES=ON");
}
#endif

const TargetDriver& postgres_target_driver() {
    static const TargetDriver driver{.name = "postgres",
                                     .title = "PostgreSQL",
                                     .url_schemes = {"postgres://", "postgresql://"},
                                     .has_schemas = true,
                                     .open = open_postgres};
    return driver;
}

}  // namespace rh
