#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/debezium/debezium_schema.hpp"
#include "formats/debezium/debezium_source.hpp"
#include "formats/debezium/debezium_values.hpp"
#include "formats/decoder.hpp"

namespace rh {

class DebeziumDecoder final : public Decoder {
public:
    DebeziumDecoder(WireTypes& types, std::string placeholder);

    bool decode(const Json& root, EventSink& sink) override;

    /// Where a record starts with a schema part that was seen before, the rest, so that the schema is not parsed
    /// again; else empty. Give it, parsed, to `decode_payload`.
    std::string_view payload_after_known_schema(std::string_view record);
    bool decode_payload(const Json& payload, EventSink& sink);

private:
    struct TextHash {
        using is_transparent = void;
        std::size_t operator()(std::string_view text) const;
    };
    using Schemas = std::unordered_map<std::string, DebeziumSchema, TextHash, std::equal_to<>>;

    using PayloadFinder = MemberFinder<5>;

    void use_schema(std::string_view bytes, const Json& schema);
    void read_image(const Json& image, std::vector<RawField>& fields);

    WireTypes& types_;
    Placeholder placeholder_;
    DebeziumPositions positions_;
    Schemas schemas_;                              ///< By the bytes of a record up to its payload.
    const Schemas::value_type* schema_ = nullptr;  ///< Of the record at hand.
    PayloadFinder payload_members_{{"op", "before", "after", "source", "transaction"}};
    DebeziumSource::Finder source_members_{DebeziumSource::names};
    std::vector<RawField> before_;
    std::vector<RawField> after_;
    Arena scratch_;
};

}  // namespace rh
