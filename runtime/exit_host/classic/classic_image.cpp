#include "exit_host/classic/classic_image.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cstring>
#include "exit_host/native/exit_setup_view.hpp"
#include "model/conversion/conversion.hpp"
#include "model/types/conform.hpp"
#include "model/types/decimal.hpp"

namespace rh::exits {
namespace {

constexpr std::uint32_t length_bytes = ClassicRowTemplate::length_bytes;
constexpr std::uint32_t short_text = ClassicRowTemplate::short_text;

}  // namespace

ClassicImage::ClassicImage(const StructLayout& layout) : shown_(layout) {
    const auto cover = [&](std::size_t begin, std::size_t size) {
        constexpr std::size_t line = GuardedMemory::line_size;
        for (std::size_t at = begin / line * line; at < begin + size; at += line) {
            if (lines_.empty() || lines_.back() < at) lines_.push_back(at);
        }
    };
    const auto head = static_cast<std::size_t>(shown_.data() - shown_.first());
    cover(0, head);
    for (const Member& member : layout.members) {
        const bool is_varying = member.shape == FieldKind::Varying;
        cover(head + member.offset, is_varying ? length_bytes + std::min(member.room, short_text) + 1 : member.room);
    }
}

void ClassicImage::show(const ClassicRowTemplate& row_template) {
    given_ = &row_template;
    for (const std::size_t at : lines_)
        std::memcpy(shown_.first() + at, given_->memory().first() + at, GuardedMemory::line_size);
    const char* from = given_->memory().data();
    char* to = data();
    for (const auto span : leftovers_) std::memcpy(to + span.offset, from + span.offset, span.size);
    leftovers_ = given_->long_values();
    for (const auto span : leftovers_) std::memcpy(to + span.offset, from + span.offset, span.size);
}

bool ClassicImage::is_untouched() const {
    const auto is_same_line = [&](std::size_t at) {
        return std::memcmp(shown_.first() + at, given_->memory().first() + at, GuardedMemory::line_size) == 0;
    };
    return std::ranges::all_of(lines_, is_same_line) &&
           std::ranges::all_of(given_->long_values(), [&](ClassicRowTemplate::Span span) {
               return std::memcmp(data() + span.offset, given_->memory().data() + span.offset, span.size) == 0;
           });
}

bool ClassicImage::is_changed(const Member& member) const {
    if (member.indicator >= 0 && indicators()[member.indicator] != given_->memory().indicators()[member.indicator])
        return true;
    const char* given = given_->memory().data() + member.offset;
    const std::size_t size =
        member.shape == FieldKind::Varying ? length_bytes + peek<std::uint32_t>(given) : member.room;
    return std::memcmp(data() + member.offset, given, size) != 0;
}

const Member* ClassicImage::first_changed(Slots slots) const {
    for (const ClassicRowTemplate::Slot& slot : slots) {
        if (is_changed(*slot.member)) return slot.member;
    }
    return nullptr;
}

Value ClassicImage::load(const Member& member, Arena& arena) const {
    const Column& column = member.column;
    const std::uint8_t indicator = member.indicator >= 0 ? indicators()[member.indicator] : 0;
    if (indicator > 1) {
        fail_misuse(fmt::format("the exit set the null indicator of {} to {}", column.name, indicator),
                    "set it to the number 0 or 1");
    }
    if (indicator == 1) return Value::null();
    const char* place = data() + member.offset;
    switch (member.shape) {
        case FieldKind::Boolean: return Value::integer(peek<std::uint8_t>(place));
        case FieldKind::Int16: return Value::integer(peek<std::int16_t>(place));
        case FieldKind::Int32: return Value::integer(peek<std::int32_t>(place));
        case FieldKind::Int64: return Value::integer(peek<std::int64_t>(place));
        case FieldKind::Float: return Value::real(peek<float>(place));
        case FieldKind::Double: return Value::real(peek<double>(place));
        case FieldKind::Units:
            return Value::text(decimal::from_units(peek<std::int64_t>(place), column.type.scale, arena));
        case FieldKind::Padded: {
            const std::string_view text(place, ::strnlen(place, member.room));
            return Value::text(arena.copy(text.substr(0, text.find_last_not_of(' ') + 1)));
        }
        case FieldKind::Varying: break;
    }
    const auto length = peek<std::uint32_t>(place);
    if (length > member.room) {
        fail(Fault::Row, code::data,
             fmt::format("column {}: the exit handed back a length of {} bytes, where {} fit", column.name, length,
                         member.room),
             "mend the exit, or raise the column's `max_bytes` and rebuild it");
    }
    return Value::text(arena.copy({place + length_bytes, length}));
}

void ClassicImage::write_back(Slots slots, const Table& table, MutableRow row, Arena& arena) {
    for (const ClassicRowTemplate::Slot& slot : slots) {
        const Member& member = *slot.member;
        if (!is_changed(member)) continue;
        if (member.shape == FieldKind::Varying) {
            const std::uint32_t length = std::min(peek<std::uint32_t>(data() + member.offset), member.room);
            if (length > short_text) leftovers_.push_back({member.offset + length_bytes, length + 1});
        }
        const Column& column = member.column;
        if (slot.index >= row.size()) {
            fail_misuse(fmt::format("the exit set the column {}, which the target table lacks", column.name),
                        "add the column to the table");
        }
        const Value value = conform(load(member, arena), column, arena);
        row[slot.index] = slot.converts ? convert(value, column.type, table.columns[slot.index], arena) : value;
    }
}

}  // namespace rh::exits
