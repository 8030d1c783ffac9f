// Input: a schema on the first line, and then one message for it on each line.
#include <memory>
#include <string>
#include <vector>

#include "changes.hpp"
#include "formats/change_stream.hpp"

using namespace rh;

namespace {

struct NoPlace final : Input {
    InputPlace settled() override { return {}; }
};

bool is_same_node(const Json& read, const Json& parsed) {
    const bool is_textless = read.kind >= Json::Kind::Array && read.text.empty();
    return read.kind == parsed.kind && read.span == parsed.span && (is_textless || read.text == parsed.text);
}

/// The tape is the one that the record's own JSON parses into.
void check_tape(const avro::Datum& datum, const Limits& limits) {
    avro::Reader reader(limits);
    const Json* const tape = reader.read(datum);
    if (tape == nullptr) return EXPECT(reader.failure().code == code::parse);
    const std::string record(reader.record());
    EXPECT(reader.read(datum) == tape);
    JsonParser parser(2048);
    const Json* const root = parser.parse_copy(record);
    EXPECT(root);
    const Json* const payload = &(*root)["payload"];
    EXPECT(std::equal(tape, tape + tape->span, payload, payload + payload->span, is_same_node));
    EXPECT(std::equal(tape + 1, tape + tape->span, payload + 1,
                      [](const Json& a, const Json& b) { return a.key == b.key; }));
}

}  // namespace

FUZZ(input) {
    static const PipelineConfig pipeline = fuzz::map_of_all_types();
    const Limits limits{.record_size = 1 << 20};
    const std::string text(fuzz::take_until(input, '\n'));
    const auto schema = fuzz::unless_refused([&] { return std::make_unique<avro::Schema>(std::vector{text}); });
    if (!schema) return;

    Catalog catalog(pipeline, {});
    NoPlace place;
    ChangeStream stream(*pipeline.source, limits, catalog, place);
    Batch batch;
    stream.fill(batch);
    for (std::uint64_t number = 0; !input.empty(); ++number) {
        // A copy of just its size, so that a read beyond it is seen.
        const std::string_view line = fuzz::take_until(input, '\n');
        const std::vector<char> bytes(line.begin(), line.end());
        const avro::Datum datum{**schema, {bytes.data(), bytes.size()}};
        check_tape(datum, limits);
        stream.take(datum, number);
        stream.end_message();
    }
    fuzz::check_changes(batch, pipeline);
}
