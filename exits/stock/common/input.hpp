#pragma once

#include <cstddef>
#include <optional>
#include <rowhook/exit.hpp>
#include <string_view>

namespace stock {

/// The row as a change found it, or as it leaves it. A delete has only the first, and an insert only the second.
enum class Side { before, after };

/// A column that an exit reads, from the source's images or from the final ones.
class Input {
public:
    enum class From { source, final };

    /// Looks in the `preferred` table first, and refuses a name that neither has.
    Input(const rowhook::Setup& setup, const rowhook::Param& place, std::string_view name, From preferred);

    const rowhook::Column& column() const { return column_; }
    std::size_t index() const { return column_.index(); }

    /// The image that has the column's value, or NULL, on that side; empty where it is absent. What an update leaves
    /// out of its after image has not changed, so there the before image stands in.
    std::optional<rowhook::Image> holder(const rowhook::Call& call, Side side) const;
    /// The source has left it out of an update.
    bool is_unchanged(const rowhook::Call& call) const;

private:
    From from_;
    rowhook::Column column_;
};

/// The final image of that side.
rowhook::Image final_image(const rowhook::Call& call, Side side);

bool is_update(const rowhook::Call& call);
bool is_delete(const rowhook::Call& call);
/// An earlier exit, such as `filter`, has made a delete of the change.
bool is_written_as_delete(const rowhook::Call& call);

/// Throws RHABSENT.
[[noreturn]] void fail_absent(std::string_view column, std::string_view needed_for);

}  // namespace stock
