#include "apply/session.hpp"

namespace rh {

Session::Session(Runtime& runtime, const MapConfig& map, Report& report)
    : runtime_(runtime),
      map_(map),
      deck_(open_deck(runtime, map, marks_, report.own)),
      nest_(runtime, map, marks_, report),
      applier_(runtime, map, deck_, marks_, nest_, report.own) {}

// The exits are told of the rollback, so it comes while they are still there.
Session::~Session() {
    roll_back();
}

void Session::lock_stream() {
    std::vector<Target*> targets;
    for (const std::unique_ptr<Card>& card : deck_) targets.push_back(&card->target());
    rh::lock_stream(runtime_, map_, targets);
}

void Session::set_up() {
    for (const std::unique_ptr<Card>& card : deck_) card->set_up(false);
    applier_.prepare_declared();
    for (const std::unique_ptr<Card>& card : deck_) card->commit();
}

void Session::set_up_own_tables() {
    for (const std::unique_ptr<Card>& card : deck_) {
        card->set_up(false);
        card->commit();
    }
}

void Session::commit(Card& card) {
    nest_.before_commit();
    card.commit();
    nest_.after_commit();
}

void Session::roll_back() noexcept {
    nest_.roll_back();
    for (const std::unique_ptr<Card>& card : deck_) card->rollback();
}

}  // namespace rh
