#include "wiring/servers.hpp"

#ifdef ROWHOOK_WITH_KAFKA

#include "kafka/open.hpp"
#include "target/open.hpp"

namespace rh {

std::unique_ptr<Source> open_kafka_source(const MapConfig& map, const Limits& limits, Catalog& catalog, bool follow) {
    return kafka::open_source(map, limits, catalog, follow,
                              [](const TargetConfig& target) { return open_target(target, Access::ReadWrite); });
}

void check_kafka_source(const MapConfig& map, Problems& problems) {
    kafka::check_source(
        map, [](const TargetConfig& target) { return open_target(target, Access::ReadOnly); }, problems);
}

}  // namespace rh

#else

namespace rh {
namespace {

[[noreturn]] void refuse(const MapConfig& map) {
    fail_usage(map.source->place, "this build of rowhook has no Kafka source",
               "install librdkafka-dev and build it again");
}

}  // namespace

std::unique_ptr<Source> open_kafka_source(const MapConfig& map, const Limits& /*limits*/, Catalog& /*catalog*/,
                                          bool /*follow*/) {
    refuse(map);
}

void check_kafka_source(const MapConfig& map, Problems& /*problems*/) {
    refuse(map);
}

}  // namespace rh

#endif
