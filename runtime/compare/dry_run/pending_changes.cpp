#include "compare/dry_run/pending_changes.hpp"

#include <algorithm>

#include "drivers/drivers.hpp"
#include "drivers/servers.hpp"

namespace rh::comparison {

Bookmarks stored_bookmarks(DryRun& dry_run) {
    Bookmarks bookmarks;
    for (std::size_t index = 0; index < dry_run.pipeline().targets.size(); ++index)
        bookmarks.push_back(state::BookmarkTable(dry_run.target(index).real(), dry_run.pipeline().name).load());
    return bookmarks;
}

PendingChanges::PendingChanges(DryRun& dry_run) : dry_run_(dry_run) {
    if (dry_run.pipeline().source->kind == SourceKind::Postgres)
        peek_ = open_postgres_peek(dry_run.pipeline(), dry_run.limits(), dry_run.catalog());
}

void PendingChanges::read(const std::function<void(const Batch&)>& take) {
    // The other sources end for good, so they are opened again where they ended.
    const std::unique_ptr<Source> opened =
        peek_ ? nullptr
              : BuiltInDrivers().open_source(dry_run_.pipeline(), dry_run_.limits(), dry_run_.catalog(), false);
    Source& source = peek_ ? *peek_ : *opened;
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
                of_target.push_back(kept_copy(reached));
            } else if (known->sequence <= reached.sequence) {
                *known = kept_copy(reached);
            }
        }
    }
}

}  // namespace rh::comparison
