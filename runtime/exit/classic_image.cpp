#include "exit/classic_image.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "exit/binding.hpp"
#include "exit/descriptor.hpp"
#include "model/conform.hpp"
#include "model/decimal.hpp"

namespace rh::exits {
namespace {

constexpr std::uint32_t length_bytes = sizeof(std::uint32_t);

/// Text up to this length lies, with its NUL, in the blocks that are always copied.
constexpr std::uint32_t short_text = 27;

/// memcpy has the machine's widest moves, and takes this much quicker than the blocks are taken one by one.
constexpr std::size_t largest_copied_whole = 512;

/// A load waits for an earlier store whose address agrees within a page, so a master lies apart from its copy.
constexpr std::size_t half_a_page = 2048;

template <class T>
T peek(const char* place) {
    T number;
    std::memcpy(&number, place, sizeof number);
    return number;
}

template <class T>
void poke(char* place, T number) {
    std::memcpy(place, &number, sizeof number);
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

/// Most texts are short, and two copies that overlap are then quicker than a call.
[[gnu::always_inline]] inline void copy_text(char* place, std::string_view text) {
    const auto copy_ends = [&]<std::size_t size>() {
        std::memcpy(place, text.data(), size);
        std::memcpy(place + text.size() - size, text.data() + text.size() - size, size);
    };
    if (text.size() > 32) {
        std::memcpy(place, text.data(), text.size());
    } else if (text.size() >= 16) {
        copy_ends.operator()<16>();
    } else if (text.size() >= 8) {
        copy_ends.operator()<8>();
    } else if (text.size() >= 4) {
        copy_ends.operator()<4>();
    } else if (text.size() >= 2) {
        copy_ends.operator()<2>();
    } else if (!text.empty()) {
        *place = text.front();
    }
}

[[noreturn]] void refuse_length(const Member& member, Value value) {
    refuse_value(
        member.column, value,
        fmt::format("is too long for a classic image, at {} bytes where {} fit", value.as_string().size(), member.room),
        "raise the column's `max_bytes` and rebuild the exit, or leave it out with `columns` on the exit");
}

}  // namespace

GuardedMemory::GuardedMemory(const Layout& layout, std::size_t slack) {
    constexpr std::size_t guard = std::size_t{64} * 1024;  // A whole number of pages on every machine.
    const auto count = static_cast<std::size_t>(layout.indicator_count);
    const std::size_t head = (count + short_fence + 7) / 8 * 8;
    const std::size_t used = head + (layout.size + fence + 7) / 8 * 8 + slack;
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

ClassicImage::ClassicImage(const Layout& layout)
    : master_(layout, half_a_page), shown_(layout, 0), absent_(layout.members.size() + 1) {
    const auto cover = [&](std::int64_t begin, std::int64_t size) {
        std::int64_t at = blocks_.empty() ? begin : std::max<std::int64_t>(begin, blocks_.back() + block_size);
        for (; at < begin + size; at += block_size) blocks_.push_back(at);
    };
    const std::ptrdiff_t head = data() - reinterpret_cast<char*>(indicators());
    const std::size_t size = static_cast<std::size_t>(head) + layout.size;
    if (size <= largest_copied_whole) whole_size_ = size;
    cover(-head, layout.indicator_count);
    for (const Member& member : layout.members) {
        slots_.push_back({&member});
        const bool is_varying = member.shape == Shape::Varying;
        cover(member.offset, is_varying ? length_bytes + std::min(member.room, short_text) + 1 : member.room);
    }
}

void ClassicImage::match_columns(const Table& table) {
    table_ = &table;
    twin_table_ = nullptr;
    is_built_ = false;
    table_width_ = table.columns.size();
    for (Slot& slot : slots_) {
        const std::optional<std::size_t> index = table.find(slot.member->column.name);
        slot.index = index ? static_cast<std::uint32_t>(*index) : nowhere;
        slot.converts = index && !(table.columns[*index].type == slot.member->column.type);
    }
}

[[gnu::always_inline]] inline void ClassicImage::store(char* place, const Member& member, Value value) {
    switch (member.shape) {
        case Shape::Boolean: return poke(place, static_cast<std::uint8_t>(value.as_integer()));
        case Shape::Int16: return poke(place, static_cast<std::int16_t>(value.as_integer()));
        case Shape::Int32: return poke(place, static_cast<std::int32_t>(value.as_integer()));
        case Shape::Int64: return poke(place, value.as_integer());
        case Shape::Float: return poke(place, static_cast<float>(value.as_real()));
        case Shape::Double: return poke(place, value.as_real());
        case Shape::Units: return poke(place, units_of(value.as_string(), member.column));
        case Shape::Padded:
        case Shape::Varying: break;
    }
    const std::string_view text = value.has_value() ? value.as_string() : "";
    if (text.size() > member.room) refuse_length(member, value);
    const auto length = static_cast<std::uint32_t>(text.size());
    if (member.shape == Shape::Padded) {
        copy_text(place, text);
        if (length < member.room) std::memset(place + length, ' ', member.room - length);
        return;
    }
    // What is left of a longer value is wiped, so that no row shows through another.
    const auto earlier = peek<std::uint32_t>(place);
    poke(place, length);
    copy_text(place + length_bytes, text);
    if (earlier > length) std::memset(place + length_bytes + length, 0, earlier - length);
    if (length > short_text) long_values_.push_back({member.offset + length_bytes, length + 1});
}

void ClassicImage::build(const Table& table, Row row) {
    is_built_ = false;
    if (&table != table_ || table.columns.size() != table_width_) match_columns(table);
    converted_.clear();
    long_values_.clear();
    unshown_ = nullptr;
    std::uint8_t* absent = absent_.data();
    std::uint8_t* const indicators = master_.indicators();
    char* const data = master_.data();
    for (const Slot& slot : slots_) {
        const Member& member = *slot.member;
        Value value = slot.index < row.size() ? row[slot.index] : Value();
        if (slot.converts) value = conform(value, member.column, converted_);
        if (member.indicator >= 0) indicators[member.indicator] = value.is_null();
        const bool is_shown = value.has_value() || (value.is_null() && member.indicator >= 0);
        if (!is_shown && unshown_ == nullptr) unshown_ = &member;
        *absent++ = !is_shown;
        store(data + member.offset, member, value);
    }
    is_built_ = true;
}

const Member* ClassicImage::fill(const Table& table, Row row, std::uint64_t pass) {
    const bool is_same = is_built_ && (row.empty() || pass == pass_) && have_same_bits(row, row_);
    if (!is_same) {
        build(table, row);
        row_.assign(row.begin(), row.end());
    }
    pass_ = pass;
    show(*this);
    return unshown_;
}

void ClassicImage::compare_layouts(const ClassicImage& twin, const Table& table) {
    if (&table != table_ || table.columns.size() != table_width_) match_columns(table);
    twin_table_ = twin.table_;
    is_like_twin_ = std::equal(
        slots_.begin(), slots_.end(), twin.slots_.begin(), twin.slots_.end(), [](const Slot& a, const Slot& b) {
            return a.index == b.index && !a.converts && !b.converts && a.member->column.type == b.member->column.type &&
                   a.member->room == b.member->room && a.member->indicator == b.member->indicator;
        });
}

void ClassicImage::show_long_values(const ClassicImage& built) {
    const char* from = built.master_.data();
    char* to = data();
    for (const Span span : leftovers_) std::memcpy(to + span.offset, from + span.offset, span.size);
    for (const Span span : built.long_values_) std::memcpy(to + span.offset, from + span.offset, span.size);
    leftovers_ = built.long_values_;
}

bool ClassicImage::is_untouched() const {
    if (whole_size_ != 0) return std::memcmp(indicators(), given_->master_.indicators(), whole_size_) == 0;
    const char* given = given_->master_.data();
    const char* now = data();
    for (const std::ptrdiff_t at : blocks_) {
        if (!are_32_bytes_alike(now + at, given + at)) return false;
    }
    for (const Span span : given_->long_values_) {
        if (std::memcmp(now + span.offset, given + span.offset, span.size) != 0) return false;
    }
    return true;
}

bool ClassicImage::is_changed(const Member& member) const {
    if (member.indicator >= 0 && indicators()[member.indicator] != given_->master_.indicators()[member.indicator])
        return true;
    const char* given = given_->master_.data() + member.offset;
    const std::size_t size = member.shape == Shape::Varying ? length_bytes + peek<std::uint32_t>(given) : member.room;
    return std::memcmp(data() + member.offset, given, size) != 0;
}

const Member* ClassicImage::first_changed() const {
    for (const Slot& slot : slots_) {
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
        case Shape::Boolean: return Value::integer(peek<std::uint8_t>(place));
        case Shape::Int16: return Value::integer(peek<std::int16_t>(place));
        case Shape::Int32: return Value::integer(peek<std::int32_t>(place));
        case Shape::Int64: return Value::integer(peek<std::int64_t>(place));
        case Shape::Float: return Value::real(peek<float>(place));
        case Shape::Double: return Value::real(peek<double>(place));
        case Shape::Units: return Value::text(decimal::from_units(peek<std::int64_t>(place), column.type.scale, arena));
        case Shape::Padded: {
            const std::string_view text(place, ::strnlen(place, member.room));
            return Value::text(arena.copy(text.substr(0, text.find_last_not_of(' ') + 1)));
        }
        case Shape::Varying: break;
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

void ClassicImage::write_back(const Table& table, MutableRow row, Arena& arena) {
    for (const Slot& slot : slots_) {
        const Member& member = *slot.member;
        if (!is_changed(member)) continue;
        if (member.shape == Shape::Varying) {
            const std::uint32_t length = std::min(peek<std::uint32_t>(data() + member.offset), member.room);
            if (length > short_text && whole_size_ == 0)
                leftovers_.push_back({member.offset + length_bytes, length + 1});
        }
        const Column& column = member.column;
        if (slot.index >= row.size()) {
            fail_misuse(fmt::format("the exit set the column {}, which the target table lacks", column.name),
                        "add the column to the table");
        }
        const Value value = conform(load(member, arena), column, arena);
        row[slot.index] = slot.converts ? conform(value, table.columns[slot.index], arena) : value;
    }
}

}  // namespace rh::exits
