#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sources/kafka/registry/settings.hpp"

namespace rh::kafka {

/// Asks a registry with Confluent's REST interface for an Avro schema, and gives the texts that `avro::Schema` takes.
/// It throws a transient error where waiting may help, and never one about a row.
std::vector<std::string> fetch_schema(const RegistrySettings& registry, std::uint32_t id);

}  // namespace rh::kafka
