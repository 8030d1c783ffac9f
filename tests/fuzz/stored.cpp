// Input: the `state` of a PostgreSQL source's bookmark, as damage may have left it. Its words are also a row to spill.
#include <algorithm>
#include <string>
#include <vector>

#include "fuzz.hpp"
#include "sources/postgres/identity/stored_identity.hpp"
#include "sources/postgres/table_state.hpp"
#include "state/spill.hpp"

using namespace rh;
using namespace rh::postgres;

namespace {

void check_bookmark(const Bookmark& bookmark) {
    fuzz::unless_refused([&] { return slowest_place({{bookmark}}); });
    if (const auto state = fuzz::unless_refused([&] { return TableState::of(bookmark); })) {
        EXPECT(state->load >= TableState::Load::NotBegun && state->load <= TableState::Load::Done);
        const TableState again = TableState::of(state->bookmark("t"));
        EXPECT(again.load == state->load && again.visibility.running == state->visibility.running);
    }
    const auto identity = fuzz::unless_refused([&] { return identity_in(bookmark); });
    if (!identity || !*identity) return;
    const std::string line = identity_line(**identity);
    EXPECT(identity_line(identity_in({.state = line}).value()) == line);
}

/// The records of an exit's calls and of its messages are such rows.
void check_spill(std::string_view words) {
    std::vector<Value> row;
    while (!words.empty()) {
        const std::string_view word = fuzz::take_until(words, ' ');
        std::uint64_t bits = 0;
        word.copy(reinterpret_cast<char*>(&bits), sizeof bits);
        const Value choices[] = {Value::text(word),
                                 Value::bytes(word),
                                 Value::integer(static_cast<std::int64_t>(bits)),
                                 Value::real(static_cast<double>(bits)),
                                 Value::null(),
                                 Value()};
        row.push_back(choices[bits % std::size(choices)]);
    }
    Spill spill;
    const std::uint64_t first = spill.add(row, 1);
    const std::uint64_t second = spill.add(row, UINT64_MAX);
    SpiltRow read;
    EXPECT(std::ranges::equal(read.read(spill, first), row) && read.next_place() == second);
    EXPECT(std::ranges::equal(read.read(spill, second), row) && read.number() == UINT64_MAX);
}

}  // namespace

FUZZ(input) {
    check_bookmark({.offset = 100, .state = std::string(input)});
    check_spill(input);
}
