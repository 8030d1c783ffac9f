#include "apply/nest.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "apply/stream.hpp"
#include "format/stored_change.hpp"
#include "store/calls.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// Of a longer burst the later calls stay in the target, so that memory stays flat.
constexpr std::size_t most_passing_calls = 200'000;

std::uint64_t held_or_waiting(const Summary& summary) {
    const Counts total = summary.total();
    return total.held + total.waiting;
}

bool defers_anything(const MapConfig& map) {
    return map.source || std::any_of(map.targets.begin(), map.targets.end(),
                                     [](const TargetConfig& target) { return target.scope == Scope::Map; });
}

bool has_committed(Card& card, const std::string& map, const Bookmark& bookmark) {
    return !card.is_open() && is_among(store::BookmarkTable(card.target(), map).load(), bookmark);
}

}  // namespace

struct Nest::Map {
    Map(Runtime& runtime, const MapConfig& its_config, Marks& marks, Summary& its_summary)
        : config(its_config),
          summary(its_summary),
          announcer(summary),
          deck(open_deck(runtime, config, marks, summary)) {}

    const MapConfig& keeping_its_files() {
        if (!keeping) keeping.emplace(config).source->on_success = OnSuccess::Keep;
        return *keeping;
    }

    const MapConfig& config;
    std::optional<MapConfig> keeping;
    Summary& summary;
    Announcer announcer;
    FailureMemory memory;
    Deck deck;
    std::vector<store::CallTable> calls;
    /// The ids of the calls that the outermost map has made since its last passing.
    std::vector<std::string> passing_calls;
    /// One for each run of this map that is in progress, since a map can run itself.
    std::deque<Applier> appliers;
    std::size_t running = 0;
    /// What the summary had read before the runs that are not committed yet.
    std::optional<Intake> committed_intake;
};

/// The surroundings of one run of a nested map.
class Nest::Within final : public Surroundings {
public:
    Within(Nest& nest, Map& map) : nest_(nest), map_(map), is_inside_itself_(map.running++ > 0) {
        nest.runs_.push_back({&map.config, nest.runs_.empty() ? &nest.outermost_ : nest.runs_.back().reader});
    }
    ~Within() override {
        nest_.runs_.pop_back();
        --map_.running;
    }

    [[nodiscard]] bool defers(const Card& card) const override {
        return is_inside_itself_ || card.config().scope == Scope::Map;
    }

private:
    Nest& nest_;
    Map& map_;
    bool is_inside_itself_;
};

/// Has each target remember a call by its id.
///
/// A target that has taken a call does not show it to its exits again. So the runs that those made, which a failure
/// above can still roll back, are stored with the call and made again from there.
class Nest::CallProgress final : public Progress {
public:
    CallProgress(Nest& nest, Map& map, std::string call_id)
        : map_(map), call_id_(std::move(call_id)), run_(nest.runs_.back()) {
        for (store::CallTable& calls : map.calls) stored_.push_back(calls.find(call_id_));
    }

    [[nodiscard]] const std::vector<std::optional<std::string>>& stored() const { return stored_; }
    [[nodiscard]] bool is_uneven() const override { return true; }
    [[nodiscard]] bool has_taken(std::size_t card, const Change& /*change*/) const override {
        return stored_[card].has_value();
    }
    void reach(const BookmarkView& /*bookmark*/) override { is_whole_ = true; }

    void save(std::size_t card) override {
        if (!is_whole_ || stored_[card]) return;
        map_.deck[card]->enter();
        map_.deck[card]->protect();
        map_.calls[card].add(call_id_, run_.reader->name, run_.follow_ups);
        stored_[card].emplace();
    }

private:
    Map& map_;
    std::string call_id_;
    const Run& run_;
    std::vector<std::optional<std::string>> stored_;
    bool is_whole_ = false;
};

Nest::Nest(Runtime& runtime, const MapConfig& outermost, Marks& marks, Report& report)
    : runtime_(runtime),
      outermost_(outermost),
      marks_(marks),
      report_(report),
      any_map_defers_(std::any_of(runtime.config.maps.begin(), runtime.config.maps.end(), defers_anything)),
      held_before_(held_or_waiting(report.own)) {}

Nest::~Nest() = default;

