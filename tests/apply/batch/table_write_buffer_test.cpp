#include "apply/batch/table_write_buffer.hpp"

#include <doctest/doctest.h>

#include <array>
#include <deque>
#include <map>
#include <random>
#include <set>

#include "ports/empty_table.hpp"

namespace {

using rh::Value;
using Verb = rh::QueuedWrite::Verb;
using Stored = std::map<std::int64_t, std::int64_t>;

struct TakesAnything final : rh::EmptyTable {
    [[nodiscard]] bool surely_takes(std::size_t /*column*/, Value /*value*/) const override { return true; }
};

/// False where the write does not touch exactly one row.
bool make(const rh::QueuedWrite& write, Stored& rows) {
    if (write.verb != Verb::Insert && rows.erase(write.match[0].as_integer()) == 0) return false;
    return write.verb == Verb::Remove ||
           rows.emplace(write.values[0].as_integer(), write.values[1].as_integer()).second;
}

}  // namespace

TEST_CASE("a buffer's order gives the rows of the changes' own order, with a key once in each set") {
    const rh::Type integer{.kind = rh::TypeKind::BigInt};
    const rh::Table definition{.name = "t", .columns = {{"id", integer}, {"v", integer}}, .key = {"id"}};
    const rh::TableFacts facts{.is_referenced = false, .has_triggers = false, .has_other_uniqueness = false};
    TakesAnything table;
    std::size_t coalesced = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        rh::TableWriteBuffer buffer(definition, facts, seed % 2 == 0 ? rh::ApplyMode::Net : rh::ApplyMode::Batch);
        std::deque<std::array<Value, 2>> images;
        Stored expected;
        for (std::int64_t step = 0; step < 100; ++step) {
            const std::int64_t key = random() % 12;
            const std::int64_t other = random() % 40;
            const Verb verb = !expected.contains(key) ? Verb::Insert : random() % 4 == 0 ? Verb::Remove : Verb::Update;
            const bool moves = verb == Verb::Update && other < 12 && !expected.contains(other);
            rh::MutableRow values;
            rh::Row match;
            if (verb != Verb::Remove)
                values = images.emplace_back(std::array{Value::integer(moves ? other : key), Value::integer(step)});
            if (verb != Verb::Insert) match = images.emplace_back(std::array{Value::integer(key), Value()});
            const rh::QueuedWrite write{&table, verb, rh::Reach::Key, match, values};
            REQUIRE(make(write, expected));
            coalesced += buffer.add(buffer.describe(write, values)) ? 0 : 1;
        }

        std::vector<rh::BufferedWrite> pending;
        buffer.move_to(pending);
        Stored actual;
        std::set<std::pair<std::uint32_t, std::int64_t>> seen;
        for (const rh::BufferedWrite& buffered : pending) {
            const rh::QueuedWrite& write = buffered.write;
            REQUIRE(make(write, actual));
            const Value key = write.verb == Verb::Insert ? write.values[0] : write.match[0];
            CHECK(seen.emplace(buffered.generation, key.as_integer()).second);
        }
        CHECK(actual == expected);
    }
    CHECK(coalesced > 1000);
}
