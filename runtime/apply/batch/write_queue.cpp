#include "apply/batch/write_queue.hpp"

#include <algorithm>

#include "model/types/conform.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

using Verb = QueuedWrite::Verb;

/// A server has nothing to do until a chunk's first round comes. Later rounds are large, for more writes to merge.
constexpr std::size_t writes_in_first_round = 8'192;
constexpr std::size_t writes_a_round = 49'152;
/// Fewer go quicker down a pipeline than as a set.
constexpr std::ptrdiff_t least_set = 8;

bool join_one_set(const Queued& a, const Queued& b) {
    return a.can_join_set && b.can_join_set && a.write.table == b.write.table && a.write.verb == b.write.verb &&
           a.shape == b.shape && a.wave == b.wave;
}

bool write_round(Target& target, const std::vector<Queued>& round) {
    std::vector<QueuedWrite> writes(round.size());
    std::transform(round.begin(), round.end(), writes.begin(), [](const Queued& queued) { return queued.write; });
    const auto at = [&](std::vector<Queued>::const_iterator place) { return writes.data() + (place - round.begin()); };
    try {
        auto unwritten = round.begin();
        for (auto first = round.begin(); first != round.end();) {
            const auto end = std::find_if_not(first + 1, round.end(),
                                              [&](const Queued& next) { return join_one_set(*first, next); });
            if (end - first >= least_set) {
                if (unwritten != first && !target.write_in_order({at(unwritten), at(first)})) return false;
                if (!target.write_as_set({at(first), at(end)})) return false;
                unwritten = end;
            }
            first = end;
        }
        return unwritten == round.end() || target.write_in_order({at(unwritten), at(round.end())});
    } catch (const Error& error) {
        if (error.failure().fault != Fault::Row) throw;
        return false;
    }
}

/// The key, where two of its values are equal in the target only if they are equal here, and where the order of inserts
/// does not show in a column that the target numbers.
std::vector<std::size_t> comparable_key(const Table& table) {
    for (const Column& column : table.columns) {
        if (column.generated == Generated::Identity && std::count(table.key.begin(), table.key.end(), column.name) == 0)
            return {};
    }
    std::vector<std::size_t> key;
    for (const std::string& name : table.key) {
        const std::size_t index = table.find(name).value();
        const Type& type = table.columns[index].type;
        const bool has_other_spellings = type.is_float() || type.kind == TypeKind::Char ||
                                         type.kind == TypeKind::Json || type.kind == TypeKind::Other ||
                                         (type.kind == TypeKind::Decimal && type.scale == Type::unset);
        if (has_other_spellings) return {};
        key.push_back(index);
    }
    return key;
}

}  // namespace

void WriteQueue::add(QueuedTable& table, Queued queued) {
    if (is_late_ && !can_come_late(table)) catch_up();
    if (!table.is_in_round_ && !keeps_all_in_order_) enter_lane(table);
    if (table.has_lane_ && !keeps_all_in_order_) {
        waiting_ += table.lane_.add(queued) ? 1 : 0;
    } else {
        in_order_.push_back(queued);
        ++waiting_;
    }
    if (waiting_ >= (overlaps_ && !has_sent_ ? writes_in_first_round : writes_a_round)) send_round();
}

bool WriteQueue::can_come_late(const QueuedTable& table) const {
    return !is_entangled_ && table.has_lane_ && !written_.contains(table.name_);
}

/// A trigger can look at any table, and two ways into one table must not pass each other.
void WriteQueue::enter_lane(QueuedTable& table) {
    if (table.has_triggers_ || !names_in_round_.insert(table.name_).second) {
        in_order_ = take_round();
        waiting_ = in_order_.size();
        keeps_all_in_order_ = true;
        is_entangled_ = is_entangled_ || !is_late_;
        return;
    }
    if (!is_late_) written_.insert(table.name_);
    table.is_in_round_ = true;
    lanes_.push_back(&table);
}

std::vector<Queued> WriteQueue::take_round() {
    std::vector<Queued> round = std::exchange(in_order_, {});
    for (QueuedTable* table : std::exchange(lanes_, {})) {
        table->lane_.move_to(round);
        table->is_in_round_ = false;
    }
    names_in_round_.clear();
    waiting_ = 0;
    keeps_all_in_order_ = false;
    return round;
}

void WriteQueue::send_round() {
    std::vector<Queued> round = take_round();
    wait();
    has_sent_ = true;
    if (has_failed_) return;
    if (overlaps_) {
        sent_ = std::async(std::launch::async, write_round, std::ref(target_), std::move(round));
    } else {
        has_failed_ = !write_round(target_, round);
    }
}

void WriteQueue::catch_up() {
    if (!stop_taking()) return;
    if (is_behind_ || !flush()) {
        has_failed_ = true;
        fail(Fault::Row, code::restart, "the changes before this one are applied again, one by one");
    }
}

bool WriteQueue::flush() {
    const std::vector<Queued> round = take_round();
    wait();
    has_failed_ = has_failed_ || !write_round(target_, round);
    return !has_failed_;
}

void WriteQueue::wait() {
    if (sent_.valid() && !sent_.get()) has_failed_ = true;
}

void WriteQueue::discard() noexcept {
    // A fault of the connection shows again at its next use.
    if (sent_.valid()) std::exchange(sent_, {}).wait();
    take_round();
    arena_ = nullptr;
    written_.clear();
    is_behind_ = is_late_ = is_entangled_ = has_sent_ = has_failed_ = false;
}

QueuedTable::QueuedTable(WriteQueue& queue, std::unique_ptr<TargetTable> table, const Table& definition,
                         const TableFacts& facts, ApplyMode mode)
    : queue_(queue),
      table_(std::move(table)),
      name_(lower(definition.name)),
      has_triggers_(facts.has_triggers),
      // In one statement, a row could point to one that comes after it.
      inserts_as_set_(mode != ApplyMode::Row && !facts.has_triggers &&
                      std::count(facts.references.begin(), facts.references.end(), facts.table.name) == 0),
      has_lane_(inserts_as_set_ && !facts.is_referenced && facts.references.empty()),
      lane_(facts.has_other_uniqueness ? std::vector<std::size_t>() : comparable_key(definition),
            mode == ApplyMode::Net) {}

void QueuedTable::insert(Row row) {
    if (!queue_.is_taking()) return table_->insert(row);
    enqueue(Verb::Insert, {}, row, Reach::Key);
}

std::uint64_t QueuedTable::update(Row match, Row values, Reach reach) {
    if (!queue_.is_taking() || reach == Reach::All) return caught_up().update(match, values, reach);
    enqueue(Verb::Update, match, values, reach);
    return 1;
}

std::uint64_t QueuedTable::remove(Row match, Reach reach) {
    if (!queue_.is_taking() || reach == Reach::All) return caught_up().remove(match, reach);
    enqueue(Verb::Remove, match, {}, reach);
    return 1;
}

TargetTable& QueuedTable::caught_up() {
    queue_.catch_up();
    return *table_;
}

void QueuedTable::enqueue(Verb verb, Row match, Row values, Reach reach) {
    Arena& arena = *queue_.arena_;
    queue_.add(*this, {{table_.get(), verb, reach, copy_row(match, arena), copy_row(values, arena)},
                       shape_of(values),
                       verb == Verb::Insert && inserts_as_set_});
}

}  // namespace rh
