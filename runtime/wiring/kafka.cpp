#include "wiring/servers.hpp"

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
