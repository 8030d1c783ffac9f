#include "apply/row/table_writer.hpp"

namespace rh {

TableWriter::TableWriter(TargetTransaction& target, const TableRule& rule, const TablePlan& plan,
                         const ModeChoice& choice, ConflictHost& conflicts, Sharing sharing)
    : queue_(target.queue()),
      table_(target.connection().open_table(plan.shape.final)),
      mapping_(make_mapping({rule, plan.shape, *plan.images, *table_, conflicts, sharing})),
      is_atomic_(mapping_->is_atomic() && !target.traits().refusal_aborts_transaction) {
    if (choice.queues) buffer_.emplace(plan.stored_table(rule), plan.facts(), choice.mode);
}

std::optional<Written> TableWriter::write(Write write) {
    if (queue_.is_taking() && mapping_->needs_answers(write) && !queue_.catch_up()) return std::nullopt;
    for (WantedWrite wanted = mapping_->first(write);;) {
        const std::uint64_t rows = make(wanted);
        if (!wanted.expected_rows) wanted.outcome.rows = rows;
        if (wanted.is_last && rows == wanted.expected_rows.value_or(rows)) return wanted.outcome;
        wanted = mapping_->next(write, rows);
    }
}

Written TableWriter::clear(const Change& change, Arena& arena) {
    const WantedWrite wanted = mapping_->clear(change, arena);
    make(wanted);
    return wanted.outcome;
}

std::uint64_t TableWriter::make(const WantedWrite& wanted) {
    const auto queue = [&](QueuedWrite::Verb verb) {
        if (queue_.is_taking()) queue_.add(*buffer_, {table_.get(), verb, wanted.reach, wanted.match, wanted.values});
        return queue_.is_taking();
    };
    switch (wanted.verb) {
        case WantedWrite::Verb::None: break;
        case WantedWrite::Verb::Insert:
            if (!queue(QueuedWrite::Verb::Insert)) table_->insert(wanted.values);
            break;
        case WantedWrite::Verb::Update:
            return queue(QueuedWrite::Verb::Update) ? 1 : table_->update(wanted.match, wanted.values, wanted.reach);
        case WantedWrite::Verb::Remove:
            return queue(QueuedWrite::Verb::Remove) ? 1 : table_->remove(wanted.match, wanted.reach);
        case WantedWrite::Verb::Clear: table_->clear(); break;
    }
    return 1;
}

}  // namespace rh
