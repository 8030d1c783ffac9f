#include "apply/progress.hpp"

#include <algorithm>
#include <utility>

namespace rh {

BookmarkProgress::BookmarkProgress(Deck& deck, const std::string& subscription) : deck_(deck) {
    for (std::size_t card = 0; card < deck.size(); ++card) {
        Keeper& keeper = keepers_.emplace_back(Keeper{{deck[card]->target(), subscription}});
        for (const Bookmark& bookmark : loaded_.emplace_back(keeper.table.load())) {
            keeper.stored[bookmark.part] = bookmark;
            lead_.try_emplace(bookmark.part, deck.size()).first->second[card] = bookmark.sequence;
        }
    }
    std::erase_if(lead_, [](const auto& part) {
        return std::equal(part.second.begin() + 1, part.second.end(), part.second.begin());
    });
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
        keeper.stored[part] = std::move(bookmark);
    }
}

Bookmark kept_copy(const BookmarkView& bookmark) {
    return {
        std::string(bookmark.part), bookmark.sequence, bookmark.offset, bookmark.line, bookmark.digest, bookmark.epoch,
        std::string(bookmark.state)};
}

}  // namespace rh
