#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "exit/classic_layout.hpp"

namespace rh::exits {

/// The memory of one struct and its indicators, between guards: a short overrun spoils a known pattern, and a long one
/// hits a page that cannot be written.
class GuardedMemory {
public:
    explicit GuardedMemory(const Layout& layout);
    ~GuardedMemory();
    GuardedMemory(const GuardedMemory&) = delete;
    GuardedMemory& operator=(const GuardedMemory&) = delete;

    [[nodiscard]] char* data() const { return data_; }
    [[nodiscard]] std::uint8_t* indicators() const { return indicators_; }

    [[nodiscard]] bool is_intact() const {
        return std::memcmp(end_, pattern, fence) == 0 && std::memcmp(indicators_end_, pattern, short_fence) == 0;
    }
    /// Zeroes all, and mends the guards.
    void reset();

private:
    static constexpr std::size_t fence = 32;
    static constexpr std::size_t short_fence = 8;
    static constexpr char pattern[fence + 1] =
        "\xA5\xC3\x96\xE1\xB4\xD2\x87\xF0\xA5\xC3\x96\xE1\xB4\xD2\x87\xF0"
        "\xA5\xC3\x96\xE1\xB4\xD2\x87\xF0\xA5\xC3\x96\xE1\xB4\xD2\x87\xF0";

    char* pages_;
    std::size_t mapped_;
    std::uint8_t* indicators_;
    std::uint8_t* indicators_end_;
    char* data_;
    char* end_;
};

/// One image of a classic exit. The work for a row follows the length of its values, and not the room for them.
class ClassicImage {
public:
    explicit ClassicImage(const Layout& layout);

    /// Writes a row of `table`; an empty one gives defaults. The result is the first member for which the row has
    /// nothing that the image can show, or null.
    const Member* fill(const Table& table, Row row);

    /// The first member that the exit changed since `fill`, or null.
    [[nodiscard]] const Member* first_changed() const;
    /// Stores what the exit changed in `row`, once it has been checked against both the layout and the table.
    void write_back(const Table& table, MutableRow row, Arena& arena) const;

    /// Throws RHCRASH where the exit wrote past the end.
    void check_bounds() {
        if (!memory_.is_intact()) report_overrun();
    }

    [[nodiscard]] char* data() const { return memory_.data(); }
    [[nodiscard]] std::uint8_t* indicators() const { return memory_.indicators(); }
    [[nodiscard]] const std::uint8_t* absent() const { return absent_.data(); }

private:
    static constexpr std::uint32_t nowhere = ~std::uint32_t{0};

    struct Slot {
        const Member* member;
        std::uint32_t offset;
        std::uint32_t room;
        std::int32_t indicator;
        Shape shape;
        bool converts = false;     ///< The table's column has another type than the member.
        bool was_null = false;     ///< This and the next two: what was handed in.
        std::uint32_t length = 0;  ///< Of text.
        std::uint64_t bits = 0;    ///< Of a number.
        const char* text = "";
        std::uint32_t index = nowhere;  ///< In the table's rows.
    };

    void match_columns(const Table& table);
    void store(Slot& slot, Value value);
    [[nodiscard]] bool is_changed(const Slot& slot) const;
    [[nodiscard]] Value load(const Slot& slot, Arena& arena) const;
    [[noreturn]] void report_overrun();

    GuardedMemory memory_;
    std::vector<Slot> slots_;
    std::vector<std::uint8_t> absent_;
    const Table* table_ = nullptr;
    std::size_t table_width_ = 0;
    Arena converted_;
};

}  // namespace rh::exits
