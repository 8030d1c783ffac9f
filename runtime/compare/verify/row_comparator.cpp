#include "compare/verify/row_comparator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compare/partitioned_hashes.hpp"
#include "mapping/target_mapping.hpp"
#include "model/conversion/conversion.hpp"
#include "model/types/conform.hpp"

namespace rh::comparison {
namespace {

constexpr std::size_t most_samples = 256;

/// The same row as a stream could bring it, at another time and place.
Change elsewhere(Change change, bool may_stream) {
    constexpr std::int64_t over_a_year = 40'000'001'234'567;
    if (may_stream) change.delivery = Delivery::Streamed;
    const char* const other = "1";
    Origin& origin = change.origin;
    origin = {origin.sequence + 1, ~origin.digest, origin.record_number + 1, origin.timestamp - over_a_year};
    origin.position = origin.member = origin.commit_id = origin.journal = origin.system = other;
    origin.user = origin.job = origin.job_user = origin.job_number = origin.program = origin.source_position = other;
    return change;
}

}  // namespace

RowComparator::RowComparator(DryRun& dry_run, const SourceTable& source, const std::vector<std::string>& ignored,
                             VerifiedTable& report)
    : dry_run_(dry_run),
      rule_(dry_run.pipeline().tables[source.rule]),
      report_(report),
      traits_(dry_run.target(rule_.into).traits()),
      plan_(plan_target(rule_, source)),
      final_(dry_run.final_table(source)),
      existing_(dry_run.target(rule_.into).real().describe(final_.name)),
      columns_(final_.columns.size()) {
    for (const PlannedColumn& planned : plan_.columns) {
        const std::optional<std::size_t> index = find_as_target_does(final_, planned.column.name, traits_);
        if (index && planned.from != PlannedColumn::From::Nothing) columns_[*index].fill = &planned;
    }
    for (const std::string& name : final_.key) columns_[final_.find(name).value()].use = Use::Key;
    for (std::size_t index = 0; index < columns_.size(); ++index) {
        const Column& column = final_.columns[index];
        columns_[index].is_in_target = existing_ && find_as_target_does(existing_->table, column.name, traits_);
        // Only the source itself, and no file or query, is sure to have written 1.0 and 1.00 as the target has them.
        const PlannedColumn* const fill = columns_[index].fill;
        const bool has_own_scale = traits_.keeps_scale && !rule_.refresh && !is_total(index) && fill != nullptr &&
                                   fill->column.type == column.type;
        const bool has_any_scale = column.type.kind == TypeKind::Decimal && column.type.scale == Type::unset;
        columns_[index].is_padded =
            traits_.enforces_types && (column.type.kind == TypeKind::Char || (has_any_scale && !has_own_scale));
        if (column.rounds)
            report_.note(fmt::format("`round` names {}, so it is compared with the rounded value", column.name));
    }
    ignore_by_configuration(ignored);
    report_.has_key = has_key();
}

void RowComparator::ignore(std::size_t column, const std::string& reason) {
    const std::string& name = final_.columns[column].name;
    if (columns_[column].use == Use::Key) {
        report_.why_not_judged = fmt::format("its key column {} cannot be compared: {}", name, reason);
    } else if (std::exchange(columns_[column].use, Use::Ignored) != Use::Ignored) {
        report_.note(reason, name);
    }
}

bool RowComparator::is_total(std::size_t column) const {
    const std::string& name = final_.columns[column].name;
    return name == rule_.count ||
           std::any_of(rule_.sums.begin(), rule_.sums.end(), [&](const Sum& sum) { return sum.target == name; });
}

void RowComparator::ignore_by_configuration(const std::vector<std::string>& ignored) {
    for (std::size_t index = 0; index < columns_.size(); ++index) {
        const Column& column = final_.columns[index];
        const PlannedColumn* const fill = columns_[index].fill;
        const auto is_named = [&](const std::string& name) {
            return name == column.name || name == final_.name + "." + column.name;
        };
        if (std::any_of(ignored.begin(), ignored.end(), is_named)) ignore(index, "--ignore names it");
        if (existing_ && !columns_[index].is_in_target) {
            report_.is_incomplete = report_.is_incomplete || (fill != nullptr && columns_[index].use != Use::Ignored);
            ignore(index, "the target does not have it yet");
        }
        if (column.generated == Generated::Computed) ignore(index, "the target computes it");
        if (fill != nullptr && fill->from == PlannedColumn::From::Journal && fill->journal != JournalField::SourceId)
            ignore(index, "it comes from the journal of the row's last change");
        if (is_total(index) && column.type.is_float())
            ignore(index, "a floating sum depends on the order of its terms");
        if (!has_key() && rule_.refresh && is_respelt(index))
            ignore(index, "the target respells its values, and the table has no key");
    }
}

void RowComparator::survey(std::span<const Change> rows) {
    for (std::size_t next = 0; next < rows.size() && samples_ < most_samples; ++next) {
        if (rows[next].rejection == nullptr) sample(rows[next]);
    }
    for (std::size_t index = 0; index < columns_.size(); ++index) {
        ColumnUse& column = columns_[index];
        column.was_filled = column.was_filled || is_total(index) || (samples_ == 0 && column.fill != nullptr);
        if (column.use == Use::Rare && column.was_filled) column.use = has_key() ? Use::Usual : Use::Key;
        if (column.use == Use::Rare && !has_key()) ignore(index, "the first rows have no value for it");
        if (column.use == Use::Key) key_.push_back(index);
        if (column.use == Use::Usual) usual_.push_back(index);
        if (column.use == Use::Rare) rare_.push_back(index);
    }
}

void RowComparator::sample(const Change& change) {
    const Result& result = dry_run_.take(change, DryRun::Manner::ForKeys);
    if (result.target == nullptr) return;
    ++samples_;
    Arena arena;
    std::vector<Value> first;
    for (const Value value : result.final) first.push_back(copy_into(arena, value));

    const bool may_stream = std::none_of(rule_.exits.begin(), rule_.exits.end(),
                                         [](const ExitConfig& exit) { return exit.bypass_refresh; });
    const Row second = dry_run_.take(elsewhere(change, may_stream), DryRun::Manner::ForKeys).final;
    for (std::size_t index = 0; index < columns_.size(); ++index) {
        columns_[index].was_filled = columns_[index].was_filled || !first[index].is_absent();
        if (!second.empty() && first[index] != second[index])
            ignore(index, "an exit gives it another value each time, as from a clock or the journal");
    }
}

Value RowComparator::bare(Value value, std::size_t column) const {
    if (!columns_[column].is_padded || !value.is_string()) return value;
    std::string_view text = value.as_string();
    if (final_.columns[column].type.kind == TypeKind::Char)
        return Value::text(text.substr(0, text.find_last_not_of(' ') + 1));
    if (text.find('.') == std::string_view::npos) return value;
    text = text.substr(0, text.find_last_not_of('0') + 1);
    return Value::text(text.ends_with('.') ? text.substr(0, text.size() - 1) : text);
}

RowComparator::RowHash RowComparator::print_of_found(Row row) const {
    RowHash print;
    for (const std::size_t index : key_) print.key = hash_value(bare(row[index], index), print.key);
    print.digest = print.key;
    for (const std::size_t index : usual_) print.digest = hash_value(bare(row[index], index), print.digest);
    return print;
}

RowComparator::RowHash RowComparator::print_of_expected(Row row) {
    RowHash print = print_of_found(row);
    for (const std::size_t index : rare_) {
        if (row[index].is_absent()) continue;
        columns_[index].was_filled = true;
        ++print.digest;
    }
    return print;
}

std::optional<std::uint64_t> RowComparator::key_of(Row image, Row fallback) const {
    Arena arena;
    std::uint64_t key = 0;
    for (const std::size_t index : key_) {
        const Value value = image[index].is_absent() && !fallback.empty() ? fallback[index] : image[index];
        if (value.is_absent()) return std::nullopt;
        key = hash_value(bare(conformed(value, index, arena), index), key);
    }
    return key;
}

std::vector<Value> RowComparator::match_of(Row row) const {
    std::vector<Value> match(row.size());
    for (const std::size_t index : key_) match[index] = row[index];
    return match;
}

Value RowComparator::conformed(Value stored, std::size_t column, Arena& arena) const {
    const Type& type = final_.columns[column].type;
    const Value::Kind kind = stored.kind();
    if (kind == Value::Kind::Text ? type.is_text() : kind == Value::Kind::Integer && type.is_integer()) return stored;
    try {
        if (kind == Value::Kind::Text && type.is_number())
            require_plain_number(stored.as_string(), final_.columns[column]);
        return conform(stored, final_.columns[column], arena);
    } catch (const Error&) {
        return stored;
    }
}

bool RowComparator::differs(Value expected, Value found, std::size_t column) const {
    if (!is_compared(column) || expected.is_absent()) return false;
    const bool are_reals = expected.kind() == Value::Kind::Real && found.kind() == Value::Kind::Real;
    if (are_reals) return rh::compare(expected, found, final_.columns[column].type) != 0;
    return bare(expected, column) != bare(found, column);
}

bool RowComparator::is_respelt(std::size_t column) const {
    const Type& type = final_.columns[column].type;
    return traits_.enforces_types && (type.kind == TypeKind::Other || type.spelling == "jsonb");
}

void RowComparator::note_unfilled() const {
    for (const std::size_t index : rare_) {
        if (!columns_[index].was_filled)
            report_.note("no row of the source gives it a value", final_.columns[index].name);
    }
}

}  // namespace rh::comparison
