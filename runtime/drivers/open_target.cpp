#include "drivers/open_target.hpp"

#include "support/error.hpp"
#include "targets/sql/drivers.hpp"

namespace rh {

std::unique_ptr<Target> open_target(const TargetConfig& config, Access access) {
    if (config.kind == TargetKind::Sqlite) return open_sqlite(config, access);
#ifdef ROWHOOK_WITH_POSTGRES
    if (config.kind == TargetKind::Postgres) return open_postgres(config, access);
#endif
#ifdef ROWHOOK_WITH_MARIADB
    if (config.kind == TargetKind::Mariadb) return open_mariadb(config, access);
#endif
    if (config.kind == TargetKind::Postgres) {
        fail_usage(config.place, "this build of rowhook has no PostgreSQL support",
                   "install libpq-dev and build with -DROWHOOK_WITH_POSTGRES=ON");
    }
    fail_usage(config.place, "this build of rowhook has no MariaDB support",
               "install libmariadb-dev and build with -DROWHOOK_WITH_MARIADB=ON");
}

TargetConfig target_from_url(const std::string& url, const std::string& place) {
    TargetConfig config;
    config.place = place;
    if (url.starts_with("sqlite:")) {
        config.path = url.substr(url.starts_with("sqlite://") ? 9 : 7);
        if (config.path.empty()) fail_usage(place, "the URL names no file", "write sqlite:PATH");
        return config;
    }
    config.url = url;
    if (url.starts_with("postgres://") || url.starts_with("postgresql://")) {
        config.kind = TargetKind::Postgres;
    } else if (url.starts_with("mariadb://") || url.starts_with("mysql://")) {
        config.kind = TargetKind::Mariadb;
    } else {
        fail_usage(place, "the URL names no known database",
                   "start it with sqlite:, postgres://, postgresql://, mariadb:// or mysql://");
    }
    return config;
}

}  // namespace rh
