#include "load/loader.hpp"

#include <xxhash.h>

#include <utility>

namespace rh {

bool Loader::read(Batch& batch) {
    if (!std::exchange(has_cleared_, true)) {
        for (auto table = tables_.rbegin(); table != tables_.rend(); ++table) {
            if (table->rows_before > 0) continue;
            add_step(batch, *table, Operation::RefreshBegin);
            if (table->is_cleared) add_step(batch, *table, Operation::Clear);
        }
    }
    if (std::exchange(current_, finished_) != finished_) rows_ = 0;
    if (rows_ == 0) began_ = std::chrono::steady_clock::now();
    const std::size_t steps = batch.changes.size();
    const bool has_more = tables_[current_].rows->read(batch);
    rows_ += batch.changes.size() - steps;
    batch.load = progress();
    if (has_more) return true;
    add_step(batch, tables_[current_], Operation::RefreshEnd);
    return ++finished_ < tables_.size();
}

void Loader::add_step(Batch& batch, const Table& table, Operation operation) const {
    Change change{.operation = operation,
                  .delivery = Delivery::Refresh,
                  .table = &table.rows->table(),
                  .origin = table.rows->origin_of_steps(batch.arena)};
    const std::string name = change.table->qualified_name() + " " + std::string(name_of(operation));
    change.origin.digest = XXH3_64bits_withSeed(name.data(), name.size(), salt_ + change.table->rule);
    batch.changes.push_back(change);
}

LoadProgress Loader::progress() const {
    const Table& table = tables_[current_];
    LoadProgress progress{table.rows->table().qualified_name(), table.rows_before + rows_, table.rows->progress()};
    if (rows_ > 0 && progress.fraction.value_or(0) > 0) {
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began_;
        const double rows_left = static_cast<double>(progress.rows) * (1 / *progress.fraction - 1);
        progress.seconds_left = took.count() * rows_left / static_cast<double>(rows_);
    }
    return progress;
}

}  // namespace rh
