#pragma once

#include <cstdint>
#include <vector>

#include "exit_host/classic/classic_row_template.hpp"

namespace rh::exits {

/// One image that a classic exit is given: a copy of a template. Most of an image is room for text that is seldom
/// filled, so only the cache lines that are in use are copied and compared.
class ClassicImage {
public:
    using Slots = std::span<const ClassicRowTemplate::Slot>;

    explicit ClassicImage(const StructLayout& layout);

    /// `row_template` has this layout, and must stay as it is until the call has been dealt with.
    void show(const ClassicRowTemplate& row_template);

    [[nodiscard]] bool is_untouched() const;
    /// The first member that the exit changed since `show`, or null.
    [[nodiscard]] const Member* first_changed(Slots slots) const;
    /// Stores what the exit changed in `row`, once it has been checked against both the layout and the table.
    void write_back(Slots slots, const Table& table, MutableRow row, Arena& arena);

    [[nodiscard]] bool is_overrun() const { return !shown_.is_intact(); }
    /// Makes it fit for the next call after an overrun.
    void reset() { shown_.reset(); }

    [[nodiscard]] char* data() const { return shown_.data(); }
    [[nodiscard]] std::uint8_t* indicators() const { return shown_.indicators(); }

private:
    [[nodiscard]] bool is_changed(const Member& member) const;
    [[nodiscard]] Value load(const Member& member, Arena& arena) const;

    GuardedMemory shown_;
    const ClassicRowTemplate* given_ = nullptr;
    /// Cover the indicators, the fixed members and a short text in each varying one.
    std::vector<std::size_t> lines_;
    std::vector<ClassicRowTemplate::Span> leftovers_;  ///< Where the image has a text that goes past those.
};

}  // namespace rh::exits
