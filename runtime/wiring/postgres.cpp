#include "wiring/servers.hpp"

#ifdef ROWHOOK_WITH_POSTGRES

#include "postgres_source/open.hpp"
#include "target/open.hpp"

namespace rh {
namespace {

std::unique_ptr<Target> look_at(const TargetConfig& target) {
    return open_target(target, Access::ReadOnly);
}

}  // namespace

std::unique_ptr<Source> open_postgres_source(const MapConfig& /*map*/, const Limits& limits, Catalog& catalog,
                                             bool follow) {
    return postgres::open_source(catalog, limits, look_at, follow);
}

std::unique_ptr<Source> open_postgres_peek(const MapConfig& /*map*/, const Limits& limits, Catalog& catalog) {
    return postgres::open_peek(catalog, limits, look_at);
}

void prepare_postgres_refresh(const MapConfig& map) {
    postgres::prepare_refresh(map);
}

std::vector<std::unique_ptr<RefreshRows>> open_postgres_refresh(const MapConfig& /*map*/, const TableChoice& is_chosen,
                                                                const Limits& limits, Catalog& catalog) {
    return postgres::open_refresh(catalog, limits, is_chosen);
}

bool drop_postgres_slot(const MapConfig& map) {
    return postgres::drop_slot(map);
}

std::vector<const SourceTable*> check_postgres_source(const MapConfig& /*map*/, Catalog& catalog, Problems& problems) {
    return postgres::check_source(catalog, problems);
}

}  // namespace rh

#else

namespace rh {
namespace {

[[noreturn]] void refuse(const MapConfig& map) {
    fail_usage(map.source->place, "this build of rowhook has no PostgreSQL source",
               "install libpq-dev and build it again");
}

}  // namespace

std::unique_ptr<Source> open_postgres_source(const MapConfig& map, const Limits& /*limits*/, Catalog& /*catalog*/,
                                             bool /*follow*/) {
    refuse(map);
}

std::vector<std::unique_ptr<RefreshRows>> open_postgres_refresh(const MapConfig& map, const TableChoice& /*is_chosen*/,
                                                                const Limits& /*limits*/, Catalog& /*catalog*/) {
    refuse(map);
}

std::unique_ptr<Source> open_postgres_peek(const MapConfig& map, const Limits& /*limits*/, Catalog& /*catalog*/) {
    refuse(map);
}

void prepare_postgres_refresh(const MapConfig& map) {
    refuse(map);
}

bool drop_postgres_slot(const MapConfig& map) {
    refuse(map);
}

std::vector<const SourceTable*> check_postgres_source(const MapConfig& map, Catalog& /*catalog*/,
                                                      Problems& /*problems*/) {
    refuse(map);
}

}  // namespace rh

#endif
