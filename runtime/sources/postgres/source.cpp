#include <algorithm>
#include <future>

#include "sources/postgres/driver.hpp"
#include "sources/postgres/fetcher.hpp"
#include "sources/postgres/server/readiness.hpp"
#include "sources/postgres/stream/catch_up.hpp"
#include "sources/postgres/stream/replication.hpp"
#include "sources/postgres/stream/transactions.hpp"

namespace rh::postgres {
namespace {

/// Log that holds no change is confirmed through a bookmark like any other, so that the slot is never ahead of one.
/// That costs the targets a commit, which is why it is rare.
constexpr Duration between_idle_marks(5'000);
constexpr Duration between_busy_marks(500);
constexpr Lsn busy_bytes = 1 << 20;

class PostgresSource final : public Source {
public:
    PostgresSource(Catalog& catalog, const Limits& limits, bool follow)
        : catalog_(catalog),
          pipeline_(catalog.pipeline()),
          config_(settings_of(pipeline_)),
          limits_(limits),
          follow_(follow) {}

    void start(const Bookmarks& bookmarks) override {
        bookmarks_ = bookmarks;
        connection_.emplace(connect(config_));
        Problems problems;
        check_server(*connection_, pipeline_, problems);
        std::future<Connection> replication =
            std::async(std::launch::async, connect_for_replication, std::cref(config_));
        routing_.emplace(catalog_, bookmarks);
        const std::vector<RoutedTable*> routed = routing_->destinations_of(published_tables(*connection_, config_));
        check_rules(*connection_, pipeline_, routed, problems);
        require_none(problems);

        lapsed_ = routing_->lapse_all_but(routed);
        loader_.emplace(*routing_, limits_, config_.initial_refresh);
        loader_->plan(routed);
        if (!follow_ || loader_->has_work()) began_at_ = present_position(*connection_);
        replication_.emplace(replication.get());
        slot_deadline_ = Clock::now() + pipeline_.stream_lock_timeout;
    }

    State read(Batch& batch, Duration wait) override {
        if (!transport_) {
            if (open_stream(wait)) add_first_marks(batch);
            return State::More;
        }
        if (!is_time_to_load()) return read_stream(batch, wait);
        // Running dry lets the burst commit, so that a table that is finished stays so.
        return loader_->load(batch, transactions_->place(), wait) == Loader::Step::GroupEnded ? State::Dry
                                                                                              : State::More;
    }

    void acknowledge(const Bookmark& bookmark, bool /*ends_input*/) override {
        if (bookmark.part.empty()) transport_->confirm(position_of(bookmark));
    }

    std::optional<Row> fetch_absent(const Change& change, Arena& arena) override {
        if (!fetcher_) fetcher_.emplace(config_);
        return fetcher_->fetch(change, arena);
    }

    std::optional<Lag> lag(const Bookmarks& bookmarks) override {
        if (!connection_) connection_.emplace(connect(config_));
        const std::optional<Slot> slot = find_slot(*connection_, config_);
        if (!slot || slot->defect) return std::nullopt;
        const std::optional<StreamPosition> place = slowest_place(bookmarks);
        const Lsn end = flushed_position(*connection_);
        return Lag{end - std::min(end, place ? place->position : slot->confirmed), "bytes"};
    }

private:
    /// False where it has to be called again.
    bool open_stream(Duration wait) {
        if (creation_) {
            const std::optional<SlotCreation::Created> created = creation_->await(wait);
            if (!created) return false;
            creation_.reset();
            loader_->adopt(*created);
        }
        const std::optional<Slot> slot = find_slot(*connection_, config_);
        if (!slot) {
            const auto has_any = [](const std::vector<Bookmark>& of_target) { return !of_target.empty(); };
            if (std::any_of(bookmarks_.begin(), bookmarks_.end(), has_any)) throw Error(dropped_slot(config_));
            creation_.emplace(*replication_, config_);
            return false;
        }
        if (slot->defect) throw Error(*slot->defect);
        if (!is_free_in_time(*slot, config_, slot_deadline_)) return false;
        const StreamPosition place = place_to_resume(*connection_, config_, *slot, bookmarks_);
        transport_ = start_replication(*replication_, config_, place.position);
        if (!transport_) return false;
        // The server silently starts at the slot's own position where that is later.
        if (find_slot(*connection_, config_).value_or(Slot{}).confirmed != slot->confirmed) {
            fail(Fault::Transient, code::restart, "another reader has just moved the slot");
        }
        transport_ = with_catch_up(std::move(transport_), *connection_, pipeline_, limits_, place.position);
        transactions_.emplace(*connection_, *routing_, *loader_, limits_, place);
        return true;
    }

    void add_first_marks(Batch& batch) {
        // The stream must not move on without the news that some tables no longer follow it.
        for (const Bookmark& table : lapsed_) add_boundary(batch, table).has_sequel = true;
        mark(batch);
        loader_->add_kept(batch);
    }

    Boundary& mark(Batch& batch) {
        marked_at_ = Clock::now();
        return transactions_->mark(batch);
    }

    /// Tables that flow catch up first, since the rows to be loaded can refer to theirs.
    [[nodiscard]] bool is_time_to_load() const {
        if (!loader_->has_work() || transactions_->is_inside_one()) return false;
        return loader_->is_under_way() || !loader_->has_flowing_tables() ||
               transactions_->place().position >= began_at_;
    }

    /// Without `follow`: whether a commit at `position` is for the next run.
    [[nodiscard]] bool is_past_end(Lsn position) const {
        return !follow_ && !loader_->has_work() && position >= std::max(began_at_, loader_->last_snapshot());
    }

    [[nodiscard]] bool is_mark_due(bool is_awaited) const {
        const Lsn bytes = transactions_->unmarked_bytes();
        if (bytes == 0 || transactions_->is_inside_one()) return false;
        return is_awaited ||
               Clock::now() - marked_at_ >= (bytes >= busy_bytes ? between_busy_marks : between_idle_marks);
    }

    State read_stream(Batch& batch, Duration wait) {
        Transactions& transactions = *transactions_;
        transactions.begin_batch();
        bool has_waited = false;
        bool is_awaited = false;
        // Frames that add nothing to the batch must not keep the thread from stopping either.
        constexpr int most_frames = 16'384;
        for (int frames = 0; frames < most_frames && batch.bytes() < Batch::usual_bytes; ++frames) {
            if (!transactions.is_inside_one()) {
                if (is_past_end(transactions.place().position)) return end(batch);
                if (is_time_to_load()) return State::More;
            }
            if (const std::optional<Frame> frame = transport_->next()) {
                if (ends_run(*frame)) return end(batch);
                is_awaited = is_awaited || frame->wants_confirmation;
                transactions.take(*frame, batch);
            } else if (batch.empty() && !is_awaited && !std::exchange(has_waited, true)) {
                transport_->wait(wait);
            } else {
                if (is_mark_due(is_awaited)) mark(batch);
                return transport_->has_backlog() ? State::More : State::Dry;
            }
        }
        return State::More;
    }

    bool ends_run(const Frame& frame) {
        const std::optional<pgoutput::Begin> begin = follow_ ? std::nullopt : pgoutput::as_begin(frame.message);
        if (!begin || !is_past_end(begin->commit)) return false;
        transactions_->advance_to(begin->commit);
        return true;
    }

    State end(Batch& batch) {
        mark(batch).ends_input = true;
        return State::End;
    }

    Catalog& catalog_;
    const PipelineConfig& pipeline_;
    const SourceSettings& config_;
    const Limits& limits_;
    const bool follow_;

    Bookmarks bookmarks_;
    std::vector<Bookmark> lapsed_;
    Lsn began_at_ = 0;
    Clock::time_point slot_deadline_;
    Clock::time_point marked_at_;

    std::optional<Connection> connection_;
    std::optional<Connection> replication_;  ///< Until the transport takes it over.
    std::optional<SlotCreation> creation_;
    std::optional<TableRouting> routing_;
    std::optional<Loader> loader_;
    std::unique_ptr<Transport> transport_;
    std::optional<Transactions> transactions_;
    std::optional<Fetcher> fetcher_;
};

}  // namespace

std::unique_ptr<Source> Driver::open(const PipelineConfig& /*pipeline*/, const Limits& limits, Catalog& catalog,
                                     bool follow) const {
    return std::make_unique<PostgresSource>(catalog, limits, follow);
}

}  // namespace rh::postgres
