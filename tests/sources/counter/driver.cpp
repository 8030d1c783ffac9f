// The smallest whole source, and the example of docs/dev/add-a-source.md. `source: {type: counter, to: 3}` inserts the
// rows 1, 2 and 3 into the table `numbers`, each in a transaction of its own.

#include <algorithm>

#include "config/read/section.hpp"
#include "ports/source_driver.hpp"
#include "schema/catalog.hpp"

namespace rh {
namespace {

struct CounterSettings {
    std::uint64_t to = 0;
};

/// The number that the target furthest behind has reached.
std::uint64_t reached(const Bookmarks& bookmarks) {
    std::uint64_t least = UINT64_MAX;
    for (const std::vector<Bookmark>& of_target : bookmarks)
        least = std::min(least, of_target.empty() ? 0 : of_target.front().sequence);
    return least;
}

class Counter final : public Source {
public:
    Counter(CounterSettings settings, Catalog& catalog) : to_(settings.to), catalog_(catalog) {}

    void start(const Bookmarks& bookmarks) override { last_ = reached(bookmarks); }

    State read(Batch& batch, std::chrono::milliseconds /*wait*/) override {
        while (last_ < to_ && !batch.is_full()) {
            const NamedValue row[] = {{"id", Value::integer(static_cast<std::int64_t>(++last_))}};
            for (const SourceTable* table : catalog_.tables_taking("", "numbers")) {
                catalog_.add_named(batch, table->rule, Operation::Insert, Delivery::Streamed, std::nullopt, row,
                                   {.sequence = last_});
            }
            batch.boundaries.push_back({.end = static_cast<std::uint32_t>(batch.changes.size()),
                                        .records = 1,
                                        .bookmark = {.sequence = last_}});
        }
        return last_ < to_ ? State::More : State::End;
    }

    void acknowledge(const Bookmark& /*bookmark*/, bool /*ends_input*/) override {}

    std::optional<Lag> lag(const Bookmarks& bookmarks) override {
        return Lag{to_ - std::min(to_, reached(bookmarks)), "messages"};
    }

private:
    std::uint64_t to_;
    std::uint64_t last_ = 0;
    Catalog& catalog_;
};

class CounterDriver final : public SourceDriver {
public:
    CounterDriver() : SourceDriver("counter", "a counter", {.has_end = true}) {}

    void read(Section& section, const std::string& /*pipeline_name*/, SourceConfig& source) const override {
        section.require("to", "10");
        section.read_number("to", source.settings.emplace<CounterSettings>().to, 0);
    }

    std::unique_ptr<Source> open(const PipelineConfig& pipeline, const Limits& /*limits*/, Catalog& catalog,
                                 bool /*follow*/) const override {
        return std::make_unique<Counter>(std::any_cast<CounterSettings>(pipeline.source->settings), catalog);
    }

    [[nodiscard]] std::string describe_bookmark(const Bookmark& bookmark) const override {
        return "number " + std::to_string(bookmark.sequence);
    }
};

}  // namespace

const SourceDriver& counter_driver() {
    static const CounterDriver driver;
    return driver;
}

}  // namespace rh
