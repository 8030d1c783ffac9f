#pragma once

#include "ports/target.hpp"

namespace rh {

/// A table that has no rows and keeps none.
class EmptyTable : public TargetTable {
public:
    void insert(Row /*row*/) override {}
    std::uint64_t update(Row /*match*/, Row /*values*/, Reach /*reach*/) override { return 0; }
    std::uint64_t remove(Row /*match*/, Reach /*reach*/) override { return 0; }
    void clear() override {}
    bool find(Row /*match*/, MutableRow /*out*/, Arena& /*arena*/, RowLock /*lock*/) override { return false; }
    std::uint64_t count(Row /*match*/) override { return 0; }
    void scan(Row /*match*/, const Page& /*page*/, const std::function<void(Row)>& /*take*/) override {}
};

}  // namespace rh
