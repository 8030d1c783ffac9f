#include "apply/errors/change_dispatcher.hpp"

namespace rh {

ChangeDispatcher::ChangeDispatcher(const ApplyContext& context)
    : applier_(context.applier), optimistic_(applier_), errors_(context) {
    applier_.batch_policy().begin_stream(applier_.savepoints().depth() > 0, !context.memory.holds.empty());
}

void ChangeDispatcher::take(const Change& change, std::uint64_t record) {
    if (!keeps_changes()) batches_kept_ = 0;
    const bool suspects_migration = applier_.triggers().suspects_migration();
    if (suspects_migration) settle();
    applier_.triggers().notice_migrations(suspects_migration);
    if (try_optimistically({&change, record})) return;
    settle();
    errors_.apply({&change, record});
}

bool ChangeDispatcher::try_optimistically(const Numbered& numbered) {
    const Change& change = *numbered.change;
    TableApplier* const table = applier_.ready_table(change);
    if (table == nullptr || !applier_.batch_policy().batches(change)) return false;
    if (!applier_.privacy().is_routine(change)) {
        settle();
        applier_.table_for(change);
    }
    table->target().ensure_begun();
    if (table->target().is_being_refreshed(table->target_name()) || errors_.must_wait(change, *table)) return false;

    std::optional<Failure> failure;
    const OptimisticBatch::Added added = optimistic_.add(numbered, *table, failure);
    if (added == OptimisticBatch::Added::Queued) return true;
    const std::vector<Numbered> again = optimistic_.close();
    for (const Numbered& earlier : again) errors_.apply(earlier);
    if (added != OptimisticBatch::Added::Failed) return true;
    // Where an earlier change has failed too, this one may have to wait behind it.
    if (again.empty()) table->exits().tell_of_rollback();
    errors_.apply(numbered, again.empty() ? std::move(failure) : std::nullopt);
    return true;
}

void ChangeDispatcher::end_batch(const Batch& batch) {
    // While the source has nothing to give, the target may as well be busy.
    if (!optimistic_.empty() && (batch.empty() || optimistic_.is_full_with(batch.bytes()))) settle();
    ++batches_kept_;
}

void ChangeDispatcher::settle() {
    if (optimistic_.empty()) return;
    for (const Numbered& numbered : optimistic_.close()) errors_.apply(numbered);
}

}  // namespace rh
