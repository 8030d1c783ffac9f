#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "exit/classic_layout.hpp"
#include "exit/same_bits.hpp"

namespace rh::exits {

/// The memory of one struct and its indicators, between guards: a short overrun spoils a known pattern, and a long one
/// hits a page that cannot be written.
class GuardedMemory {
public:
    /// `slack` bytes, a multiple of 8, lie between the two guards.
    GuardedMemory(const Layout& layout, std::size_t slack);
    ~GuardedMemory();
    GuardedMemory(const GuardedMemory&) = delete;
    GuardedMemory& operator=(const GuardedMemory&) = delete;

    [[nodiscard]] char* data() const { return data_; }
    [[nodiscard]] std::uint8_t* indicators() const { return indicators_; }

    [[nodiscard]] bool is_intact() const {
        return are_32_bytes_alike(end_, pattern) && std::memcmp(indicators_end_, pattern, short_fence) == 0;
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

/// One image of a classic exit. A row is laid out once in a master that the exit never sees, and copied from there for
/// each call. The work follows the length of the values, and not the room for them.
class ClassicImage {
public:
    explicit ClassicImage(const Layout& layout);

    /// Shows a row of `table`; an empty one gives defaults. The result is the first member for which the row has
    /// nothing that the image can show, or null.
    const Member* fill(const Table& table, Row row, std::uint64_t pass);

    /// The same for a row that nothing can change during a pass.
    [[gnu::always_inline]] const Member* fill_read_only(const Table& table, Row row, std::uint64_t pass) {
        const Value* const values = row.empty() ? nullptr : row.data();
        if (!is_built_ || values != read_only_row_ || (values != nullptr && pass != pass_)) {
            build(table, row);
            read_only_row_ = values;
            pass_ = pass;
        }
        show(*this);
        return unshown_;
    }
    /// The same, but it takes the master of `twin`, just filled with `twin_row`, where that would come out alike.
    [[gnu::always_inline]] void fill_like(const ClassicImage& twin, Row twin_row, const Table& table, Row row,
                                          std::uint64_t pass) {
        if (&table != table_ || table.columns.size() != table_width_ || twin_table_ != twin.table_) [[unlikely]] {
            compare_layouts(twin, table);
        }
        if (is_like_twin_ && !row.empty() && have_same_bits(row, twin_row)) return show(twin);
        fill(table, row, pass);
    }

    [[nodiscard]] bool is_untouched() const;
    /// The first member that the exit changed since `fill`, or null.
    [[nodiscard]] const Member* first_changed() const;
    /// Stores what the exit changed in `row`, once it has been checked against both the layout and the table.
    void write_back(const Table& table, MutableRow row, Arena& arena);

    /// True where the exit wrote past the end. The image is then fit for the next call again.
    bool mend_overrun() {
        if (shown_.is_intact()) return false;
        shown_.reset();
        return true;
    }

    [[nodiscard]] char* data() const { return shown_.data(); }
    [[nodiscard]] std::uint8_t* indicators() const { return shown_.indicators(); }
    [[nodiscard]] const std::uint8_t* absent() const { return absent_.data(); }

private:
    /// Copies of this fixed size need no call of memcpy. The guards leave room for a block that starts at the last
    /// byte.
    static constexpr std::ptrdiff_t block_size = 32;
    static constexpr std::uint32_t nowhere = ~std::uint32_t{0};

    struct Slot {
        const Member* member;
        std::uint32_t index = nowhere;  ///< In the table's rows.
        bool converts = false;          ///< The table's column has another type than the member.
    };

    struct Span {
        std::uint32_t offset;
        std::uint32_t size;
    };

    void match_columns(const Table& table);
    void compare_layouts(const ClassicImage& twin, const Table& table);
    void build(const Table& table, Row row);
    [[gnu::always_inline]] void show(const ClassicImage& built) {
        given_ = &built;
        if (whole_size_ != 0) {
            std::memcpy(indicators(), built.master_.indicators(), whole_size_);
            return;
        }
        const char* const from = built.master_.data();
        char* const to = data();
        const bool has_long_values = !leftovers_.empty() || !built.long_values_.empty();
        for (const std::ptrdiff_t at : blocks_) std::memcpy(to + at, from + at, block_size);
        if (has_long_values) show_long_values(built);
    }
    void show_long_values(const ClassicImage& built);
    void store(char* place, const Member& member, Value value);
    [[nodiscard]] bool is_changed(const Member& member) const;
    [[nodiscard]] Value load(const Member& member, Arena& arena) const;

    GuardedMemory master_;
    GuardedMemory shown_;
    const ClassicImage* given_ = this;  ///< Whose master was shown last.
    std::size_t whole_size_ = 0;        ///< From the indicators to the end, where that is best copied in one piece.
    std::vector<Slot> slots_;
    std::vector<std::ptrdiff_t>
        blocks_;                     ///< Cover the indicators, the fixed members and the start of each varying one.
    std::vector<Span> long_values_;  ///< Those of the master that go past their blocks.
    std::vector<Span> leftovers_;    ///< Where the shown image has had such a value.

    /// What the master was built from.
    const Table* table_ = nullptr;
    std::size_t table_width_ = 0;
    std::vector<Value> row_;
    const Value* read_only_row_ = nullptr;
    std::uint64_t pass_ = 0;
    bool is_built_ = false;
    /// The table of the twin that the layouts were last compared for, and the result.
    const Table* twin_table_ = nullptr;
    bool is_like_twin_ = false;

    std::vector<std::uint8_t> absent_;
    const Member* unshown_ = nullptr;
    Arena converted_;
};

}  // namespace rh::exits
