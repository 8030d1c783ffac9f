#pragma once

#include <cstddef>
#include <vector>

namespace rh {

class Card;

/// A stack of places to which work can be taken back, across all the targets of a subscription and its nested maps.
/// A mark costs nothing until a card writes under it: only then does that card set a savepoint.
class Marks {
public:
    [[nodiscard]] std::size_t depth() const { return depth_; }
    /// A card has set its first savepoint.
    void watch(Card& card) { armed_.push_back(&card); }

private:
    friend class Mark;

    std::size_t depth_ = 0;
    std::vector<Card*> armed_;
};

/// One place on that stack. If it is neither kept nor undone, every card that wrote under it is spoilt.
class Mark {
public:
    explicit Mark(Marks& marks) : marks_(marks), level_(++marks.depth_) {}
    ~Mark() {
        if (marks_.depth_ >= level_) end(End::Spoil);
    }
    Mark(const Mark&) = delete;
    Mark& operator=(const Mark&) = delete;

    [[nodiscard]] std::size_t level() const { return level_; }
    void keep() { end(End::Keep); }
    void undo() { end(End::Undo); }

private:
    enum class End { Keep, Undo, Spoil };

    void end(End how) {
        if (!marks_.armed_.empty()) end_savepoints(how);
        marks_.depth_ = level_ - 1;
    }
    void end_savepoints(End how);

    Marks& marks_;
    std::size_t level_;
};

}  // namespace rh
