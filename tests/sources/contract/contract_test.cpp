// What every source promises, checked through `SourceDriver` and `Source` alone.

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <set>

#include "apply/subscription.hpp"
#include "config/read/load.hpp"
#include "drivers/drivers.hpp"
#include "harness/check.hpp"
#include "harness/sqlite.hpp"
#include "schema/catalog.hpp"
#include "subjects.hpp"

namespace contract {
namespace {

using Stored = std::vector<rh::Bookmark>;

constexpr const char* definition = "schema: {key: [id], columns: [{name: id, type: bigint}]}";

std::string pipeline_keys(const Subject& subject, const std::string& rule = definition) {
    return fmt::format("source: {}, target: {{type: sqlite, path: t.db}}, tables: [{{source: numbers, {}}}]",
                       subject.settings(), rule);
}

rh::Config load(const Subject& subject, const std::string& yaml, rh::Problems& problems) {
    return rh::load_config(subject.write("rowhook.yaml", yaml), drivers(), problems);
}

rh::Config load(const Subject& subject, const std::string& rule = definition) {
    rh::Problems problems;
    rh::Config config = load(subject, "subscriptions: [{name: shop, " + pipeline_keys(subject, rule) + "}]", problems);
    for (const rh::Failure& error : problems.errors) FAIL(rh::describe(error));
    return config;
}

struct Seen {
    std::int64_t id = 0;
    std::uint64_t sequence = 0;
    std::string change_id;

    bool operator==(const Seen&) const = default;
};

/// What a source gave up to its end.
struct Pass {
    /// A boundary, with what a target would hold after a commit there.
    struct Commit {
        std::size_t changes = 0;
        rh::Bookmark bookmark;
        Stored stored;
    };

    [[nodiscard]] std::string ids() const {
        std::string text;
        for (const Seen& change : changes) text += (text.empty() ? "" : " ") + std::to_string(change.id);
        return text;
    }

    std::vector<Seen> changes;
    std::vector<Commit> commits;
    Stored stored;
    std::vector<std::string> key;
};

/// One process's view of the subject.
struct Reading {
    explicit Reading(const Subject& subject, const std::string& rule = definition) : config(load(subject, rule)) {}

    std::unique_ptr<rh::Source> open() { return driver.open(pipeline, config.limits, catalog, false); }

    Pass take(rh::Source& source, const Stored& from, bool acknowledges = false) {
        Pass pass{.stored = from};
        source.start({from});
        for (auto state = rh::Source::State::More; state != rh::Source::State::End;) {
            rh::Batch batch;
            state = source.read(batch, std::chrono::milliseconds(50));
            for (const rh::Boundary& boundary : batch.boundaries) {
                REQUIRE(boundary.end <= batch.changes.size());
                const rh::Bookmark bookmark = boundary.whole_bookmark();
                std::erase_if(pass.stored, [&](const rh::Bookmark& other) { return other.part == bookmark.part; });
                pass.stored.push_back(bookmark);
                pass.commits.push_back({pass.changes.size() + boundary.end, bookmark, pass.stored});
                if (acknowledges) source.acknowledge(bookmark, boundary.ends_input);
            }
            for (const rh::Change& change : batch.changes) {
                REQUIRE((change.rejection == nullptr && change.operation == rh::Operation::Insert));
                pass.changes.push_back({change.after[0].as_integer(), change.origin.sequence,
                                        rh::change_id(pipeline.source_id, change.origin)});
                pass.key = change.table->key;
            }
        }
        return pass;
    }

