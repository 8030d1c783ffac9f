#pragma once

#include <functional>
#include <optional>

#include "apply/progress.hpp"
#include "apply/settler.hpp"

namespace rh {

/// What a map's commits mean to the maps above and below it.
class Surroundings {
public:
    virtual ~Surroundings() = default;

    /// A card that is left open when its map ends, for the outermost caller to commit.
    [[nodiscard]] virtual bool defers(const Card& /*card*/) const { return false; }
    virtual void before_commit() {}
    virtual void after_commit() {}
    /// Every target has committed all that was read, with a bookmark that keeps it from being read again.
    virtual void after_passing() {}
    /// The map has failed, and its own cards have taken their `on_failure` action.
    virtual void after_failure(bool /*targets_are_sound*/) noexcept {}
};

/// All that bursts are applied with. It outlives them.
struct Stage {
    Applier& applier;
    Announcer& announcer;
    FailureMemory& memory;
    Surroundings& surroundings;
    Watcher* watcher = nullptr;  ///< Only the outermost map has one.
};

/// Cuts a map into bursts, and commits or rolls back each target as its scope and `on_failure` say. Every command
/// that applies a stream of changes goes through here.
class Bursts {
public:
    /// Told of a bookmark once every target has committed it, and whether it ends a map.
    using Committed = std::function<void(const Bookmark&, bool)>;

    Bursts(const Stage& stage, const BurstConfig& config, Progress& progress, Committed committed = {});

    /// False where it gave up on a request to stop. A failure is thrown, after the cards have acted on it.
    bool take(const Batch& batch);

    /// Ends the burst, which must be between two source transactions.
    void finish(bool ends_map);
    /// The source has run dry, so there is no backlog to make large bursts for.
    void shrink();
    /// Acts on a failure that did not come from a change, and throws it.
    [[noreturn]] void fail_with(const Error& error);

    [[nodiscard]] bool can_finish() const { return has_work_ && !is_in_transaction_; }
    [[nodiscard]] bool has_work() const { return has_work_; }
    /// Whether a stop would now lose changes that the source has been told to forget.
    [[nodiscard]] bool must_go_on() const { return is_acknowledged_early_ && is_in_transaction_; }
    [[nodiscard]] Watcher* watcher() const { return watcher_; }
    [[nodiscard]] std::uint64_t finished() const { return finished_; }
    /// How long this burst waits for more on a dry source.
    [[nodiscard]] Duration latency() const;
    /// How many of the latest batches must be kept.
    [[nodiscard]] std::size_t batches_kept() const { return settler_.batches_kept(); }

    /// Finishes with them, so that they can be freed.
    void let_go_of_batches();
    /// The same after an exception, where the burst will not be finished.
    void drop_batches() noexcept { settler_.discard_chunk(); }

private:
    bool take_transactions(const Batch& batch);
    void apply_up_to(const Batch& batch, std::size_t end, std::size_t boundary);
    void look_ahead(const Batch& batch, std::size_t boundary);
    [[nodiscard]] bool is_left_out(const Change& change) const;
    void count_record(const Change& change);
    void count_omissions(const Batch& batch, std::size_t boundary);
    void keep_pace();
    void reach(const Boundary& boundary);
    void keep_last_bookmark();
    [[nodiscard]] bool is_full() const;
    void commit_cards(bool ends_map);
    void commit(std::size_t card);
    void acknowledge(bool ends_map);
    void close_cards(const Error& error, std::optional<std::size_t> at_card);
    void act_on_failure(std::size_t card);

    Applier& applier_;
    Deck& deck_;
    Announcer& announcer_;
    FailureMemory& memory_;
    Surroundings& surroundings_;
    Watcher* watcher_;
    bool is_acknowledged_early_;
    const BurstConfig& config_;
    Progress& progress_;
    Committed committed_;
    Settler settler_;

    std::uint64_t most_updates_;  ///< In an automatic burst.
    std::uint64_t burst_size_;
    std::uint64_t finished_ = 0;
    std::uint64_t records_ = 0;
    std::uint64_t updates_ = 0;
    Intake intake_;
    bool has_work_ = false;
    bool is_in_transaction_ = false;
    bool ended_on_commit_mark_ = false;
    Clock::time_point began_;
    std::int64_t source_time_ = 0;  ///< Of the burst's last change.
    Clock::time_point next_turn_;
    std::optional<Error> failure_;
    bool has_acted_on_failure_ = false;

    std::size_t next_change_ = 0;
    std::size_t next_omission_ = 0;
    std::size_t previewed_ = 0;
    const BookmarkView* last_bookmark_ = nullptr;
    std::map<std::string, Bookmark> unacknowledged_;
    std::optional<Bookmark> latest_;
    std::optional<std::pair<std::uint64_t, std::uint64_t>> last_record_;
};

}  // namespace rh
