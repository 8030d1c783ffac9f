#include <algorithm>

#include "formats/decoder.hpp"
#include "model/types/time.hpp"

namespace rh {
namespace {

std::optional<Operation> operation_of_code(std::string_view type) {
    if (type == "I" || type == "INSERT") return Operation::Insert;
    if (type == "U" || type == "UPDATE") return Operation::Update;
    if (type == "D" || type == "DELETE") return Operation::Delete;
    if (type == "T" || type == "TRUNCATE") return Operation::Clear;
    return std::nullopt;
}

/// One variant writes every column, and beside each a flag that says whether it was sent.
void apply_missing_flags(const Json& image, std::vector<RawField>& fields) {
    constexpr std::string_view suffix = "_isMissing";
    for (const Json& flag : image) {
        if (!flag.key.ends_with(suffix) || flag.kind != Json::Kind::Boolean) continue;
        const std::string_view column = flag.key.substr(0, flag.key.size() - suffix.size());
        if (!flag.is_true() && !image[column].exists()) continue;
        std::erase_if(fields, [&](const RawField& field) { return field.name == flag.key; });
        if (flag.is_true()) overlay(fields, {column});
    }
}

RawImage read_image(const Json& image, std::vector<RawField>& fields) {
    fields.clear();
    if (!image.is_object()) return std::nullopt;
    for (const Json& value : image) fields.emplace_back(field_of(value.key, value));
    apply_missing_flags(image, fields);
    return image_of(fields);
}

class GoldenGateDecoder final : public Decoder {
public:
    bool decode(const Json& record, EventSink& sink) override {
        // Kafka Connect's converter puts the message inside `schema` and `payload`.
        const Json& root = record["op_type"].exists() ? record : record["payload"];
        const Json& type = root["op_type"];
        if (!type.exists()) return false;
        const std::optional<Operation> operation = operation_of_code(type.text);
        const std::string_view table = root["table"].scalar();
        const std::size_t dot = table.rfind('.');

        Event event;
        event.timestamp = time::to_micros(root["op_ts"].scalar()).value_or(0);
        event.source_position = root["pos"].scalar();
        event.log_position = goldengate_position(root);
        event.commit_id = root["xid"].scalar();
        RawChange& change = event.change;
        change.operation = operation.value_or(Operation::Update);
        change.dialect = Dialect::GoldenGate;
        change.names_every_column = operation == Operation::Insert;
        change.schema = dot == std::string_view::npos ? std::string_view() : table.substr(0, dot);
        change.table = table.substr(dot + 1);
        read_names(root["primary_keys"], key_);
        change.key = key_;
        change.before = read_image(root["before"], before_);
        change.after = read_image(root["after"], after_);
        deliver(event, sink, operation ? "" : "the change has an `op_type` other than I, U, D and T");
        return true;
    }

private:
    std::vector<RawField> before_;
    std::vector<RawField> after_;
    std::vector<std::string_view> key_;
};

}  // namespace

std::unique_ptr<Decoder> make_goldengate_decoder() {
    return std::make_unique<GoldenGateDecoder>();
}

}  // namespace rh
