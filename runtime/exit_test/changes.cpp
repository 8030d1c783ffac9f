#include "exit_test/changes.hpp"

#include "model/types/time.hpp"

namespace rh::exit_test {
namespace {

using Image = std::optional<std::vector<NamedValue>>;

Image image_of(const std::optional<CaseRow>& row) {
    if (!row) return std::nullopt;
    std::vector<NamedValue> values;
    for (const Cell& cell : row->cells) values.push_back({cell.column, cell.value()});
    return values;
}

}  // namespace

void ChangeMaker::add(const Step& step, Batch& batch) {
    if (step.kind == Step::Kind::SchemaChange) return;
    if (step.journal.sequence) sequence_ = *step.journal.sequence - 1;
    if (step.kind == Step::Kind::Refresh || step.kind == Step::Kind::Snapshot) return add_reload(step, batch);
    constexpr Operation operations[] = {Operation::Insert, Operation::Update, Operation::Delete, Operation::Clear};
    catalog_.add_named(batch, 0, operations[static_cast<std::size_t>(step.kind)], Delivery::Streamed,
                       image_of(step.before), image_of(step.after), next_origin(step));
    batch.changes.back().has_placeholder = step.has_placeholder;
}

Origin ChangeMaker::next_origin(const Step& step) {
    // Unless a case says otherwise, its changes come a second apart from the start of the year 2000.
    constexpr std::int64_t first_second = 946'684'800;
    constexpr std::uint64_t most_seconds = 1'000'000'000;
    Origin origin{.sequence = ++sequence_, .position = step.place.c_str()};
    origin.is_partial = step.journal.is_partial;
    const auto seconds = static_cast<std::int64_t>((sequence_ - 1) % most_seconds);
    origin.timestamp = step.journal.timestamp.value_or((first_second + seconds) * time::micros);
    for (const auto& [key, field] : journal_texts) {
        if (const auto text = step.journal.texts.find(key); text != step.journal.texts.end())
            origin.*field = text->second.c_str();
    }
    return origin;
}

void ChangeMaker::add_reload(const Step& step, Batch& batch) {
    const Delivery delivery = step.kind == Step::Kind::Refresh ? Delivery::Refresh : Delivery::Snapshot;
    Origin origin = next_origin(step);
    const auto add_mark = [&](Operation operation) {
        catalog_.add_named(batch, 0, operation, delivery, std::nullopt, std::nullopt, origin);
    };
    add_mark(Operation::RefreshBegin);
    if (delivery == Delivery::Refresh) add_mark(Operation::Clear);
    for (std::size_t index = 0; index < step.rows.size(); ++index) {
        if (index > 0) origin = next_origin(step);
        origin.record_number = index + 1;
        catalog_.add_named(batch, 0, Operation::Insert, delivery, std::nullopt, image_of(step.rows[index]), origin);
    }
    origin.record_number = 0;
    add_mark(Operation::RefreshEnd);
}

}  // namespace rh::exit_test
