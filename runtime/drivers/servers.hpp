#pragma once

#include <memory>
#include <vector>

#include "ports/drivers.hpp"
#include "support/error.hpp"

/// The sources that are servers. In a build without its driver, each of these is a usage error that says so.
namespace rh {

std::unique_ptr<Source> open_postgres_source(const PipelineConfig& pipeline, const Limits& limits, Catalog& catalog,
                                             bool follow);
/// Shows the changes that the slot holds now or gets later, and moves nothing. It can be read again after its end.
std::unique_ptr<Source> open_postgres_peek(const PipelineConfig& pipeline, const Limits& limits, Catalog& catalog);
/// Creates the slot if it is missing, which waits for every transaction on the server that has written.
void prepare_postgres_refresh(const PipelineConfig& pipeline);
/// The chosen tables of the publication, from one snapshot that joins the stream; empty where none is chosen.
std::vector<std::unique_ptr<RefreshRows>> open_postgres_refresh(const PipelineConfig& pipeline,
                                                                const TableChoice& is_chosen, const Limits& limits,
                                                                Catalog& catalog);
/// False where there was no slot.
bool drop_postgres_slot(const PipelineConfig& pipeline);
/// Adds what would fail later to `problems`, changes nothing, and returns the listed tables as the server has them.
std::vector<const SourceTable*> check_postgres_source(const PipelineConfig& pipeline, Catalog& catalog,
                                                      Problems& problems);

std::unique_ptr<Source> open_kafka_source(const PipelineConfig& pipeline, const Limits& limits, Catalog& catalog,
                                          bool follow);
void check_kafka_source(const PipelineConfig& pipeline, Problems& problems);

}  // namespace rh