std::optional<Failure> Nest::run(std::string_view name, std::optional<std::span<const NamedValue>> row,
                                 const Origin& origin) {
    Map& map = open(name);
    if (!row) {
        note_follow_up(map, nullptr);
        return enter(map, [&](const Stage& stage) { take_source(map, stage); });
    }
    // The id names only the nearest caller, since that is where a replay of one of its held changes starts.
    const std::string& caller = runs_.empty() ? outermost_.name : runs_.back().map->name;
    Origin own = origin;
    own.digest = XXH3_64bits_withSeed(caller.data(), caller.size(), origin.digest);
    return enter(map, [&](const Stage& stage) {
        Batch batch;
        const std::vector<TableConfig>& entries = map.config.tables;
        for (std::size_t entry = 0; entry < entries.size(); ++entry) {
            if (entries[entry].source != entries.front().source) continue;
            stage.applier.catalog().add_named(batch, entry, Operation::Insert, Delivery::Streamed, std::nullopt, row,
                                              own);
        }
        take_row(map, stage, batch);
    });
}

Nest::Map& Nest::open(std::string_view name) {
    if (const auto known = maps_.find(name); known != maps_.end()) return *known->second;
    std::vector<std::string> names;
    for (const MapConfig& config : runtime_.config.maps) {
        names.push_back(config.name);
        if (config.name != name) continue;
        auto map = std::make_unique<Map>(runtime_, config, marks_, report_.nested[config.name]);
        for (const std::unique_ptr<Card>& card : map->deck) {
            card->set_up(true);
            card->commit();
            map->calls.emplace_back(card->target(), config.name);
        }
        return *maps_.emplace(name, std::move(map)).first->second;
    }
    fail(Fault::Row, code::misuse, fmt::format("run: there is no map {}", name),
         names.empty() ? "define it under `maps:`" : "name one of " + join(names));
}

template <class Work>
std::optional<Failure> Nest::enter(Map& map, Work work) {
    if (runs_.size() >= runtime_.config.limits.run_depth) {
        fail(Fault::Row, code::limit, fmt::format("run: maps are nested more than {} deep", runs_.size()),
             "see that the exits stop running each other, or raise `limits.run_depth`");
    }
    if (map.appliers.size() == map.running)
        map.appliers.emplace_back(runtime_, map.config, map.deck, marks_, *this, map.summary);
    Applier& applier = map.appliers[map.running];

    Mark mark(marks_);
    for (const std::unique_ptr<Card>& card : map.deck) {
        const bool follows_callers = card->config().scope == Scope::Map && !card->config().commit_on_failure;
        if (map.running == 0 && !follows_callers) card->ignore_open_marks();
    }
    if (!map.committed_intake) map.committed_intake = map.summary.intake;
    Within within(*this, map);
    try {
        work(Stage{applier, map.announcer, map.memory, within});
    } catch (const Error& error) {
        if (error.failure().fault != Fault::Row) throw;
        mark.undo();
        for (const std::unique_ptr<Card>& card : map.deck) card->set_closed(false);
        return error.failure();
    }
    mark.keep();
    return std::nullopt;
}

void Nest::take_row(Map& map, const Stage& stage, Batch& batch) {
    if (batch.changes.empty()) return;
    const std::string call_id = change_id(map.config.name, batch.changes.front().origin);
    if (runs_.size() == 1 && map.passing_calls.size() < most_passing_calls) map.passing_calls.push_back(call_id);
    CallProgress progress(*this, map, call_id);
    for (const std::optional<std::string>& follow_ups : progress.stored()) {
        if (follow_ups) repeat(*follow_ups);
    }
    batch.boundaries.push_back(
        {.end = static_cast<std::uint32_t>(batch.changes.size()), .records = 1, .ends_map = true});
    Bursts(stage, map.config.burst, progress).take(batch);
    note_follow_up(map, &batch.changes.front());
}

void Nest::take_source(Map& map, const Stage& stage) {
    if (!map.config.source) {
        fail(Fault::Row, code::misuse,
             fmt::format("run: the map {} has no source, and was given no row", map.config.name),
             "pass a row, or give the map a `source`");
    }
    runs_.back().reader = &map.config;
    // A bookmark has no room for the runs that its changes made, so those are made to last before it is.
    struct CommittingFollowUps final : Surroundings {
        CommittingFollowUps(Nest& its_nest, Surroundings& its_base) : nest(its_nest), base(its_base) {}
        [[nodiscard]] bool defers(const Card& card) const override { return base.defers(card); }
        void before_commit() override {
            if (!std::exchange(nest.runs_.back().follow_ups, {}).empty()) nest.before_commit();
        }
        Nest& nest;
        Surroundings& base;
    } surroundings(*this, stage.surroundings);

    // A source removes the files that its bookmarks call done, which is too early while those are not committed.
    const bool is_uncommitted = std::any_of(acknowledgements_.begin(), acknowledgements_.end(),
                                            [&](const Acknowledgement& due) { return due.map == &map; });
    const std::shared_ptr<Source> source = runtime_.drivers.open_source(
        is_uncommitted ? map.keeping_its_files() : map.config, runtime_.config.limits, stage.applier.catalog(), false);
    const bool has_ended = stream({stage.applier, stage.announcer, stage.memory, surroundings}, *source,
                                  [&](const Bookmark& bookmark, bool /*ends_map*/) {
                                      acknowledgements_.push_back({&map, source, bookmark});
                                  });
    if (!has_ended) fail(Fault::Passing, code::restart, "stopped inside a nested map");
}

