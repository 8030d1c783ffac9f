// Input: a byte that picks what a message holds, and then the message, as a wild write in an exit may have left it.
#include <array>

#include "exit_host/isolation/wire.hpp"
#include "fuzz.hpp"

using namespace rh;
using namespace rh::exits;

namespace {

/// The runtime indexes tables of names by these.
void expect_in_range(const Column& column) {
    EXPECT(column.type.kind <= TypeKind::Other && column.encoding <= Encoding::Nanos);
    EXPECT(column.generated <= Generated::Computed);
}
void expect_in_range(const ExitFacts& facts) {
    for (const Column& column : facts.target_columns) expect_in_range(column);
    for (const Table& table : facts.traits.tables) {
        for (const Column& column : table.columns) expect_in_range(column);
    }
}
void expect_in_range(const Failure& failure) {
    EXPECT(failure.fault >= Fault::Usage && failure.fault <= Fault::Fatal);
}
void expect_in_range(const auto& /*other*/) {}

/// A message is either garbled, or is just what the writer makes of what was read from it.
template <class... Items>
void check(std::string_view message) {
    Arena arena;
    Reader reader(message, arena);
    Writer writer;
    std::tuple<Items...> items;
    try {
        std::apply([&](Items&... each) { reader.get(each...); }, items);
    } catch (const Loss loss) {
        EXPECT(loss == Loss::Garbled);
        return;
    }
    std::apply([&](const Items&... each) { (expect_in_range(each), ...), writer.put(each...); }, items);
    EXPECT(message.starts_with(writer.view()));
    EXPECT(reader.at_end() == (message.size() == writer.view().size()));
}

using Fields = std::span<const NamedValue>;

constexpr std::array checks = {
    // From the host.
    check<Failure>,
    check<ExitFacts>,
    check<Verdict, WriteKind, std::string_view, std::string_view, bool, std::uint32_t, Value>,
    check<std::string_view, std::optional<Fields>>,
    check<std::string_view, Row>,
    // To the host.
    check<ExitConfig, LibraryFile>,
    check<std::uint32_t, SetupCopy>,
    check<CallHead, Change, WriteKind, std::string_view, std::string_view, std::optional<MutableRow>,
          std::optional<MutableRow>, ConflictKind, Row>,
};

}  // namespace

FUZZ(input) {
    if (!input.empty()) checks[static_cast<unsigned char>(input[0]) % checks.size()](input.substr(1));
}
