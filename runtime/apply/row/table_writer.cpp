#include "apply/row/table_writer.hpp"

#include <algorithm>

namespace rh {
namespace {

constexpr std::size_t writes_to_trust_guesses = 131'072;

std::uint64_t guess(const WantedWrite& wanted) {
    return wanted.outlook == WantedWrite::Outlook::LikelyMiss ? 0 : 1;
}

}  // namespace

TableWriter::TableWriter(TargetTransaction& target, const TableRule& rule, const TablePlan& plan,
                         std::optional<ApplyMode> mode, ConflictHost& conflicts, Sharing sharing)
    : queue_(target.queue()),
      table_(target.connection(), queue_, plan.shape.final, plan.facts(), mode),
      mapping_(make_mapping({rule, plan.shape, *plan.images, table_, conflicts, sharing})),
      is_atomic_(mapping_->is_atomic() && !target.traits().refusal_aborts_transaction),
      can_look_(mode && !table_.key().empty() && !table_.has_triggers()),
      always_looks_(can_look_ && reads_before_writing(rule, plan.shape)) {
    table_.cache_columns(mapping_->columns_read());
}

Written TableWriter::write(Write write) {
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
    std::uint64_t rows = 1;
    switch (wanted.verb) {
        case WantedWrite::Verb::None: break;
        case WantedWrite::Verb::Insert: table_.insert(wanted.values); break;
        case WantedWrite::Verb::Update:
            rows = table_.update(wanted.match, wanted.values, wanted.reach, foretell(wanted));
            break;
        case WantedWrite::Verb::Remove: rows = table_.remove(wanted.match, wanted.reach, foretell(wanted)); break;
        case WantedWrite::Verb::Clear: table_.clear(); break;
    }
    if (wanted.outlook == WantedWrite::Outlook::Hit || !can_look_) return rows;
    if (rows != guess(wanted)) {
        looks_for_ = writes_to_trust_guesses;
    } else if (looks_for_ > 0) {
        --looks_for_;
    }
    return rows;
}

std::uint64_t TableWriter::foretell(const WantedWrite& wanted) {
    if (!queue_.is_taking()) return 0;
    const bool may_miss = wanted.outlook != WantedWrite::Outlook::Hit;
    if (always_looks_ || (may_miss && looks_for_ > 0)) return table_.count(wanted.match);
    if (may_miss) guessed_in_batch_ = queue_.batch();
    return guess(wanted);
}

void TableWriter::expect(Row old_final, Row final) {
    const auto is_same = [&](std::size_t index) { return old_final[index] == final[index]; };
    if (!old_final.empty() && !std::ranges::all_of(table_.key(), is_same)) table_.expect(old_final);
    table_.expect(final);
}

bool TableWriter::doubt_guesses() {
    if (!can_look_ || guessed_in_batch_ != queue_.batch()) return false;
    looks_for_ = writes_to_trust_guesses;
    return true;
}

}  // namespace rh
