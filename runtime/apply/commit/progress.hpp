#pragma once

#include <map>
#include <string>
#include <vector>

#include "apply/commit/targets.hpp"
#include "apply/errors/verdicts.hpp"
#include "ports/source.hpp"
#include "state/bookmarks.hpp"

namespace rh {

/// How each target remembers what it has taken, which is what makes every change count exactly once.
///
///  1. A source gives each change a sequence, the same at every delivery, and each transaction's end a bookmark.
///  2. The bookmark is written in the target's own transaction, beside the rows, so both commit or neither does.
///  3. Only then is the source acknowledged, and allowed to forget.
///  4. A start reads the bookmarks from the targets, and the source begins at the one that is furthest behind.
///  5. A target that is ahead is not given the changes that its bookmark covers.
///
///     rows 1-100, bookmark 100, COMMIT, acknowledge | rows 101-200, bookmark 200  x  COMMIT  y  acknowledge
///
/// After a crash at x the target has 100, and 101 comes again. After one at y it has 200, so the source skips to 201,
/// although it was last told 100. A commit whose answer is lost is one or the other, and the stored bookmark says
/// which.
///
/// The base class remembers nothing, as for standard input.
class Progress {
public:
    virtual ~Progress() = default;

    /// Whether any target is ahead of the others, so that `has_taken` must be asked.
    [[nodiscard]] virtual bool is_uneven() const { return false; }
    [[nodiscard]] virtual bool has_taken(std::size_t /*target*/, const Change& /*change*/) const { return false; }
    /// This runtime has claimed parts of a shared source.
    virtual void take_over(const Bookmarks& /*claimed*/) {}
    virtual void reach(const Bookmark& /*bookmark*/) {}
    /// Writes how far it has come into the target's transaction.
    virtual void save(std::size_t /*target*/) {}
    [[nodiscard]] virtual const Bookmark* last_saved(std::size_t /*target*/) const { return nullptr; }
    /// Every target has committed this bookmark.
    virtual void pass(const Bookmark& /*bookmark*/) {}

    /// How a target that is ahead has set the change's source transaction aside; else null.
    [[nodiscard]] virtual const state::Verdict* verdict_on(const Change& /*change*/) const { return nullptr; }
    /// Writes into the target's transaction.
    virtual void add_verdict(std::size_t /*target*/, const state::Verdict& /*verdict*/) {}
};

class BookmarkProgress final : public Progress {
public:
    BookmarkProgress(Targets& targets, const std::string& subscription);

    /// As they were stored when this began.
    [[nodiscard]] const Bookmarks& loaded() const { return loaded_; }

    [[nodiscard]] bool is_uneven() const override { return !lead_.empty(); }
    [[nodiscard]] bool has_taken(std::size_t target, const Change& change) const override;
    void take_over(const Bookmarks& claimed) override;
    void reach(const Bookmark& bookmark) override;
    void save(std::size_t target) override;
    [[nodiscard]] const Bookmark* last_saved(std::size_t target) const override { return keepers_[target].last_saved; }
    void pass(const Bookmark& bookmark) override;
    [[nodiscard]] const state::Verdict* verdict_on(const Change& change) const override {
        return is_uneven() ? verdicts_.find(change.origin.part, change.origin.sequence) : nullptr;
    }
    void add_verdict(std::size_t target, const state::Verdict& verdict) override { verdicts_.add(target, verdict); }

    /// Between bursts: deletes the bookmarks that have outlived the source's retention. It looks only now and then.
    void prune(Source& source);

private:
    using ByPart = std::map<std::string, Bookmark, std::less<>>;

    struct Keeper {
        state::BookmarkTable table;
        ByPart stored;
        ByPart unsaved;
        const Bookmark* last_saved = nullptr;
    };

    void start_from(const Bookmarks& bookmarks);
    [[nodiscard]] bool is_all_committed() const;

    Targets& targets_;
    Bookmarks loaded_;
    std::vector<Keeper> keepers_;
    Verdicts verdicts_;
    Clock::time_point next_pruning_;
    /// For each part on which the targets differ, the sequence that each has reached.
    std::map<std::string, std::vector<std::uint64_t>, std::less<>> lead_;
};

Bookmark kept_copy(const BookmarkView& bookmark);
bool is_among(const std::vector<Bookmark>& stored, const Bookmark& bookmark);

}  // namespace rh