/// One line for each run: the map's name in hex, a blank, and the stored row if there was one.
void Nest::note_follow_up(const Map& map, const Change* row) {
    // A run with a row is noted from inside itself.
    const std::size_t own_frames = row != nullptr ? 1 : 0;
    if (!any_map_defers_ || runs_.size() <= own_frames) return;
    if (row != nullptr && !defers_anything(map.config) && runs_.back().follow_ups.empty()) return;
    runs_[runs_.size() - 1 - own_frames].follow_ups +=
        fmt::format("{} {}\n", to_hex(map.config.name), row != nullptr ? store_change(*row) : "");
}

void Nest::repeat(std::string_view follow_ups) {
    while (!follow_ups.empty()) {
        const std::string_view line = follow_ups.substr(0, follow_ups.find('\n'));
        follow_ups.remove_prefix(std::min(line.size() + 1, follow_ups.size()));
        const std::size_t blank = line.find(' ');
        const std::string_view row = line.substr(blank + 1);
        Map& map = open(from_hex(line.substr(0, blank)).value_or(""));
        if (row.empty()) note_follow_up(map, nullptr);
        const std::optional<Failure> failure = enter(map, [&](const Stage& stage) {
            if (row.empty()) return take_source(map, stage);
            Batch batch;
            restore_change(row, stage.applier.catalog(), batch);
            take_row(map, stage, batch);
        });
        if (failure) throw Error(*failure);
    }
}

void Nest::before_commit() {
    for (const auto& [name, map] : maps_) {
        for (const std::unique_ptr<Card>& card : map->deck) {
            // A spoilt card refuses, which keeps its caller from committing without it.
            if (map->running == 0 && (card->is_open() || card->is_spoilt())) card->commit();
        }
        if (map->running == 0) map->committed_intake.reset();
    }
}

void Nest::after_commit() {
    for (const Acknowledgement& due : std::exchange(acknowledgements_, {})) {
        // The run may have been undone since, with the change that made it.
        const Deck& deck = due.map->deck;
        const bool is_safe = std::all_of(deck.begin(), deck.end(), [&](const std::unique_ptr<Card>& card) {
            return has_committed(*card, due.map->config.name, due.bookmark);
        });
        if (is_safe) due.source->acknowledge(due.bookmark, true);
    }
}

/// Forgets the calls that cannot come again. A held change makes its calls again when it is replayed, and on Kafka a
/// partition's former owner can still be at work on changes that have passed here.
void Nest::after_passing() {
    if (maps_.empty()) return;
    const std::uint64_t held = held_or_waiting(report_.own);
    const bool can_come_again =
        std::exchange(held_before_, held) != held || outermost_.source->kind == SourceKind::Kafka;
    for (const auto& [name, map] : maps_) {
        const std::vector<std::string> passed = std::exchange(map->passing_calls, {});
        if (can_come_again || passed.empty()) continue;
        for (std::size_t card = 0; card < map->deck.size(); ++card) {
            map->deck[card]->enter();
            for (const std::string& call_id : passed) map->calls[card].remove(call_id);
            map->deck[card]->commit();
        }
    }
}

void Nest::after_failure(bool targets_are_sound) noexcept {
    for (const auto& [name, map] : maps_) {
        for (const std::unique_ptr<Card>& card : map->deck) {
            try {
                if (targets_are_sound && card->is_open() && card->config().commit_on_failure) {
                    card->commit();
                    map->committed_intake.reset();
                }
            } catch (const Error&) {
                // It has rolled back, and its callers will run again.
            }
        }
    }
    roll_back();
}

void Nest::roll_back() noexcept {
    acknowledgements_.clear();
    for (const auto& [name, map] : maps_) {
        const bool defers_all = std::all_of(map->deck.begin(), map->deck.end(), [](const std::unique_ptr<Card>& card) {
            return card->config().scope == Scope::Map;
        });
        if (defers_all && map->committed_intake) map->summary.intake = std::move(*map->committed_intake);
        map->committed_intake.reset();
        for (const std::unique_ptr<Card>& card : map->deck) card->rollback();
    }
}

}  // namespace rh
