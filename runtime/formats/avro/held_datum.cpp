#include "formats/avro/held_datum.hpp"

#include <utility>
#include <vector>

#include "support/codec.hpp"
#include "support/json_writer.hpp"

namespace rh::avro {

std::string HeldDatum::as_record(const Datum& datum) {
    return JsonObject().add("avro_bytes", to_base64(datum.bytes)).add("avro_schemas", datum.schema.texts()).str();
}

std::optional<HeldDatum> HeldDatum::from_record(std::string_view record) {
    if (!record.starts_with(R"({"avro_bytes":)")) return std::nullopt;
    JsonParser parser(2);
    const Json* const root = parser.parse_copy(record);
    std::optional<std::string> bytes = root ? from_base64((*root)["avro_bytes"].text) : std::nullopt;
    if (!bytes) return std::nullopt;
    std::vector<std::string> texts;
    for (const Json& text : (*root)["avro_schemas"]) texts.emplace_back(text.text);
    try {
        return HeldDatum{std::make_unique<Schema>(std::move(texts)), std::move(*bytes)};
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace rh::avro
