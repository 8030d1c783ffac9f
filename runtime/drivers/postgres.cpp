#include "drivers/servers.hpp"

#ifdef ROWHOOK_WITH_POSTGRES

#include "drivers/open_target.hpp"
#include "sources/postgres/open.hpp"

namespace rh {
namespace {

std::unique_ptr<Target> look_at(const TargetConfig& target) {
    return open_target(target, Access::ReadOnly);
}

}  // namespace

std::unique_ptr<Source> open_postgres_source(const PipelineConfig& /*pipeline*/, const Limits& limits, Catalog& catalog,
                                             bool follow) {
    return postgres::open_source(catalog, limits, look_at, follow);
}

std::unique_ptr<Source> open_postgres_peek(const PipelineConfig& /*pipeline*/, const Limits& limits, Catalog& catalog) {
    return postgres::open_peek(catalog, limits, look_at);
}

void prepare_postgres_refresh(const PipelineConfig& pipeline) {
    postgres::prepare_refresh(pipeline);
}

std::vector<std::unique_ptr<RefreshRows>> open_postgres_refresh(const PipelineConfig& /*pipeline*/,
                                                                const TableChoice& is_chosen, const Limits& limits,
                                                                Catalog& catalog) {
    return postgres::open_refresh(catalog, limits, is_chosen);
}

bool drop_postgres_slot(const PipelineConfig& pipeline) {
    return postgres::drop_slot(pipeline);
}

std::vector<const SourceTable*> check_postgres_source(const PipelineConfig& /*pipeline*/, Catalog& catalog,
                                                      Problems& problems) {
    return postgres::check_source(catalog, problems);
}

}  // namespace rh

#else

namespace rh {
namespace {

[[noreturn]] void refuse(const PipelineConfig& pipeline) {
    fail_usage(pipeline.source->place, "this build of rowhook has no PostgreSQL source",
               "install libpq-dev and build it again");
}

}  // namespace

std::unique_ptr<Source> open_postgres_source(const PipelineConfig& pipeline, const Limits& /*limits*/,
                                             Catalog& /*catalog*/, bool /*follow*/) {
    refuse(pipeline);
}

std::vector<std::unique_ptr<RefreshRows>> open_postgres_refresh(const PipelineConfig& pipeline,
                                                                const TableChoice& /*is_chosen*/,
                                                                const Limits& /*limits*/, Catalog& /*catalog*/) {
    refuse(pipeline);
}

std::unique_ptr<Source> open_postgres_peek(const PipelineConfig& pipeline, const Limits& /*limits*/,
                                           Catalog& /*catalog*/) {
    refuse(pipeline);
}

void prepare_postgres_refresh(const PipelineConfig& pipeline) {
    refuse(pipeline);
}

bool drop_postgres_slot(const PipelineConfig& pipeline) {
    refuse(pipeline);
}

std::vector<const SourceTable*> check_postgres_source(const PipelineConfig& pipeline, Catalog& /*catalog*/,
                                                      Problems& /*problems*/) {
    refuse(pipeline);
}

}  // namespace rh

#endif
