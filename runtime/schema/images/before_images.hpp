#pragma once

#include <optional>

#include "model/arena.hpp"
#include "schema/source_table_state.hpp"

namespace rh {

/// The images of an update or a delete, less the values that the capture tool may have made up.
///
/// Whether a table's before images are whole is stated by `before_images`, or else learnt from the stream and
/// remembered in `RawChange::images`. Until one of these tells, a mapping that works from the before image gets a
/// `doubt` rather than a guess.
struct RealImages {
    /// `raw` must have been admitted. Fields keep their places, and copies lie in `arena`.
    RealImages(const SourceTableState& binding, const RawChange& raw, Arena& arena)
        : before(raw.before), after(raw.after) {
        const bool is_plain = raw.gaps == Gaps::None && !raw.may_miss && raw.dialect != Dialect::Maxwell;
        if (!is_plain) judge(binding, raw, arena);
    }

    RawImage before;
    RawImage after;
    Value absent_in_before;       ///< What a column is that `before` does not have.
    bool may_omit_nulls = false;  ///< As in `Change`.
    std::optional<Failure> doubt;

private:
    void judge(const SourceTableState& binding, const RawChange& raw, Arena& arena);
};

}  // namespace rh
