#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "config/source_config.hpp"
#include "formats/avro/reader.hpp"
#include "formats/decoder.hpp"

namespace rh {

class DebeziumDecoder;

/// Decodes one record of the configured format, or under `auto` of whichever it is.
class RecordDecoder final : public RecordKeeper {
public:
    RecordDecoder(const SourceConfig& config, const Limits& limits, WireTypes& types);
    ~RecordDecoder() override;

    /// Gives the record's events to the sink. What cannot be decoded is given as a change with a failure.
    /// `record` must be followed by `JsonParser::padding` readable bytes.
    void decode(std::string_view record, EventSink& sink);
    /// The same, but false with nothing given where the record is not one JSON value.
    bool decode_if_json(std::string_view record, EventSink& sink);
    /// Decodes Avro as it would the same record in JSON, which is also how a rejected one is stored.
    void decode(const avro::Datum& datum, EventSink& sink);
    /// Gives the record to the sink as a change of no table that fails so.
    void refuse(std::string_view record, const Failure& failure, EventSink& sink);

    /// The key columns for changes that name none, as the key of a queue's message tells them. They must last
    /// through the calls that follow.
    void set_key(std::span<const std::string_view> key) { key_ = key; }

    /// Of the last record that was decoded; `auto` before the first.
    [[nodiscard]] Format format() const { return last_format_; }

    /// During a call of the sink.
    [[nodiscard]] std::string store(const Change& rejected) const override;

private:
    void dispatch(const Json& root, EventSink& sink);
    bool try_format(Format format, const Json& root, EventSink& sink);
    [[nodiscard]] Failure unrecognised(const Json& root);

    Format format_;
    Format last_format_ = Format::Auto;
    std::uint64_t most_nesting_;
    JsonParser parser_;
    mutable avro::Reader avro_;
    std::array<std::unique_ptr<Decoder>, 6> decoders_;  ///< By format.
    DebeziumDecoder* debezium_;
    std::span<const std::string_view> key_;
    std::string_view record_;  ///< Empty while the Debezium decoder reads Avro's tape, which has no text.
    const Decoder* at_work_ = nullptr;
};

}  // namespace rh
