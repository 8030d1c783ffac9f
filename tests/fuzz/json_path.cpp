// Input: a JSON path on the first line, and then a document.
#include <string>

#include "exit_host/toolkit/json_editor.hpp"
#include "fuzz.hpp"

using namespace rh;
using namespace rh::exits;

FUZZ(input) {
    const std::optional<JsonPath> path = fuzz::unless_refused([&] { return JsonPath(fuzz::take_until(input, '\n')); });
    if (!path) return;
    static JsonEditor editor;
    Arena arena;
    const std::optional<JsonMatches*> found =
        fuzz::unless_refused([&] { return editor.find(*path, Value::text(input), arena); });
    if (!found) return;
    JsonMatches& matches = **found;
    EXPECT(matches.edited(arena).as_string() == input);

    // As a mask does: the result is JSON, in which the path finds nothing but the replacements.
    constexpr std::string_view hidden = "\"\\\n";
    const rh_json_value replacement{RH_JSON_STRING, static_cast<std::uint32_t>(hidden.size()), hidden.data()};
    for (std::size_t index = 0; index < matches.count; ++index) editor.replace(matches, index, replacement, arena);
    const JsonMatches& again = *editor.find(*path, matches.edited(arena), arena);
    EXPECT(again.count == matches.count);
    for (std::size_t index = 0; index < again.count; ++index)
        EXPECT(std::string_view(again.values[index].text, again.values[index].length) == hidden);
}
