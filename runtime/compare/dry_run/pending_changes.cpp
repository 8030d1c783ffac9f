#include "compare/dry_run/pending_changes.hpp"

#include <algorithm>

namespace rh::comparison {

Bookmarks stored_bookmarks(DryRun& dry_run) {
    Bookmarks bookmarks;
    for (std::size_t index = 0; index < dry_run.pipeline().targets.size(); ++index)
        bookmarks.push_back(state::BookmarkTable(dry_run.target(index).real(), dry_run.pipeline().name).load());
    return bookmarks;
}

PendingChanges::PendingChanges(DryRun& dry_run)
    : dry_run_(dry_run), pinned_(driver().pin(dry_run.pipeline(), dry_run.limits(), dry_run.catalog())) {}

void PendingChanges::read(const std::function<void(const Batch&)>& take) {
    // A source that is not pinned ends for good, so it is opened again where it ended.
    const std::unique_ptr<Source> opened =
        pinned_ ? nullptr : driver().peek(dry_run_.pipeline(), dry_run_.limits(), dry_run_.catalog());
    Source& source = pinned_ ? *pinned_ : *opened;
    if (opened || !std::exchange(has_started_, true)) source.start(bookmarks_);
    constexpr Duration longest_wait(100);
    Batch batch;
    for (auto state = Source::State::More; state != Source::State::End; batch.clear()) {
        dry_run_.require_no_stop();
        state = source.read(batch, longest_wait);
        take(batch);
        if (opened) advance(batch);
    }
}

void PendingChanges::advance(const Batch& batch) {
    for (std::size_t index = 0; index < batch.boundaries.size(); ++index) {
        const BookmarkView& reached = batch.boundaries[index].bookmark;
        if (index + 1 < batch.boundaries.size() && batch.boundaries[index + 1].bookmark.part == reached.part) continue;
        for (std::vector<Bookmark>& of_target : bookmarks_) {
            const auto known = std::find_if(of_target.rbegin(), of_target.rend(),
                                            [&](const Bookmark& bookmark) { return bookmark.part == reached.part; });
            if (known == of_target.rend()) {
                of_target.push_back(batch.boundaries[index].whole_bookmark());
            } else if (known->sequence <= reached.sequence) {
                *known = batch.boundaries[index].whole_bookmark();
            }
        }
    }
}

}  // namespace rh::comparison
