#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "formats/avro/reader.hpp"
#include "sources/kafka/driver.hpp"

namespace rh::kafka {

/// Finds the schemas of messages in Confluent's framing: a zero byte, a schema's id in four bytes, and then Avro.
/// It asks the registry once for each id. The partitions of a source share one.
class Registry {
public:
    Registry(const SourceSettings& config, const Limits& limits) : config_(config), key_reader_(limits) {}

    static bool is_framed(std::string_view bytes) { return bytes.size() >= frame_size && bytes.front() == '\0'; }

    /// For framed bytes. Its schema lasts until the next call. Where that cannot be had, it throws an error that is not
    /// about the row, so the message stays to be read again.
    avro::Datum datum_of(std::string_view framed);

    /// A key that is Avro as JSON with its schema, which lasts until the next such call; any other key as it is.
    std::string_view key_as_json(std::string_view key, std::string_view value);

private:
    static constexpr std::size_t frame_size = 5;

    const avro::Schema& fetch(std::uint32_t id);

    const SourceSettings& config_;
    std::unordered_map<std::uint32_t, avro::Schema> schemas_;
    avro::Reader key_reader_;
};

}  // namespace rh::kafka
