#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/batch.hpp"

namespace rh {

/// How far a source is ahead of its bookmarks, for `status`.
struct Lag {
    std::uint64_t amount = 0;
    std::string unit;  ///< `bytes` or `messages`.
};

/// A table whose changes the stream could not go on with.
struct Divergence {
    std::string part;     ///< Of its bookmark.
    std::string reason;   ///< To follow its name.
    bool is_sure = true;  ///< If not, what it waits for is merely due.
};

/// A stream of changes. `start` and `read` are called on the reading thread, `acknowledge` on the applying one.
/// After a transient fault the source is thrown away and a new one starts from the bookmarks.
class Source {
public:
    enum class State {
        More,
        Dry,  ///< Nothing more for now. Only a source that is followed runs dry.
        End,  ///< The last boundary has been given.
    };

    virtual ~Source() = default;

    /// False for standard input, which can neither resume nor be read again.
    [[nodiscard]] virtual bool has_bookmark() const { return true; }

    /// Comes before `start`. A source that `can_load` leaves out the changes to the tables that are being refreshed,
    /// given for each target, and gives them later. It throws a transient fault once `are_unchanged` is false.
    virtual void pause(const std::vector<std::vector<std::string>>& /*tables*/,
                       std::function<bool()> /*are_unchanged*/) {}
    virtual void start(const Bookmarks& bookmarks) = 0;

    /// Fills an empty batch. It returns within about `wait` when nothing comes, so that the thread can stop.
    /// What it added before it throws is still applied.
    virtual State read(Batch& batch, std::chrono::milliseconds wait) = 0;

    /// Says that a part is safe as far as `bookmark`, at the moment that the source's scope sets. `ends_input` tells
    /// that all of its input has succeeded, which is when `on_success` acts.
    virtual void acknowledge(const Bookmark& bookmark, bool ends_input) = 0;

    /// How long the bookmark of a finished part is kept. Nothing means for ever.
    [[nodiscard]] virtual std::optional<std::chrono::days> retention() const { return std::nullopt; }
    /// On the applying thread: forgets those of the `old` parts that it no longer needs, and returns them.
    virtual std::vector<std::string> expire(const Bookmarks& /*committed*/, const std::set<std::string>& /*old*/) {
        return {};
    }

    /// For `on_absent: fetch`, on the applying thread: the change's after image with its absent columns read from the
    /// source, in `arena`. Nothing where the source cannot tell them.
    virtual std::optional<Row> fetch_absent(const Change& /*change*/, Arena& /*arena*/) { return std::nullopt; }

    /// Comes before `start`: the operator has accepted whatever a migration would stop for.
    virtual void approve_migrations() {}
    /// The same: these tables are being compared, so until that `is_over` their doubts are no reason to start anew.
    virtual void postpone(const std::set<std::string>& /*parts*/, const std::function<bool()>& /*is_over*/) {}
    /// Throws a transient fault where a migration that has not been followed may be the cause of a failure: of a change
    /// that the target has `refused`, or else of the stream. It is called on the applying thread.
    virtual void require_no_migration(const Change* /*refused*/, const Failure& /*failure*/) {}
    /// These two are for after the reading. Whether it has ended only so that the targets can be migrated,
    [[nodiscard]] virtual bool must_restart() const { return false; }
    /// and what that has to know.
    virtual std::vector<Divergence> divergences() { return {}; }

    /// Looks at the source without starting or changing it. Nothing where it cannot be told.
    virtual std::optional<Lag> lag(const Bookmarks& bookmarks) = 0;
};

/// The rows that reload one rule of `tables:`.
class RefreshRows {
public:
    virtual ~RefreshRows() = default;

    /// Known before any row is read.
    [[nodiscard]] virtual const SourceTable& table() const = 0;

    /// Fills a batch with inserts whose delivery is Refresh, numbered from 1 in `record_number` and
    /// `sequence`, and with no boundary. False at the end, where the batch can still hold rows.
    virtual bool read(Batch& batch) = 0;

    /// For the begin, the clear and the end.
    [[nodiscard]] virtual Origin origin_of_steps(Arena& /*arena*/) const { return {.position = "refresh"}; }

    /// Where the rows come from the stream's own source: their position in the stream. It is saved with them, and
    /// a runtime that is streaming then starts again from the bookmarks.
    [[nodiscard]] virtual std::optional<Bookmark> bookmark(const std::vector<Bookmark>& /*stored*/) const {
        return std::nullopt;
    }
    /// Whether the stream has yet to load this table into the target whose bookmarks are `stored`.
    [[nodiscard]] virtual bool awaits_load(const std::vector<Bookmark>& /*stored*/) const { return false; }
    /// Whether it is one of the tables of a load that has begun and not ended.
    [[nodiscard]] virtual bool is_being_loaded(const std::vector<Bookmark>& /*stored*/) const { return false; }

    /// A migration that the target has to follow before these rows fit it, to follow the table's name; else empty.
    [[nodiscard]] virtual std::string pending_migration() const { return {}; }
    /// From 0 to 1; nothing where the size is not known.
    [[nodiscard]] virtual std::optional<double> progress() const = 0;
};

}  // namespace rh
