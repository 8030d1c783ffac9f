#include "apply/transactions/listener.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/row/change_applier.hpp"

namespace rh {
namespace {

bool keeps_transactions(const ExitTraits& traits) {
    return (traits.points & transaction_points) == transaction_points;
}

/// With no change to blame, `on_error` has nothing to set aside.
Failure as_failure_of_burst(Failure failure) {
    if (failure.fault == Fault::Row) failure.fault = failure.code == code::retry ? Fault::Transient : Fault::Fatal;
    return failure;
}

/// Gives a variable a value for as long as it lives.
template <class T>
class Meanwhile {
public:
    Meanwhile(T& variable, T value) : variable_(variable), former_(std::exchange(variable, value)) {}
    ~Meanwhile() { variable_ = former_; }
    Meanwhile(const Meanwhile&) = delete;
    Meanwhile& operator=(const Meanwhile&) = delete;

private:
    T& variable_;
    T former_;
};

}  // namespace

Listener::Listener(TableListeners& table, std::size_t index, Hearer hearer)
    : table_(table),
      all_(table.table().target().listeners()),
      index_(index),
      hearer_(std::move(hearer)),
      real_(*hearer_.exit),
      is_logged_(hearer_.gathers() || keeps_transactions(real_.traits())) {
    traits_ = real_.traits();
}

bool Listener::is_needed_by(const ExitTraits& traits) {
    return Hearer::gathers(traits) || traits.takes_messages || (traits.points & ~all_points) != 0;
}

Verdict Listener::call(Call& call) {
    if (call.point == Point::TransactionEnd && keeps_transactions(traits_)) return end_transaction(call);
    if (call.point == Point::TransactionBegin) begun_ = {all_.mark().calls, all_.drops(), real_.life()};
    return deliver(call, nullptr);
}

Verdict Listener::on_conflict(Call& call, ConflictKind kind, Row current) {
    const ConflictAtHand conflict{kind, current};
    return deliver(call, &conflict);
}

void Listener::on_upcoming(std::span<Call> calls) {
    all_.enlist(table_);
    if (hearer_.gathers()) all_.note_unlogged_call();
    real_.on_upcoming(calls);
}

void Listener::on_rollback() noexcept {
    if (!hearer_.gathers()) real_.on_rollback();
}

/// After a retry or a crash, what the exit has added up since the begin is not what has been applied.
Verdict Listener::end_transaction(Call& call) {
    const std::uint64_t life = real_.life();
    if (begun_.drops != all_.drops() || begun_.life != life) {
        const Meanwhile is_ending(is_ending_, true);
        all_.deliver_again(*this, begun_.place);
    }
    const Verdict verdict = deliver(call, nullptr);
    if (real_.life() != life) fail(Fault::Row, code::retry, "the exit has lost its process, and what it knew with it");
    return verdict;
}

Verdict Listener::invoke(Call& call, const ConflictAtHand* conflict) {
    return conflict != nullptr ? real_.on_conflict(call, conflict->kind, conflict->current) : real_.call(call);
}

Verdict Listener::deliver(Call& call, const ConflictAtHand* conflict) {
    services_ = call.services;
    point_ = call.point;
    // What it writes at the commit would stay when a load that starts again clears its table.
    if (call.change->delivery == Delivery::Refresh && (points() & bit_of(Point::BeforeCommit)) != 0)
        table_.table().target().effects().note_load_effect();
    const bool is_logged = is_logged_ && call.point != Point::BeforeCommit;
    const Meanwhile<Services*> services(call.services, is_logged ? &recording_ : static_cast<Services*>(this));
    if (!is_logged) return invoke(call, conflict);
    recording_.begin(call, conflict, version_of(call), *this);
    try {
        const Verdict verdict = invoke(call, conflict);
        all_.add_call(*this, recording_.end(call, verdict));
        return verdict;
    } catch (const Error&) {
        all_.note_unlogged_call();
        throw;
    }
}

std::size_t Listener::version_of(const Call& call) {
    const std::pair version(call.change->table, call.target);
    if (versions_.empty() || versions_.back() != version) {
        const auto known = std::find(versions_.begin(), versions_.end(), version);
        if (known != versions_.end()) return static_cast<std::size_t>(known - versions_.begin());
        versions_.push_back(version);
    }
    return versions_.size() - 1;
}

void Listener::deliver_again(MutableRow record) {
    arena_.clear();
    CallPlayback playback(record, arena_, *this);
    Call& call = playback.call;
    playback.change.table = versions_[playback.version].first;
    call.target = versions_[playback.version].second;
    const Meanwhile<const Call*> repeated(repeated_, &call);
    const auto trace = [&](std::string_view result) {
        if (hearer_.tracer != nullptr) hearer_.tracer->exit_returned(*hearer_.config, call, result);
    };
    try {
        const Verdict verdict = invoke(call, playback.conflict ? &*playback.conflict : nullptr);
        trace(name_of(verdict));
        if (hearer_.config->writes_vary || !playback.has_diverged(call, verdict)) return;
        fail(Fault::Fatal, code::misuse, "it wrote something else than the first time, so what it gathers may be wrong",
             "pass on what it makes up with `after_commit`, or give it `writes_vary: true` if it gathers none of that");
    } catch (const Error& error) {
        Failure failure = as_failure_of_burst(error.failure());
        if (error.failure().fault == Fault::Row) trace(failure.code);
        failure.cause = "when the change was delivered again after a rollback: " + failure.cause;
        failure.place = table_.applier().place_of(playback.change, FailedExit{index_, call.point});
        throw Error(std::move(failure));
    }
}

std::optional<Failure> Listener::run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) {
    if (point_ == Point::BeforeCommit) {
        fail(Fault::Row, code::misuse, "run: before_commit has no change, by which a repeated call could be known",
             "run the map in on_transaction_end");
    }
    return services_->run(pipeline, row);
}

