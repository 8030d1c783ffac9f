#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exit_host/classic/classic_memory.hpp"

namespace rh::exits {

/// A row laid out as the struct of a classic exit. The exit sees only copies of it, so it serves call after call. The
/// work follows the length of the values, and not the room for them.
class ClassicRowTemplate {
public:
    static constexpr std::uint32_t length_bytes = sizeof(std::uint32_t);
    /// A varying member with up to this much text takes 32 bytes, with its length and its NUL.
    static constexpr std::uint32_t short_text = 27;

    /// A member, with what is needed for each row close at hand.
    struct Slot {
        const Member* member;
        std::uint32_t offset;
        std::uint32_t room;
        FieldKind shape;
        bool converts = false;                    ///< The table's column has another type than the member.
        std::uint32_t index = ~std::uint32_t{0};  ///< In the table's rows; past their end where it lacks the column.
    };

    struct Span {
        std::uint32_t offset;
        std::uint32_t size;
    };

    /// It starts out with defaults, and every column absent.
    explicit ClassicRowTemplate(const StructLayout& layout);

    /// Rows are from now on those of `table`.
    void match_columns(const Table& table);
    /// Whether a row comes out the same in both.
    [[nodiscard]] bool is_like(const ClassicRowTemplate& other) const;

    /// An empty row gives defaults.
    void build(Row row);

    [[nodiscard]] const GuardedMemory& memory() const { return memory_; }
    [[nodiscard]] std::span<const Slot> slots() const { return slots_; }
    /// The texts that are not short.
    [[nodiscard]] const std::vector<Span>& long_values() const { return long_values_; }
    [[nodiscard]] const std::uint8_t* absent() const { return absent_.data(); }
    /// The first member for which the row has nothing that the struct can show, or null.
    [[nodiscard]] const Member* unshown() const { return unshown_; }

private:
    void store(char* place, const Slot& slot, Value value);
    void note_gap(const Slot& slot, bool is_null);

    GuardedMemory memory_;
    std::vector<Slot> slots_;
    std::vector<Span> long_values_;
    std::size_t indicator_count_;
    std::vector<std::uint8_t> absent_;
    const Member* unshown_ = nullptr;
    Arena converted_;
};

}  // namespace rh::exits
