#include "drivers/servers.hpp"

#ifdef ROWHOOK_WITH_KAFKA

#include "drivers/open_target.hpp"
#include "sources/kafka/open.hpp"

namespace rh {

std::unique_ptr<Source> open_kafka_source(const PipelineConfig& pipeline, const Limits& limits, Catalog& catalog,
                                          bool follow) {
    return kafka::open_source(pipeline, limits, catalog, follow,
                              [](const TargetConfig& target) { return open_target(target, Access::ReadWrite); });
}

void check_kafka_source(const PipelineConfig& pipeline, Problems& problems) {
    kafka::check_source(
        pipeline, [](const TargetConfig& target) { return open_target(target, Access::ReadOnly); }, problems);
}

}  // namespace rh

#else

namespace rh {
namespace {

[[noreturn]] void refuse(const PipelineConfig& pipeline) {
    fail_usage(pipeline.source->place, "this build of rowhook has no Kafka source",
               "install librdkafka-dev and build it again");
}

}  // namespace

std::unique_ptr<Source> open_kafka_source(const PipelineConfig& pipeline, const Limits& /*limits*/,
                                          Catalog& /*catalog*/, bool /*follow*/) {
    refuse(pipeline);
}

void check_kafka_source(const PipelineConfig& pipeline, Problems& /*problems*/) {
    refuse(pipeline);
}

}  // namespace rh

#endif
