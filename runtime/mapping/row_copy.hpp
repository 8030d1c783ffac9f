#pragma once

#include "mapping/rows.hpp"

namespace rh {

/// Keeps one row in the target for each row of the source: `standard`, and `adaptive`, which forgives a row that is
/// there already or is missing.
class RowCopy : public Mapping {
public:
    explicit RowCopy(const MappingParts& parts)
        : rows_(parts), is_adaptive_(parts.rule.mapping == MappingKind::Adaptive) {}

    Written write(const Write& write) override;
    Written clear(const Change& change, Arena& arena) override;
    [[nodiscard]] bool is_atomic() const override { return rows_.is_atomic(); }

protected:
    Rows rows_;

private:
    bool is_adaptive_;
};

}  // namespace rh
