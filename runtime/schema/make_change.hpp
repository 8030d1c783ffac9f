#pragma once

#include <string_view>

#include "model/batch.hpp"
#include "schema/source_table_state.hpp"

namespace rh {

/// Adds `raw` to the batch as the binding's rule sees it, rejected where it does not fit.
void make_change(Batch& batch, SourceTableState& binding, const RawChange& raw, const Origin& origin,
                 std::string_view date_order, const RecordKeeper& keeper);

/// Marks the last change of the batch as rejected.
void reject_last(Batch& batch, Failure failure, const RecordKeeper& keeper);

}  // namespace rh
