#include "wiring/servers.hpp"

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
