#pragma once

#include <functional>
#include <memory>

#include "compare/dry_run/dry_run.hpp"

namespace rh::comparison {

Bookmarks stored_bookmarks(DryRun& dry_run);

/// The changes that lie past some bookmarks. Reading them acknowledges nothing, joins no group and takes no lock.
class PendingChanges {
public:
    /// Pins the source where it forgets, so bookmarks that are read later are within reach.
    explicit PendingChanges(DryRun& dry_run);

    void start(Bookmarks bookmarks) { bookmarks_ = std::move(bookmarks); }
    /// Shows those that have come since the last call.
    void read(const std::function<void(const Batch&)>& take);

private:
    [[nodiscard]] const SourceDriver& driver() const { return *dry_run_.pipeline().source->driver; }
    void advance(const Batch& batch);

    DryRun& dry_run_;
    Bookmarks bookmarks_;
    std::unique_ptr<Source> pinned_;
    bool has_started_ = false;
};

}  // namespace rh::comparison
