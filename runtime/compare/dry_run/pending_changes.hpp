#pragma once

#include <functional>
#include <memory>

#include "compare/dry_run/dry_run.hpp"

namespace rh::comparison {

Bookmarks stored_bookmarks(DryRun& dry_run);

/// The changes that lie past some bookmarks. Reading them acknowledges nothing, joins no group and takes no lock.
class PendingChanges {
public:
    /// A PostgreSQL source keeps its changes from here on, so bookmarks that are read later are within reach.
    explicit PendingChanges(DryRun& dry_run);

    void start(Bookmarks bookmarks) { bookmarks_ = std::move(bookmarks); }
    /// Shows those that have come since the last call.
    void read(const std::function<void(const Batch&)>& take);

private:
    void advance(const Batch& batch);

    DryRun& dry_run_;
    Bookmarks bookmarks_;
    std::unique_ptr<Source> peek_;
    bool has_started_ = false;
};

}  // namespace rh::comparison
