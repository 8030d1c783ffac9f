#pragma once

#include "apply/nest.hpp"

namespace rh {

/// A map with its targets connected and its exits set up. After a fault it is thrown away whole, and a new one starts
/// from what the targets hold: that is also how a commit whose reply was lost is settled.
class Session {
public:
    Session(Runtime& runtime, const MapConfig& map, Report& report);
    ~Session();

    void lock_stream();
    /// Creates the runtime's own tables and those that have a definition, and commits that.
    void set_up();
    void set_up_own_tables();

    Applier& applier() { return applier_; }
    Deck& deck() { return deck_; }
    Surroundings& surroundings() { return nest_; }

    /// Commits one card outside any burst, with the nested maps that wait for it.
    void commit(Card& card);
    void roll_back() noexcept;

private:
    Runtime& runtime_;
    const MapConfig& map_;
    Marks marks_;
    Deck deck_;
    Nest nest_;
    Applier applier_;
};

}  // namespace rh
