#include "mapping/row_copy.hpp"

#include <utility>

#include "mapping/kinds.hpp"

namespace rh {

bool RowCopy::needs_answers(const Write& write) const {
    return upserts(write) || write.kind == WriteKind::DeleteIfPresent || !is_atomic() ||
           (write.kind != WriteKind::Insert && rows_.is_ambiguous(write.old_row));
}

WantedWrite RowCopy::first(Write& write) {
    if (deletes(write.kind)) return rows_.remove(write.old_row);
    has_tried_new_key_ = false;
    // With no key, nothing says that an inserted row is one that is there already.
    const bool may_exist = upserts(write) ? rows_.has_key() || write.change.operation != Operation::Insert
                                          : write.kind != WriteKind::Insert;
    return may_exist ? rows_.update(write.old_row, write.new_row, outcome(Written::Kind::Updated))
                     : rows_.create(write, outcome(Written::Kind::Inserted));
}

WantedWrite RowCopy::next(Write& write, std::uint64_t rows) {
    if (rows_.is_one(rows)) {
        rows_.require_unique_key(write.new_row);
        return {.outcome = outcome(Written::Kind::Updated)};
    }
    if (!upserts(write) && write.kind != WriteKind::DeleteIfPresent) rows_.fail_missing(write.old_row);
    if (deletes(write.kind)) return {.outcome = {Written::Kind::Deleted, 0}};
    if (!std::exchange(has_tried_new_key_, true) && !rows_.same_key(write.old_row, write.new_row))
        return rows_.update(write.new_row, write.new_row, outcome(Written::Kind::Updated));
    return rows_.create(write, outcome(Written::Kind::Inserted));
}

}  // namespace rh
