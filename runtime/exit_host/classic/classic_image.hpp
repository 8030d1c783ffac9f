#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <vector>

#include "exit_host/classic/classic_row_template.hpp"

namespace rh::exits {

/// One image that a classic exit is given: a copy of a master. Most of an image is room for text that is seldom filled,
/// so only the cache lines that are in use are copied and compared.
class ClassicImage {
public:
    using Slots = std::span<const ClassicRowTemplate::Slot>;

    explicit ClassicImage(const StructLayout& layout);

    /// `master` has this layout, and must stay as it is until the call has been dealt with.
    [[gnu::always_inline]] void show(const ClassicRowTemplate& row_template) {
        show_alike(Showing{*this, row_template});
    }

    struct Showing {
        ClassicImage& image;
        const ClassicRowTemplate& row_template;
        char* to = image.shown_.first();
        const char* from = row_template.memory().first();
    };

    /// As `show`, in one loop for images that have the same layout.
    [[gnu::always_inline]] static void show_alike(Showing first, std::same_as<Showing> auto... others) {
        for (const std::size_t at : first.image.lines_) {
            copy_line(first.to + at, first.from + at);
            (copy_line(others.to + at, others.from + at), ...);
        }
        first.image.finish_showing(first.row_template);
        (others.image.finish_showing(others.row_template), ...);
    }

    [[nodiscard, gnu::always_inline]] bool is_untouched() const {
        const char* const given = given_->memory().first();
        Difference difference;
        for (const std::size_t at : lines_) difference.add<GuardedMemory::line_size>(shown_.first() + at, given + at);
        return difference.is_none() && are_long_values_untouched();
    }
    /// The first member that the exit changed since `show`, or null.
    [[nodiscard]] const Member* first_changed(Slots slots) const;
    /// Stores what the exit changed in `row`, once it has been checked against both the layout and the table.
    void write_back(Slots slots, const Table& table, MutableRow row, Arena& arena);

    [[gnu::always_inline]] void check_guards(Difference& damage) const { shown_.check_guards(damage); }
    /// Makes it fit for the next call after an overrun.
    void reset() { shown_.reset(); }

    [[nodiscard]] char* data() const { return shown_.data(); }
    [[nodiscard]] std::uint8_t* indicators() const { return shown_.indicators(); }

private:
    /// `memcpy` would be made of narrower moves.
    [[gnu::always_inline]] static void copy_line(char* to, const char* from) {
        using Half = std::uint64_t __attribute__((vector_size(GuardedMemory::line_size / 2), may_alias));
        reinterpret_cast<Half*>(to)[0] = reinterpret_cast<const Half*>(from)[0];
        reinterpret_cast<Half*>(to)[1] = reinterpret_cast<const Half*>(from)[1];
    }

    [[gnu::always_inline]] void finish_showing(const ClassicRowTemplate& row_template) {
        given_ = &row_template;
        if (!leftovers_.empty() || !row_template.long_values().empty()) [[unlikely]]
            show_long_values();
    }

    void show_long_values();
    [[nodiscard]] bool are_long_values_untouched() const;
    [[nodiscard]] bool is_changed(const Member& member) const;
    [[nodiscard]] Value load(const Member& member, Arena& arena) const;

    GuardedMemory shown_;
    const ClassicRowTemplate* given_ = nullptr;
    /// Cover the indicators, the fixed members and a short text in each varying one.
    std::vector<std::size_t> lines_;
    std::vector<ClassicRowTemplate::Span> leftovers_;  ///< Where the image has a text that goes past those.
};

}  // namespace rh::exits
