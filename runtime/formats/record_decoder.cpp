#include "formats/record_decoder.hpp"

#include <fmt/core.h>

#include "config/words.hpp"
#include "formats/avro/held_datum.hpp"
#include "formats/debezium/debezium.hpp"
#include "schema/stored_form.hpp"

namespace rh {
namespace {

constexpr std::array<Format, 5> formats{Format::Debezium, Format::Wal2json, Format::Maxwell, Format::Canal,
                                        Format::GoldenGate};

constexpr std::size_t index_of(Format format) {
    return static_cast<std::size_t>(format);
}

struct NoSink final : EventSink {
    void change(const Event& /*event*/) override {}
};

class KeyingSink final : public EventSink {
public:
    KeyingSink(EventSink& next, std::span<const std::string_view> key) : next_(next), key_(key) {}

    void change(const Event& event) override {
        Event keyed = event;
        if (keyed.change.key.empty()) keyed.change.key = key_;
        next_.change(keyed);
    }
    void begin(std::string_view commit_id, std::uint64_t commit_lsn) override { next_.begin(commit_id, commit_lsn); }
    void commit(std::string_view commit_id) override { next_.commit(commit_id); }

private:
    EventSink& next_;
    std::span<const std::string_view> key_;
};

}  // namespace

RecordDecoder::RecordDecoder(const SourceConfig& config, const Limits& limits, WireTypes& types)
    : format_(config.format),
      most_nesting_(limits.nesting),
      parser_(limits.nesting),
      avro_(limits),
      decoders_{nullptr,
                std::make_unique<DebeziumDecoder>(types, config.unavailable_value),
                make_wal2json_decoder(types),
                make_maxwell_decoder(),
                make_canal_decoder(types),
                make_goldengate_decoder()},
      debezium_(static_cast<DebeziumDecoder*>(decoders_[index_of(Format::Debezium)].get())) {}

RecordDecoder::~RecordDecoder() = default;

bool RecordDecoder::decode_if_json(std::string_view record, EventSink& sink) {
    KeyingSink keying(sink, key_);
    EventSink& taker = key_.empty() ? sink : keying;
    record_ = record;
    if (last_format_ == Format::Debezium) {
        const std::string_view rest = debezium_->payload_after_known_schema(record);
        const Json* payload = rest.empty() ? nullptr : parser_.parse(rest);
        at_work_ = debezium_;
        if (payload && debezium_->decode_payload(*payload, taker)) return true;
    }
    const Json* root = parser_.parse(record);
    // A tombstone changes nothing in any format.
    if (root && root->has_value()) dispatch(*root, taker);
    return root != nullptr;
}

void RecordDecoder::decode(std::string_view record, EventSink& sink) {
    if (decode_if_json(record, sink)) return;
    Failure failure = malformed("the record is not a well-formed JSON object");
    if (parser_.fault() == JsonParser::Fault::NotUtf8) {
        failure.cause = "the record is not UTF-8";
        failure.advice = "convert the input to UTF-8, for example with iconv";
    } else if (parser_.fault() == JsonParser::Fault::TooDeep) {
        failure = {Fault::Row, code::limit, fmt::format("the record is nested more than {} deep", most_nesting_),
                   "raise `limits: {nesting}`"};
    }
    refuse(record, failure, sink);
}

void RecordDecoder::decode(const avro::Datum& datum, EventSink& sink) {
    const Json* const payload = avro_.read(datum);
    if (!payload) return refuse(avro::HeldDatum::as_record(datum), avro_.failure(), sink);
    // The first record of a schema goes by way of its text, from which the decoder learns that schema.
    if (last_format_ == Format::Debezium && payload->is_object() &&
        !debezium_->payload_after_known_schema(datum.schema.empty_record()).empty()) {
        KeyingSink keying(sink, key_);
        record_ = {};
        at_work_ = debezium_;
        if (debezium_->decode_payload(*payload, key_.empty() ? sink : keying)) return;
    }
    decode(avro_.record(), sink);
}

void RecordDecoder::refuse(std::string_view record, const Failure& failure, EventSink& sink) {
    record_ = record;
    at_work_ = nullptr;
    Event event;
    event.change.failure = &failure;
    sink.change(event);
}

bool RecordDecoder::try_format(Format format, const Json& root, EventSink& sink) {
    Decoder* decoder = decoders_[index_of(format)].get();
    at_work_ = decoder;
    if (!decoder || !decoder->decode(root, sink)) return false;
    last_format_ = format;
    return true;
}

void RecordDecoder::dispatch(const Json& root, EventSink& sink) {
    if (try_format(format_ == Format::Auto ? last_format_ : format_, root, sink)) return;
    for (const Format format : formats) {
        if (format_ == Format::Auto && try_format(format, root, sink)) return;
    }
    refuse(record_, unrecognised(root), sink);
}

Failure RecordDecoder::unrecognised(const Json& root) {
    if (format_ == Format::Auto) {
        return {Fault::Row, code::parse,
                "the record is not a change of Debezium, wal2json, Maxwell, Canal or GoldenGate",
                "mend or remove the record, and capture whole events, not flattened rows"};
    }
    Failure failure = malformed(fmt::format("the record is not in the format {}", name_of(format_)));
    NoSink nowhere;
    for (const Format format : formats) {
        if (!decoders_[index_of(format)]->decode(root, nowhere)) continue;
        failure.advice = fmt::format("it looks like {0}, so set `format: {0}`", name_of(format));
        break;
    }
    return failure;
}

std::string RecordDecoder::store(const Change& rejected) const {
    JsonObject out = stored::head(rejected);
    if (!key_.empty()) out.add("key", key_);
    const std::string_view record = at_work_ && record_.empty() ? avro_.record() : record_;
    stored::add_value(out, "record", Value::text(at_work_ ? at_work_->record_of_change(record) : std::string(record)));
    return out.str();
}

}  // namespace rh
