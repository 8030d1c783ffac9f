#include "mapping/images.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/types/conform.hpp"
#include "model/types/time.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

Value text_or_null(std::string_view text) {
    return text.empty() ? Value::null() : Value::text(text);
}

Value journal_value(JournalField field, const Change& change, bool is_old, const std::string& source_id, Arena& arena) {
    const Origin& origin = change.origin;
    switch (field) {
        case JournalField::Code: return Value::text(journal_code(change));
        case JournalField::EntryType: return Value::text(entry_type(change, is_old));
        case JournalField::Sequence: return Value::integer(static_cast<std::int64_t>(origin.sequence));
        case JournalField::RecordNumber: return Value::integer(static_cast<std::int64_t>(origin.record_number));
        case JournalField::Timestamp:
            if (origin.timestamp == 0) return Value::null();
            return Value::text(time::timestamp_from_ticks(origin.timestamp, time::micros, true, arena));
        case JournalField::Library: return text_or_null(change.table->schema);
        case JournalField::Object: return text_or_null(change.table->name);
        case JournalField::Member: return text_or_null(origin.member);
        case JournalField::CommitId: return text_or_null(origin.commit_id);
        case JournalField::Position: return text_or_null(origin.position);
        case JournalField::Journal: return text_or_null(origin.journal);
        case JournalField::System: return text_or_null(origin.system);
        case JournalField::User: return text_or_null(origin.user);
        case JournalField::Job: return text_or_null(origin.job);
        case JournalField::JobUser: return text_or_null(origin.job_user);
        case JournalField::JobNumber: return text_or_null(origin.job_number);
        case JournalField::Program: return text_or_null(origin.program);
        case JournalField::SourcePosition: return text_or_null(origin.source_position);
        case JournalField::SourceId: return Value::text(source_id);
        case JournalField::ChangeId: return Value::text(arena.copy(change_id(source_id, origin)));
    }
    return {};
}

Value constant_value(const PlannedColumn& planned, const Column& column, const TableRule& rule, Arena& arena) {
    if (!planned.constant) return Value::null();
    try {
        return conform(Value::text(arena.copy(*planned.constant)), column, arena);
    } catch (const Error& error) {
        fail_usage(rule.place, "the constant does not fit " + error.failure().cause, error.failure().advice);
    }
}

}  // namespace

ImageMapper::ImageMapper(const TableRule& rule, const Table& source, const TargetMapping& shape, std::string source_id)
    : final_(shape.final), source_id_(std::move(source_id)) {
    for (const std::string& name : final_.key) {
        const std::optional<std::size_t> index = final_.find(name);
        if (!index) {
            fail_usage(rule.place, fmt::format("the key column {} is not in the table {}", name, final_.name),
                       "name target columns in `key`: " + join(final_.column_names()));
        }
        key_.push_back(*index);
    }
    for (const auto& [to, planned] : shape.fills) {
        const Column& column = final_.columns[to];
        if (planned.from == PlannedColumn::From::Journal) journals_.push_back({to, planned.journal});
        if (planned.from == PlannedColumn::From::Constant) {
            constants_.push_back({to, constant_value(planned, column, rule, constant_text_)});
        }
        if (planned.from != PlannedColumn::From::Source) continue;
        copies_.push_back({to, planned.source});
        if (const Type& sent = source.columns[planned.source].type; sent != column.type)
            conversions_.push_back({copies_.back(), Converter(sent, column)});
        // A group of `summarize` is not the source's key, so the after image does not tell where a row was.
        const bool finds_row = rule.mapping != MappingKind::Summarize && std::count(key_.begin(), key_.end(), to) > 0;
        if (finds_row) key_copies_.push_back(copies_.back());
    }
}

void ImageMapper::map(const Change& change, MutableRow final, MutableRow old_final, Arena& arena) const {
    map_image(change, change.operation == Operation::Delete ? change.before : change.after, false, final, arena);
    if (change.operation != Operation::Update) return;
    map_image(change, change.before, true, old_final, arena);
    // A source that sends no old key has not changed it.
    for (const Copy& copy : key_copies_) {
        if (old_final[copy.to].is_absent()) old_final[copy.to] = final[copy.to];
    }
}

void ImageMapper::map_without_source(const Change& change, bool is_old, MutableRow row, Arena& arena) const {
    std::fill(row.begin(), row.end(), Value());
    for (const Constant& constant : constants_) row[constant.to] = constant.value;
    for (const Journal& journal : journals_) {
        const Value value = journal_value(journal.field, change, is_old, source_id_, arena);
        row[journal.to] = conform(value, final_.columns[journal.to], arena);
    }
}

void ImageMapper::map_image(const Change& change, Row source, bool is_old, MutableRow row, Arena& arena) const {
    if (source.empty() || copies_.size() < row.size()) map_without_source(change, is_old, row, arena);
    if (source.empty()) return;
    for (const Copy& copy : copies_) row[copy.to] = source[copy.from];
    if (!conversions_.empty()) convert_what_fits(row, arena);
}

/// What still has the source's value did not fit, or was the same in both types. All else is of the target's type.
void ImageMapper::convert_the_rest(const Change& change, MutableRow final, MutableRow old_final, Arena& arena) const {
    const Row source = change.operation == Operation::Delete ? change.before : change.after;
    for (const Conversion& conversion : conversions_) {
        const Copy& copy = conversion.copy;
        const Value sent = source.empty() ? Value() : source[copy.from];
        if (final[copy.to] == sent) final[copy.to] = conversion.convert(sent, arena);
        if (old_final.empty()) continue;
        const Value old =
            change.before.empty() || change.before[copy.from].is_absent() ? sent : change.before[copy.from];
        if (old_final[copy.to] == old) old_final[copy.to] = conversion.convert(old, arena);
    }
}

void ImageMapper::convert_what_fits(MutableRow row, Arena& arena) const {
    for (const Conversion& conversion : conversions_) {
        try {
            row[conversion.copy.to] = conversion.convert(row[conversion.copy.to], arena);
        } catch (const Error&) {
            // `require_fit` throws it again if it still stands after the exits.
        }
    }
}

}  // namespace rh
