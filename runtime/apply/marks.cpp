#include "apply/marks.hpp"

#include "apply/card.hpp"

namespace rh {

void Mark::end_savepoints(End how) {
    for (Card* card : marks_.armed_) {
        if (!card->has_savepoint(level_)) continue;
        if (how == End::Keep) card->keep(level_);
        if (how == End::Undo) card->undo(level_);
        if (how == End::Spoil) card->spoil();
    }
    std::erase_if(marks_.armed_, [](Card* card) { return card->stop_being_watched_if_idle(); });
}

}  // namespace rh
