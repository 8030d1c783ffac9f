#include "exit_host/classic/classic_row_template.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/types/conform.hpp"

namespace rh::exits {
namespace {

template <class T>
void poke(char* place, T number) {
    std::memcpy(place, &number, sizeof number);
}

[[noreturn]] void refuse_infinite(const Column& column, std::string_view digits) {
    refuse_value(column, Value::text(digits), "is not finite, so a classic image cannot hold it",
                 "leave the column out with `columns` on the exit, or declare it as plain `decimal`");
}

/// `digits` conforms to the column, so it has just the column's scale and at most 18 digits.
std::uint64_t units_of(std::string_view digits, const Column& column) {
    if (digits.empty()) return 0;
    if (digits.back() > '9') refuse_infinite(column, digits);
    std::uint64_t units = 0;
    for (const char c : digits) {
        const std::uint64_t digit = std::uint64_t{static_cast<unsigned char>(c)} - '0';
        if (digit <= 9) units = units * 10 + digit;
    }
    return digits.front() == '-' ? 0 - units : units;
}

[[noreturn]] void refuse_length(const Member& member, Value value) {
    refuse_value(
        member.column, value,
        fmt::format("is too long for a classic image, at {} bytes where {} fit", value.as_string().size(), member.room),
        "raise the column's `max_bytes` and rebuild the exit, or leave it out with `columns` on the exit");
}

}  // namespace

ClassicRowTemplate::ClassicRowTemplate(const StructLayout& layout)
    : memory_(layout),
      indicator_count_(static_cast<std::size_t>(layout.indicator_count)),
      absent_(layout.members.size() + 1) {
    for (const Member& member : layout.members) slots_.push_back({&member, member.offset, member.room, member.shape});
    build({});
}

void ClassicRowTemplate::match_columns(const Table& table) {
    for (Slot& slot : slots_) {
        const std::optional<std::size_t> index = table.find(slot.member->column.name);
        slot.index = index ? static_cast<std::uint32_t>(*index) : Slot{}.index;
        slot.converts = index && !(table.columns[*index].type == slot.member->column.type);
    }
}

bool ClassicRowTemplate::is_like(const ClassicRowTemplate& other) const {
    return std::ranges::equal(slots_, other.slots_, [](const Slot& a, const Slot& b) {
        return a.index == b.index && !a.converts && !b.converts && a.member->column.type == b.member->column.type &&
               a.room == b.room && a.member->indicator == b.member->indicator;
    });
}

void ClassicRowTemplate::store(char* place, const Slot& slot, Value value) {
    switch (slot.shape) {
        case FieldKind::Boolean: return poke(place, static_cast<std::uint8_t>(value.as_integer()));
        case FieldKind::Int16: return poke(place, static_cast<std::int16_t>(value.as_integer()));
        case FieldKind::Int32: return poke(place, static_cast<std::int32_t>(value.as_integer()));
        case FieldKind::Int64: return poke(place, value.as_integer());
        case FieldKind::Float: return poke(place, static_cast<float>(value.as_real()));
        case FieldKind::Double: return poke(place, value.as_real());
        case FieldKind::Units: return poke(place, units_of(value.as_string(), slot.member->column));
        case FieldKind::Padded:
        case FieldKind::Varying: break;
    }
    const std::string_view text = value.as_string();
    const std::uint32_t room = slot.room;
    if (text.size() > room) refuse_length(*slot.member, value);
    const auto length = static_cast<std::uint32_t>(text.size());
    if (slot.shape == FieldKind::Padded) {
        text.copy(place, length);
        if (length < room) std::memset(place + length, ' ', room - length);
        return;
    }
    // The earlier value is wiped, so that no row shows through another.
    if (const auto earlier = peek<std::uint32_t>(place); earlier > length)
        std::memset(place + length_bytes + length, 0, earlier - length);
    poke(place, length);
    text.copy(place + length_bytes, length);
    if (length > short_text) long_values_.push_back({slot.offset + length_bytes, length + 1});
}

void ClassicRowTemplate::note_gap(const Slot& slot, bool is_null) {
    if (is_null && slot.member->indicator >= 0) {
        memory_.indicators()[slot.member->indicator] = 1;
        return;
    }
    absent_[static_cast<std::size_t>(&slot - slots_.data())] = 1;
    if (unshown_ == nullptr) unshown_ = slot.member;
}

void ClassicRowTemplate::build(Row row) {
    converted_.clear();
    long_values_.clear();
    std::fill_n(memory_.indicators(), indicator_count_, 0);
    std::fill(absent_.begin(), absent_.end(), 0);
    unshown_ = nullptr;
    for (const Slot& slot : slots_) {
        Value value = slot.index < row.size() ? row[slot.index] : Value();
        if (slot.converts) value = conform(value, slot.member->column, converted_);
        if (!value.has_value()) {
            note_gap(slot, value.is_null());
            value = Value();
        }
        store(memory_.data() + slot.offset, slot, value);
    }
}

}  // namespace rh::exits
