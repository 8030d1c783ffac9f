#include "apply/progress.hpp"

#include <algorithm>
#include <utility>

namespace rh {

BookmarkProgress::BookmarkProgress(Deck& deck, const std::string& subscription) : deck_(deck) {
    for (const std::unique_ptr<Card>& card : deck) {
        loaded_.push_back(keepers_.emplace_back(Keeper{{card->target(), subscription}}).table.load());
    }
    start_from(loaded_);
}

void BookmarkProgress::take_over(const Bookmarks& claimed) {
    for (std::size_t card = 0; card < claimed.size(); ++card) {
        for (const Bookmark& bookmark : claimed[card]) {
            if (!keepers_[card].unsaved.contains(bookmark.part)) continue;
            fail(Fault::Passing, code::restart, "a partition was lost and claimed again within one burst");
        }
        // The former owner may have held changes of these parts.
        deck_[card]->read_held_keys_again();
    }
    start_from(claimed);
}

void BookmarkProgress::start_from(const Bookmarks& bookmarks) {
    std::map<std::string, std::vector<std::uint64_t>> sequences;
    for (std::size_t card = 0; card < bookmarks.size(); ++card) {
        for (const Bookmark& bookmark : bookmarks[card]) {
            keepers_[card].stored[bookmark.part] = bookmark;
            sequences.try_emplace(bookmark.part, deck_.size()).first->second[card] = bookmark.sequence;
        }
    }
    for (auto& [part, reached] : sequences) {
        if (std::equal(reached.begin() + 1, reached.end(), reached.begin())) {
            lead_.erase(part);
        } else {
            lead_[part] = std::move(reached);
        }
    }
}

bool BookmarkProgress::has_taken(std::size_t card, const Change& change) const {
    const auto part = lead_.find(std::string_view(change.origin.part));
    return part != lead_.end() && part->second[card] != 0 && change.origin.sequence <= part->second[card];
}

void BookmarkProgress::reach(const BookmarkView& bookmark) {
    for (Keeper& keeper : keepers_) keeper.unsaved[std::string(bookmark.part)] = kept_copy(bookmark);
}

void BookmarkProgress::save(std::size_t card) {
    Keeper& keeper = keepers_[card];
    for (auto& [part, bookmark] : std::exchange(keeper.unsaved, {})) {
        const auto stored = keeper.stored.find(part);
        const Bookmark* former = stored != keeper.stored.end() ? &stored->second : nullptr;
        if (former != nullptr && former->sequence > bookmark.sequence) continue;
        deck_[card]->enter();
        deck_[card]->protect();
        keeper.table.save(bookmark, former);
        keeper.last_saved = &(keeper.stored[part] = std::move(bookmark));
    }
}

bool is_among(const std::vector<Bookmark>& stored, const Bookmark& bookmark) {
    return std::any_of(stored.begin(), stored.end(), [&](const Bookmark& own) {
        return own.part == bookmark.part && own.sequence == bookmark.sequence && own.offset == bookmark.offset &&
               own.state == bookmark.state;
    });
}

Bookmark kept_copy(const BookmarkView& bookmark) {
    return {
        std::string(bookmark.part), bookmark.sequence, bookmark.offset, bookmark.line, bookmark.digest, bookmark.epoch,
        std::string(bookmark.state)};
}

}  // namespace rh
