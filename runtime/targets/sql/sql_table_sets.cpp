// The part of SqlTable that makes many writes at once.

#include <algorithm>

#include "model/table_name.hpp"
#include "targets/sql/sql_table.hpp"

namespace rh::sql {
namespace {

/// A statement's foreign keys are checked at its end, which would let a row come before its parent.
bool may_refer_to_itself(const TableFacts& facts) {
    return std::any_of(facts.references.begin(), facts.references.end(),
                       [&](const std::string& parent) { return may_name_one_table(parent, facts.table.name); });
}

}  // namespace

bool SqlTable::surely_takes(std::size_t column, Value value) const {
    const StoredColumn& stored = (*published_columns_.load(std::memory_order_acquire))[column];
    if (value.is_null()) return stored.facts.nullable && !stored.numbers_null;
    if (!stored.is_sure || stored.frozen) return false;
    if (!stored.adapt) return stored.is_sure(value);
    thread_local Arena arena;
    arena.clear();
    try {
        return stored.is_sure(stored.adapt(value, arena));
    } catch (const Error&) {
        return false;
    }
}

void SqlTable::publish_columns() {
    const auto same = [](const StoredColumn& a, const StoredColumn& b) { return a.facts == b.facts; };
    if (!column_versions_.empty() &&
        std::equal(layout_.columns.begin(), layout_.columns.end(), column_versions_.front().begin(), same)) {
        return;
    }
    published_columns_.store(&column_versions_.emplace_front(layout_.columns), std::memory_order_release);
}

bool SqlTable::shape_write(const QueuedWrite& write) {
    switch (write.verb) {
        case QueuedWrite::Verb::Insert: shape_insert(write.values); return true;
        case QueuedWrite::Verb::Remove: shape_remove(write.match, write.reach); return true;
        case QueuedWrite::Verb::Update: break;
    }
    return (shape_update(write.match, write.values, write.reach) & part::written) != 0;
}

bool SqlTable::queue(const QueuedWrite& write) {
    follow_schema();
    if (!shape_write(write)) return update(write.match, write.values, write.reach) == 1;
    Prepared& statement = prepared();
    scratch_.clear();
    bind(statement.parameters, write.match, write.values, nullptr, statement.values.data());
    return statement.statement->queue(statement.values);
}

bool SqlTable::shape_suits_set() const {
    const auto any = [&](char bits) {
        return std::any_of(shape_.begin(), shape_.end() - 1, [&](char parts) { return (parts & bits) != 0; });
    };
    if (layout_.facts.has_triggers || any(part::null | part::kept)) return false;
    switch (static_cast<Verb>(shape_.back())) {
        case Verb::Insert: return any(part::written) && !may_refer_to_itself(layout_.facts);
        case Verb::Update:
        case Verb::Remove:
            // The sum of the rows proves one for each write only where no write can touch two.
            return std::any_of(layout_.unique_keys.begin(), layout_.unique_keys.end(), [&](const auto& key) {
                return std::all_of(key.begin(), key.end(), [&](std::size_t at) { return shape_[at] & part::equal; });
            });
        default: return false;
    }
}

std::size_t SqlTable::gather(std::span<const QueuedWrite> writes, const PreparedSet& set,
                             std::vector<Value>& gathered) {
    const SetLimits limits = target_.set_limits();
    const std::size_t width = set.parameters.size();
    const std::size_t most = std::min(writes.size(), std::max<std::size_t>(limits.most_values / width, 1));
    gathered.resize(std::max(gathered.size(), most * width));
    scratch_.clear();
    std::size_t bytes = 0;
    std::size_t rows = 0;
    for (; rows < most; ++rows) {
        const QueuedWrite& write = writes[rows];
        const MutableRow values(&gathered[rows * width], width);
        if (!shape_write(write) || shape_ != set.shape) break;
        bind(set.parameters, write.match, write.values, nullptr, values.data());
        bytes += values.size_bytes();
        for (const Value& value : values) bytes += value.is_string() ? value.as_string().size() : 0;
        if (bytes > limits.most_bytes) break;
    }
    return rows;
}

bool SqlTable::write_as_set(std::span<const QueuedWrite> writes) {
    follow_schema();
    if (writes.size() < target_.set_limits().fewest_rows || !shape_write(writes.front()) || !shape_suits_set()) {
        return target_.write_in_order(writes);
    }
    const PreparedSet& set = sets_.get(shape_, [&] {
        return PreparedSet{shape_, target_.prepare_set(layout_, shape_), write_table_sql(layout_, shape_).parameters};
    });
    if (!set.statement) return target_.write_in_order(writes);
    bool went_well = false;
    try {
        went_well = run_set(set, writes);
    } catch (...) {
        set.statement->finish();
        throw;
    }
    return set.statement->finish() && went_well;
}

bool SqlTable::run_set(const PreparedSet& set, std::span<const QueuedWrite> writes) {
    const std::size_t width = set.parameters.size();
    std::vector<Value>& gathered = target_.set_parameters();
    while (!writes.empty()) {
        const std::size_t rows = gather(writes, set, gathered);
        // A write that is too large for a set, or is not like the others, goes alone.
        const std::span<const QueuedWrite> slice = writes.first(std::max<std::size_t>(rows, 1));
        const auto changed = rows == 0 ? std::nullopt : set.statement->run({gathered.data(), rows * width}, width);
        if (changed ? *changed != rows : !set.statement->finish() || !target_.write_in_order(slice)) return false;
        writes = writes.subspan(slice.size());
    }
    return true;
}

}  // namespace rh::sql
