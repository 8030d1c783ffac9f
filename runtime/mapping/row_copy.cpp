#include "mapping/row_copy.hpp"

#include "mapping/kinds.hpp"

namespace rh {

Written RowCopy::write(const Write& write) {
    if (deletes(write.kind)) {
        if (rows_.remove(write.old_row)) return {Written::Kind::Deleted};
        if (!is_adaptive_ && write.kind == WriteKind::Delete) rows_.fail_missing(write.old_row);
        return {Written::Kind::Deleted, 0};
    }
    if (is_adaptive_ || write.kind == WriteKind::Upsert) {
        const bool created = rows_.upsert(write);
        if (is_adaptive_) return {Written::Kind::Merged};
        return {created ? Written::Kind::Inserted : Written::Kind::Updated};
    }
    if (write.kind == WriteKind::Insert) {
        rows_.create(write);
        return {Written::Kind::Inserted};
    }
    if (!rows_.update(write.old_row, write.new_row)) rows_.fail_missing(write.old_row);
    return {Written::Kind::Updated};
}

Written RowCopy::clear(const Change& /*change*/, Arena& /*arena*/) {
    rows_.remove_own();
    return {Written::Kind::Cleared};
}

}  // namespace rh