    rh::Config config;
    const rh::PipelineConfig& pipeline = config.subscriptions.front();
    const rh::SourceDriver& driver = *pipeline.source->driver;
    rh::Catalog catalog{pipeline, rh::TargetTables(1)};
};

Pass run(const Subject& subject, const Stored& from, bool acknowledges = false) {
    Reading reading(subject);
    return reading.take(*reading.open(), from, acknowledges);
}

/// Runs once on the empty source, which is when a server starts to keep changes, and then inserts 1 to 5.
Stored begin(Subject& subject) {
    const Pass empty = run(subject, {}, true);
    CHECK(empty.ids() == "");
    subject.insert(1, 3);
    subject.insert(4, 5);
    return empty.stored;
}

TEST_CASE("changes come in order, and a boundary ends each transaction") {
    on_every_source([](Subject& subject) {
        const Pass pass = run(subject, begin(subject));
        REQUIRE(pass.ids() == "1 2 3 4 5");
        std::set<std::string> change_ids;
        for (const Seen& change : pass.changes) {
            CHECK(change.sequence == static_cast<std::uint64_t>(change.id));
            CHECK(change_ids.insert(change.change_id).second);
        }
        std::set<std::size_t> ends{0};
        for (const Pass::Commit& commit : pass.commits) {
            CHECK(commit.changes >= *ends.rbegin());
            CHECK(commit.bookmark.sequence == commit.changes);
            ends.insert(commit.changes);
        }
        CHECK(ends == std::set<std::size_t>{0, 1, 2, 3, 4, 5});
    });
}

TEST_CASE("from each bookmark the rest comes again, with the same sequences and change ids") {
    on_every_source([](Subject& subject) {
        const Pass whole = run(subject, begin(subject));
        for (const Pass::Commit& commit : whole.commits) {
            INFO("after ", commit.changes, " changes");
            const auto rest = whole.changes.begin() + static_cast<std::ptrdiff_t>(commit.changes);
            CHECK(run(subject, commit.stored).changes == std::vector(rest, whole.changes.end()));
        }
    });
}

TEST_CASE("after an acknowledgement the source goes on with what is new") {
    on_every_source([](Subject& subject) {
        const Pass first = run(subject, begin(subject), true);
        subject.insert(6, 7);
        const Pass second = run(subject, first.stored, true);
        REQUIRE(second.ids() == "6 7");
        CHECK(second.changes.front().sequence == 6);
        CHECK(run(subject, second.stored).ids() == "");
    });
}

TEST_CASE("the lag falls as the bookmarks advance, and each is described") {
    on_every_source([](Subject& subject) {
        const Stored start = begin(subject);
        const Pass pass = run(subject, start);
        Reading reading(subject);
        const rh::Lag before = reading.open()->lag({start}).value();
        const rh::Lag after = reading.open()->lag({pass.stored}).value();
        CHECK(after.amount < before.amount);
        CHECK((before.unit == after.unit && (after.unit == "bytes" || after.unit == "messages")));
        for (const Pass::Commit& commit : pass.commits) {
            const std::string words = reading.driver.describe_bookmark(commit.bookmark);
            if (commit.changes > 0)
                CHECK_MESSAGE(std::regex_match(words, std::regex(subject.position_pattern())), words);
        }
    });
}

TEST_CASE("a check and a peek take nothing away") {
    on_every_source([](Subject& subject) {
        const Stored start = begin(subject);
        Reading reading(subject);
        rh::Problems problems;
        reading.driver.check(reading.pipeline, {start}, reading.catalog, problems);
        CHECK(problems.errors.empty());
        REQUIRE(reading.driver.rereading(*reading.pipeline.source) == rh::Rereading::Possible);
        auto peek = reading.driver.pin(reading.pipeline, reading.config.limits, reading.catalog);
        if (!peek) peek = reading.driver.peek(reading.pipeline, reading.config.limits, reading.catalog);
        const Pass peeked = reading.take(*peek, start);
        CHECK(peeked.ids() == "1 2 3 4 5");
        CHECK(run(subject, start).changes == peeked.changes);
    });
}

TEST_CASE("the traits hold") {
    on_every_source([](Subject& subject) {
        const Stored start = begin(subject);
        Reading reading(subject, "schema: {columns: [{name: id, type: bigint}]}");
        const rh::SourceTraits& traits = reading.driver.traits;
        const std::unique_ptr<rh::Source> source = reading.open();
        const Pass pass = reading.take(*source, start);
        CHECK(source->has_bookmark());
        CHECK(traits.tells_keys == (pass.key == std::vector<std::string>{"id"}));
        CHECK(pass.commits.back().bookmark.part.empty() == !(traits.has_several_inputs || traits.is_partitioned));

        const auto all = [](const rh::TableRule& /*rule*/, const rh::Table& /*table*/) { return true; };
        Reading loading(subject);
        std::size_t rows = 0;
        for (const auto& table : loading.driver.open_refresh(loading.config.limits, loading.catalog, all)) {
            rh::Batch batch;
            for (bool has_more = true; has_more; rows += batch.changes.size(), batch.clear())
                has_more = table->read(batch);
        }
        CHECK(rows == (traits.can_load ? 5 : 0));

        const auto is_taken = [&](const std::string& yaml) {
            rh::Problems problems;
            load(subject, yaml, problems);
            return problems.errors.empty();
        };
        std::string keys = pipeline_keys(subject);
        CHECK(traits.can_fetch == is_taken("subscriptions: [{name: a, on_absent: fetch, " + keys + "}]"));
        CHECK(traits.has_end ==
              is_taken("subscriptions: [{name: a, source: {type: counter, to: 1}, tables: [{source: t}],"
                       " target: {type: sqlite, path: a.db}}]\nmaps: {m: {" +
                       keys + "}}"));
        keys.insert(keys.find('{') + 1, "format: debezium, ");
        CHECK(traits.decodes_records == is_taken("subscriptions: [{name: a, " + keys + "}]"));
    });
}

TEST_CASE("it runs from YAML into SQLite, and a second run takes only what is new") {
    on_every_source([](Subject& subject) {
        const auto applied = [&] {
            const rh::Config config = load(subject);
            rh::BuiltInDrivers real;
            CHECK(rh::Subscription(config, config.subscriptions.front(), real, {}).stream().status == rh::Status::Ok);
            return harness::sqlite(subject.path("t.db"), "SELECT id FROM numbers ORDER BY id");
        };
        CHECK(applied() == "");
        subject.insert(1, 3);
        CHECK(applied() == "1; 2; 3");
        subject.insert(4, 4);
        CHECK(applied() == "1; 2; 3; 4");
    });
}

}  // namespace
}  // namespace contract
