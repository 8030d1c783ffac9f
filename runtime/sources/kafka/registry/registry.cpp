#include "sources/kafka/registry/registry.hpp"

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "sources/kafka/registry/registry_client.hpp"

namespace rh::kafka {
namespace {

constexpr std::size_t most_schemas = 4096;

std::uint32_t schema_id(std::string_view framed) {
    std::uint32_t id = 0;
    for (const unsigned char byte : framed.substr(1, sizeof id)) id = id << 8 | byte;
    return id;
}

}  // namespace

avro::Datum Registry::datum_of(std::string_view framed) {
    const std::uint32_t id = schema_id(framed);
    const auto known = schemas_.find(id);
    return {known != schemas_.end() ? known->second : fetch(id), framed.substr(frame_size)};
}

std::string_view Registry::key_as_json(std::string_view key, std::string_view value) {
    // A binary number starts with zeros too, and no schema has the id 0.
    if (!is_framed(key) || schema_id(key) == 0) return key;
    // Nothing here speaks of Avro but one byte of a key that the change can do without.
    if (!config_.registry && !value.empty() && !is_framed(value)) return key;
    return key_reader_.read(datum_of(key)) != nullptr ? key_reader_.record() : key;
}

const avro::Schema& Registry::fetch(std::uint32_t id) {
    if (!config_.registry) {
        fail_usage(config_.place, "a message is in a schema registry's framing, and the source has no `registry`",
                   "add it, as in `registry: {url: \"http://localhost:8081\"}`");
    }
    std::vector<std::string> texts = fetch_schema(*config_.registry, id);
    if (schemas_.size() == most_schemas) schemas_.clear();
    try {
        return schemas_.try_emplace(id, std::move(texts)).first->second;
    } catch (const Error& error) {
        fail(Fault::Fatal, code::source,
             fmt::format("schema {} of the registry cannot be read as Avro: {}", id, error.failure().cause),
             "check that `registry` is the one that the topic's producer uses");
    }
}

}  // namespace rh::kafka