void Listener::after_commit(std::string_view message) {
    if (!traits_.takes_messages) Services::after_commit(message);
    all_.add_message(*this, message);
}

std::uint64_t Listener::read(std::string_view statement, Row parameters, RowSink* rows) {
    // The statement may write as well. If it fails, so does the whole burst.
    Target& connection = table_.table().target().connection();
    connection.savepoint();
    const std::uint64_t affected = connection.execute(statement, parameters, rows);
    connection.undo();
    return affected;
}

std::optional<Row> Listener::read(std::size_t lookup, Row key) {
    if (is_ending_) return services_->look_up(lookup, key);
    return table_.table().exits().look_up_for(index_, *repeated_, lookup, key);
}

std::unique_ptr<TableListeners> TableListeners::wrap(ChangeApplier& applier, TableApplier& table) {
    std::unique_ptr<TableListeners> wrapped;
    Exits& exits = table.exits().exits();
    for (std::size_t index = 0; index < exits.size(); ++index) {
        if (!Listener::is_needed_by(exits[index]->traits())) continue;
        if (!wrapped) wrapped = std::make_unique<TableListeners>(applier, table);
        auto listener = std::make_unique<Listener>(
            *wrapped, index,
            Hearer{std::move(exits[index]), &table.rule().exits[index], applier.runtime().options.tracer});
        wrapped->listeners_.push_back(listener.get());
        wrapped->points_ |= listener->points();
        exits[index] = std::move(listener);
    }
    return wrapped;
}

void TableListeners::Pass::begin(TableListeners& table, std::size_t outer_level) {
    TargetTransaction& target = table.table_.target();
    target.savepoints().ensure(outer_level);
    target.listeners().enlist(table);
    all_ = &target.listeners();
    mark_ = all_->mark();
    exceptions_ = std::uncaught_exceptions();
}

void TableListeners::before_commit() {
    if (!has(bit_of(Point::BeforeCommit))) return;
    const Occasion occasion{.point = Point::BeforeCommit};
    const Change change{.operation = Operation::RefreshEnd, .table = &table_.source(), .occasion = &occasion};
    Arena arena;
    try {
        applier_.table_for(*change.table).apply(change, arena, 0);
    } catch (const Error& error) {
        applier_.throw_with_place(as_failure_of_burst(error.failure()),
                                  applier_.place_of(change, table_.exits().failed_exit()));
    }
}

}  // namespace rh
