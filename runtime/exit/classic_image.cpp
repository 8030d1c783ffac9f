#include "exit/classic_image.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "exit/binding.hpp"
#include "exit/descriptor.hpp"
#include "model/conform.hpp"
#include "model/decimal.hpp"

namespace rh::exits {
namespace {

constexpr std::size_t length_bytes = sizeof(std::uint32_t);

template <class T>
T peek(const char* place) {
    T number;
    std::memcpy(&number, place, sizeof number);
    return number;
}

/// Stores the low bytes, and returns them as `peek` reads them back.
template <class Unsigned>
std::uint64_t poke(char* place, std::uint64_t bits) {
    const auto narrow = static_cast<Unsigned>(bits);
    std::memcpy(place, &narrow, sizeof narrow);
    return narrow;
}

/// `digits` conforms to the column, so it has just the column's scale and at most 18 digits.
std::uint64_t units_of(std::string_view digits, const Column& column) {
    if (digits.empty()) return 0;
    if (digits.back() > '9') {
        refuse_value(column, Value::text(digits), "is not finite, so a classic image cannot hold it",
                     "leave the column out with `columns` on the exit, or declare it as plain `decimal`");
    }
    std::uint64_t units = 0;
    for (const char c : digits) {
        if (c >= '0') units = units * 10 + static_cast<std::uint64_t>(c - '0');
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

GuardedMemory::GuardedMemory(const Layout& layout) {
    constexpr std::size_t guard = std::size_t{64} * 1024;  // A whole number of pages on every machine.
    const auto count = static_cast<std::size_t>(layout.indicator_count);
    const std::size_t head = (count + short_fence + 7) / 8 * 8;
    const std::size_t used = head + (layout.size + fence + 7) / 8 * 8;
    const std::size_t writable = (used + guard - 1) / guard * guard;
    mapped_ = writable + guard;
    void* pages = ::mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) fail_system("get memory for a classic image");
    pages_ = static_cast<char*>(pages);
    ::mprotect(pages_ + writable, guard, PROT_NONE);
    indicators_ = reinterpret_cast<std::uint8_t*>(pages_ + writable - used);
    indicators_end_ = indicators_ + count;
    data_ = pages_ + writable - used + head;
    end_ = data_ + layout.size;
    std::memcpy(indicators_end_, pattern, short_fence);
    std::memcpy(end_, pattern, fence);
}

GuardedMemory::~GuardedMemory() {
    ::munmap(pages_, mapped_);
}

void GuardedMemory::reset() {
    std::fill(reinterpret_cast<char*>(indicators_), end_, '\0');
    std::memcpy(indicators_end_, pattern, short_fence);
    std::memcpy(end_, pattern, fence);
}

ClassicImage::ClassicImage(const Layout& layout) : memory_(layout), absent_(layout.members.size() + 1) {
    for (const Member& member : layout.members) {
        slots_.push_back({&member, member.offset, member.room, member.indicator, member.shape});
    }
}

void ClassicImage::match_columns(const Table& table) {
    table_ = &table;
    table_width_ = table.columns.size();
    for (Slot& slot : slots_) {
        const std::optional<std::size_t> index = table.find(slot.member->column.name);
        slot.index = index ? static_cast<std::uint32_t>(*index) : nowhere;
        slot.converts = index && !(table.columns[*index].type == slot.member->column.type);
    }
}

inline void ClassicImage::store(Slot& slot, Value value) {
    char* place = data() + slot.offset;
    const auto integer = static_cast<std::uint64_t>(value.as_integer());
    switch (slot.shape) {
        case Shape::Boolean: slot.bits = poke<std::uint8_t>(place, integer); return;
        case Shape::Int16: slot.bits = poke<std::uint16_t>(place, integer); return;
        case Shape::Int32: slot.bits = poke<std::uint32_t>(place, integer); return;
        case Shape::Int64: slot.bits = poke<std::uint64_t>(place, integer); return;
        case Shape::Double:
            slot.bits = poke<std::uint64_t>(place, std::bit_cast<std::uint64_t>(value.as_real()));
            return;
        case Shape::Float:
            slot.bits = poke<std::uint32_t>(place, std::bit_cast<std::uint32_t>(static_cast<float>(value.as_real())));
            return;
        case Shape::Units:
            slot.bits = poke<std::uint64_t>(place, units_of(value.as_string(), slot.member->column));
            return;
        case Shape::Padded:
        case Shape::Varying: break;
    }
    const std::string_view text = value.has_value() ? value.as_string() : "";
    if (text.size() > slot.room) refuse_length(*slot.member, value);
    slot.text = text.data();
    slot.length = static_cast<std::uint32_t>(text.size());
    if (slot.shape == Shape::Padded) {
        std::memset(std::copy(text.begin(), text.end(), place), ' ', slot.room - text.size());
        return;
    }
    // What is left of a longer value is wiped, so that no row shows through another.
    const std::size_t earlier = std::min(peek<std::uint32_t>(place), slot.room);
    poke<std::uint32_t>(place, text.size());
    char* end = std::copy(text.begin(), text.end(), place + length_bytes);
    *end = '\0';
    if (earlier > text.size()) std::memset(end, 0, earlier - text.size());
}

const Member* ClassicImage::fill(const Table& table, Row row) {
    if (&table != table_ || table.columns.size() != table_width_) match_columns(table);
    converted_.clear();
    const Member* unshown = nullptr;
    std::uint8_t* absent = absent_.data();
    for (Slot& slot : slots_) {
        Value value = slot.index < row.size() ? row[slot.index] : Value();
        if (slot.converts) value = conform(value, slot.member->column, converted_);
        slot.was_null = value.is_null() && slot.indicator >= 0;
        if (slot.indicator >= 0) indicators()[slot.indicator] = slot.was_null;
        const bool is_shown = value.has_value() || slot.was_null;
        if (!is_shown && unshown == nullptr) unshown = slot.member;
        *absent++ = !is_shown;
        store(slot, value);
    }
    return unshown;
}

inline bool ClassicImage::is_changed(const Slot& slot) const {
    if (slot.indicator >= 0 && indicators()[slot.indicator] != static_cast<std::uint8_t>(slot.was_null)) return true;
    const char* place = data() + slot.offset;
    switch (slot.shape) {
        case Shape::Boolean: return peek<std::uint8_t>(place) != slot.bits;
        case Shape::Int16: return peek<std::uint16_t>(place) != slot.bits;
        case Shape::Int32:
        case Shape::Float: return peek<std::uint32_t>(place) != slot.bits;
        case Shape::Padded:
            return std::memcmp(place, slot.text, slot.length) != 0 ||
                   std::any_of(place + slot.length, place + slot.room, [](char c) { return c != ' '; });
        case Shape::Varying:
            return peek<std::uint32_t>(place) != slot.length ||
                   std::memcmp(place + length_bytes, slot.text, slot.length) != 0;
        default: return peek<std::uint64_t>(place) != slot.bits;
    }
}

const Member* ClassicImage::first_changed() const {
    for (const Slot& slot : slots_) {
        if (is_changed(slot)) return slot.member;
    }
    return nullptr;
}

Value ClassicImage::load(const Slot& slot, Arena& arena) const {
    const Column& column = slot.member->column;
    const std::uint8_t indicator = slot.indicator >= 0 ? indicators()[slot.indicator] : 0;
    if (indicator > 1) {
        fail_misuse(fmt::format("the exit set the null indicator of {} to {}", column.name, indicator),
                    "set it to the number 0 or 1");
    }
    if (indicator == 1) return Value::null();
    const char* place = data() + slot.offset;
    switch (slot.shape) {
        case Shape::Boolean: return Value::integer(peek<std::uint8_t>(place));
        case Shape::Int16: return Value::integer(peek<std::int16_t>(place));
        case Shape::Int32: return Value::integer(peek<std::int32_t>(place));
        case Shape::Int64: return Value::integer(peek<std::int64_t>(place));
        case Shape::Float: return Value::real(peek<float>(place));
        case Shape::Double: return Value::real(peek<double>(place));
        case Shape::Units: return Value::text(decimal::from_units(peek<std::int64_t>(place), column.type.scale, arena));
        case Shape::Padded: {
            const std::string_view text(place, ::strnlen(place, slot.room));
            return Value::text(arena.copy(text.substr(0, text.find_last_not_of(' ') + 1)));
        }
        case Shape::Varying: break;
    }
    const auto length = peek<std::uint32_t>(place);
    if (length > slot.room) {
        fail(Fault::Row, code::data,
             fmt::format("column {}: the exit handed back a length of {} bytes, where {} fit", column.name, length,
                         slot.room),
             "mend the exit, or raise the column's `max_bytes` and rebuild it");
    }
    return Value::text(arena.copy({place + length_bytes, length}));
}

void ClassicImage::write_back(const Table& table, MutableRow row, Arena& arena) const {
    for (const Slot& slot : slots_) {
        if (!is_changed(slot)) continue;
        const Column& column = slot.member->column;
        if (slot.index >= row.size()) {
            fail_misuse(fmt::format("the exit set the column {}, which the target table lacks", column.name),
                        "add the column to the table");
        }
        const Value value = conform(load(slot, arena), column, arena);
        row[slot.index] = slot.converts ? conform(value, table.columns[slot.index], arena) : value;
    }
}

void ClassicImage::report_overrun() {
    memory_.reset();
    fail(Fault::Row, code::crash, "the exit wrote past the end of an image or of its null indicators",
         "mend the exit; `rowhook header` prints the structs that it is given");
}

}  // namespace rh::exits
