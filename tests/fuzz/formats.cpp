// Input: a record on each line, in any of the five formats or in the stored form of a change.
#include <vector>

#include "changes.hpp"
#include "formats/change_stream.hpp"
#include "formats/json/skeleton.hpp"

using namespace rh;

namespace {

struct Lines final : Input {
    InputPlace settled() override { return {.offset = count, .line = count}; }
    std::uint64_t count = 0;
};

/// A record with just the padding that it is owed, so that a read beyond that is seen. A source's padding is not blank.
class Padded {
public:
    explicit Padded(std::string_view text) : bytes_(text.size() + JsonParser::padding, '7') {
        text.copy(bytes_.data(), text.size());
    }
    [[nodiscard]] std::string_view text() const { return {bytes_.data(), bytes_.size() - JsonParser::padding}; }

private:
    std::vector<char> bytes_;
};

bool is_same_node(const Json& a, const Json& b) {
    return a.kind == b.kind && a.span == b.span && a.key == b.key && a.text == b.text;
}

/// A parser that has learnt skeletons reads a record as one that has only simdjson does.
void check_skeletons(std::string_view record, JsonParser& practised) {
    JsonParser fresh(Limits().nesting);
    const Json* expected = fresh.parse(record);
    for (int round = 0; round < 2; ++round) {
        const Json* root = practised.parse(record);
        EXPECT((root == nullptr) == (expected == nullptr));
        EXPECT(!root || std::equal(root, root + root->span, expected, expected + expected->span, is_same_node));
    }
}

/// A damaged row of the error table is refused, or gives sound changes.
void check_as_stored(std::string_view record, const PipelineConfig& pipeline) {
    if (!record.starts_with(R"({"version")")) return;
    Catalog catalog(pipeline, {});
    Batch batch;
    fuzz::unless_refused([&] { return restore_change(record, catalog, batch), true; });
    for (const Change& change : batch.changes) fuzz::expect_sound(change);
}

}  // namespace

FUZZ(input) {
    static PipelineConfig pipeline = fuzz::map_of_all_types();
    pipeline.source->drop_resent = input.starts_with('\n');
    Catalog catalog(pipeline, {});
    Lines lines;
    ChangeStream stream(*pipeline.source, {}, catalog, lines);
    JsonParser practised(Limits().nesting);
    Batch batch;
    stream.fill(batch);
    while (!input.empty()) {
        const Padded record(fuzz::take_until(input, '\n'));
        if (record.text().empty()) continue;
        check_skeletons(record.text(), practised);
        check_as_stored(record.text(), pipeline);
        stream.take(record.text(), lines.count + 1);
        ++lines.count;
        stream.end_record();
    }
    stream.finish();
    fuzz::check_changes(batch, pipeline);

    // Every change is in a transaction, and a later run can go on from its bookmark.
    EXPECT(batch.boundaries.back().end == batch.changes.size());
    for (const Boundary& boundary : batch.boundaries) {
        stream.resume(boundary.bookmark.sequence, boundary.whole_bookmark().state);
    }
}
