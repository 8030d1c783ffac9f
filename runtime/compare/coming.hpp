#pragma once

#include <functional>
#include <memory>

#include "compare/rehearsal.hpp"

namespace rh::comparison {

Bookmarks stored_bookmarks(Rehearsal& rehearsal);

/// The changes that lie past some bookmarks. Reading them acknowledges nothing, joins no group and takes no lock.
class Coming {
public:
    /// A PostgreSQL source keeps its changes from here on, so bookmarks that are read later are within reach.
    explicit Coming(Rehearsal& rehearsal);

    void start(Bookmarks bookmarks) { bookmarks_ = std::move(bookmarks); }
    /// Shows those that have come since the last call.
    void read(const std::function<void(const Batch&)>& take);

private:
    void advance(const Batch& batch);

    Rehearsal& rehearsal_;
    Bookmarks bookmarks_;
    std::unique_ptr<Source> peek_;
    bool has_started_ = false;
};

}  // namespace rh::comparison
