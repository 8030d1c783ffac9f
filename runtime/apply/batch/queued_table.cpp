#include "apply/batch/queued_table.hpp"

#include <algorithm>
#include <utility>

#include "model/types/conform.hpp"

namespace rh {

QueuedTable::QueuedTable(Target& target, WriteQueue& queue, const Table& definition, TableFacts facts,
                         std::optional<ApplyMode> mode)
    : queue_(queue), definition_(definition), facts_(std::move(facts)), table_(target.open_table(definition)) {
    if (mode) buffered_.emplace(queue.use_of(definition.name), definition, facts_, *mode);
    for (const std::string& name : definition.key) key_.push_back(definition.find(name).value());
    key_values_.resize(key_.size());
}

void QueuedTable::insert(Row row) {
    if (!queue_.is_taking()) return table_->insert(row);
    queue_.add(*buffered_, {.table = table_.get(), .values = row});
}

std::uint64_t QueuedTable::update(Row match, Row values, Reach reach, std::uint64_t foretold) {
    if (!queue_.is_taking()) return table_->update(match, values, reach);
    return queue({table_.get(), QueuedWrite::Verb::Update, reach, match, values, foretold});
}

std::uint64_t QueuedTable::remove(Row match, Reach reach, std::uint64_t foretold) {
    if (!queue_.is_taking()) return table_->remove(match, reach);
    return queue({table_.get(), QueuedWrite::Verb::Remove, reach, match, {}, foretold});
}

/// A write that only tries whether a key is there can be left out, unless a trigger on statements would miss it.
std::uint64_t QueuedTable::queue(QueuedWrite write) {
    if (write.rows > 0 || write.reach == Reach::All || facts_.has_triggers) queue_.add(*buffered_, write);
    return write.rows;
}

void QueuedTable::cache_columns(std::span<const std::size_t> columns) {
    for (const std::size_t column : columns) {
        if (std::ranges::count(cached_columns_, column) > 0) continue;
        cached_columns_.push_back(column);
        cache_.reset();
        reader_.reset();
    }
}

KeyCache* QueuedTable::cache() {
    if (!reader_ && buffered_ && !key_.empty()) {
        // That a key is there needs no lock, as the write that relies on it is checked.
        const KeyedRead read{.on = key_,
                             .columns = cached_columns_,
                             .lock = cached_columns_.empty() ? RowLock::None : RowLock::Exclusive};
        queue_.free_connection();
        if (reader_.emplace(table_->open_reader(read)))
            cache_.emplace(queue_, use(), **reader_, definition_, facts_, read);
    }
    return cache_ ? &*cache_ : nullptr;
}

bool QueuedTable::take_key(Row row) {
    std::ranges::transform(key_, key_values_.begin(), [&](std::size_t index) { return row[index]; });
    return std::ranges::none_of(key_values_, &Value::is_absent);
}

void QueuedTable::begin_expecting() {
    if (cache() != nullptr) cache_->begin_expecting();
}

void QueuedTable::expect(Row row) {
    if (cache_ && take_key(row)) cache_->expect(key_values_);
}

std::optional<KeyCache::Found> QueuedTable::find_cached(Row match) {
    if (!queue_.is_taking()) return std::nullopt;
    const std::size_t present =
        match.size() - static_cast<std::size_t>(std::ranges::count_if(match, &Value::is_absent));
    if (present == key_.size() && take_key(match) && cache() != nullptr) return cache_->find(key_values_);
    queue_.make_way({.reads_any = facts_.has_triggers, .writes_any = false, .read = {&use()}});
    return std::nullopt;
}

bool QueuedTable::find(Row match, MutableRow out, Arena& arena) {
    const std::optional<KeyCache::Found> found = find_cached(match);
    if (!found) return table_->find(match, out, arena, RowLock::Exclusive);
    // The cache can be emptied while a write that was made from these values is still queued.
    for (std::size_t at = 0; found->count > 0 && at < cached_columns_.size(); ++at)
        out[cached_columns_[at]] = copy_into(arena, found->row[at]);
    return found->count > 0;
}

std::uint64_t QueuedTable::count(Row match) {
    const std::optional<KeyCache::Found> found = find_cached(match);
    return found ? found->count : table_->count(match);
}

}  // namespace rh
