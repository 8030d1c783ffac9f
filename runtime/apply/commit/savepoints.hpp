#pragma once

#include <cstddef>
#include <vector>

namespace rh {

class TargetTransaction;

/// A stack of places to which work can be taken back, across all the targets of a subscription and its nested maps.
/// A savepoint costs nothing until a target writes under it: only then does that target set a savepoint.
class SavepointStack {
public:
    [[nodiscard]] std::size_t depth() const { return depth_; }
    /// A target has set its first savepoint.
    void watch(TargetTransaction& target) { armed_.push_back(&target); }

private:
    friend class Savepoint;

    std::size_t depth_ = 0;
    std::vector<TargetTransaction*> armed_;
};

/// One place on that stack. If it is neither kept nor undone, every target that wrote under it is aborted.
class Savepoint {
public:
    explicit Savepoint(SavepointStack& savepoints) : savepoints_(savepoints), level_(++savepoints.depth_) {}
    ~Savepoint() {
        if (savepoints_.depth_ >= level_) end(End::Abort);
    }
    Savepoint(const Savepoint&) = delete;
    Savepoint& operator=(const Savepoint&) = delete;

    [[nodiscard]] std::size_t level() const { return level_; }
    void keep() { end(End::Keep); }
    void undo() { end(End::Undo); }

private:
    enum class End { Keep, Undo, Abort };

    void end(End how) {
        if (!savepoints_.armed_.empty()) end_savepoints(how);
        savepoints_.depth_ = level_ - 1;
    }
    void end_savepoints(End how);

    SavepointStack& savepoints_;
    std::size_t level_;
};

}  // namespace rh
