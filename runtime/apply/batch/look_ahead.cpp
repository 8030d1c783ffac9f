#include "apply/batch/look_ahead.hpp"

#include <algorithm>

namespace rh {
namespace {

constexpr std::size_t most_changes_shown = 4'096;
constexpr std::size_t most_values_shown = std::size_t{1} << 17;

const Change& change_of(const Change& change) {
    return change;
}

const Change& change_of(const Numbered& numbered) {
    return *numbered.change;
}

bool can_be_shown(const Change& change) {
    return change.rejection == nullptr && is_about_a_row(change.operation);
}

}  // namespace

bool LookAhead::may_need_table(const Change& change, const ChangeApplier& applier) {
    return can_be_shown(change) && !applier.pipeline().tables[change.table->rule].exits.empty() &&
           applier.ready_table(change) == nullptr;
}

template <class Item>
void LookAhead::show_from(ChangeApplier& applier, std::span<const Item> rest) {
    const Change& first = change_of(rest.front());
    TableApplier* const table = applier.table_looking_ahead(first);
    if (table == nullptr || !can_be_shown(first)) return;
    if (first.table->slot >= windows_.size()) windows_.resize(first.table->slot + 1);
    Window& window = windows_[first.table->slot];
    if (window.round == round_ && window.table == first.table && window.left > 0) {
        --window.left;
        return;
    }

    const std::size_t width = table->plan().shape.final.columns.size() + 1;
    const std::size_t most = std::clamp<std::size_t>(most_values_shown / width, 1, most_changes_shown);
    changes_.clear();
    for (auto item = rest.begin(); item != rest.end() && changes_.size() < most; ++item) {
        const Change& change = change_of(*item);
        if (change.table != first.table || !can_be_shown(change)) continue;
        if (change.delivery != first.delivery) break;
        changes_.push_back(&change);
    }
    window = {round_, first.table, changes_.size() - 1};
    serves_server_ = serves_server_ || (first.delivery == Delivery::Streamed && table->target().traits().is_server);
    arena_.clear();
    try {
        table->look_ahead(changes_, arena_);
    } catch (const Error& error) {
        // The batch is then redone, and the window shown again.
        if (!table->target().queue().is_out_of_step() || error.failure().code != code::restart)
            applier.throw_with_place(error.failure(), applier.place_of(first));
    }
}

void LookAhead::show(ChangeApplier& applier, std::span<const Change> rest) {
    show_from(applier, rest);
}

void LookAhead::show(ChangeApplier& applier, std::span<const Numbered> rest) {
    show_from(applier, rest);
}

}  // namespace rh
