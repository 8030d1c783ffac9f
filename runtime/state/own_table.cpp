#include "state/own_table.hpp"

#include "model/types/time.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"

namespace rh::state {

Column name_column(std::string name) {
    // Three of these fit in a key on every target.
    constexpr int longest_name = 255;
    return {std::move(name), {.kind = TypeKind::Varchar, .length = longest_name}, false};
}

Column text_column(std::string name) {
    return {std::move(name), {.kind = TypeKind::Text}};
}

Column number_column(std::string name) {
    return {std::move(name), {.kind = TypeKind::BigInt}, false};
}

Column identity_column(std::string name) {
    Column column = number_column(std::move(name));
    column.generated = Generated::Identity;
    return column;
}

Value storable(std::string_view text, Arena& arena) {
    const bool is_clean = is_utf8(text) && text.find('\0') == std::string_view::npos;
    return Value::text(is_clean ? arena.copy(text) : arena.copy(printable(text)));
}

Value now(Arena& arena) {
    return Value::text(time::timestamp_from_ticks(time::now_micros(), time::micros, true, arena));
}

bool create_if_missing(Target& target, const Table& definition) {
    if (target.has_table(definition.name)) return false;
    target.create_table(definition);
    return true;
}

std::unique_ptr<TargetTable> open_if_present(Target& target, const Table& definition) {
    return target.has_table(definition.name) ? target.open_table(definition) : nullptr;
}

}  // namespace rh::state
