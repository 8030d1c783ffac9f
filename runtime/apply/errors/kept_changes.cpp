#include "apply/errors/kept_changes.hpp"

#include "model/types/conform.hpp"
#include "schema/stored_form.hpp"

namespace rh {
namespace {

/// The numbers of a change, in the order in which its record has them. The images and the origin's strings follow.
auto numbers_of(auto& change, auto visit) {
    auto& origin = change.origin;
    return visit(change.operation, change.delivery, change.has_placeholder, change.may_miss, change.may_omit_nulls,
                 change.recurrence, origin.sequence, origin.digest, origin.record_number, origin.timestamp,
                 origin.is_partial);
}

void pack(const Change& change, std::vector<Value>& record) {
    record.clear();
    const auto add = [&](auto number) { record.push_back(Value::integer(static_cast<std::int64_t>(number))); };
    numbers_of(change, [&](auto... numbers) { (add(numbers), ...); });
    for (const Row image : {change.before, change.after}) {
        add(image.size());
        record.insert(record.end(), image.begin(), image.end());
    }
    for (const auto& named : stored::origin_strings) record.push_back(Value::text(change.origin.*named.second));
}

Change unpack(Row record, const SourceTable* table) {
    Change change{.table = table};
    const Value* next = record.data();
    const auto take = [&]<class Number>(Number& number) { number = static_cast<Number>((next++)->as_integer()); };
    numbers_of(change, [&](auto&... numbers) { (take(numbers), ...); });
    for (Row* const image : {&change.before, &change.after}) {
        std::size_t size = 0;
        take(size);
        *image = {next, size};
        next += size;
    }
    for (const auto& named : stored::origin_strings) change.origin.*named.second = (next++)->as_string().data();
    return change;
}

}  // namespace

void KeptChanges::let_go_of_batch() {
    std::vector<Value> record;
    for (const Numbered& numbered : at_hand_) {
        pack(*numbered.change, record);
        spill_.add(record, numbered.record);
        spilt_tables_.push_back(numbered.change->table);
    }
    at_hand_.clear();
}

void KeptChanges::for_each(const std::function<void(const Numbered&)>& take) const {
    SpiltRow row;
    Arena arena;
    std::uint64_t place = first_place_;
    for (const SourceTable* table : spilt_tables_) {
        arena.clear();
        // Exits take values and the origin for C strings, which those in a spill are not.
        const Row record = copy_row_with_text(row.read(spill_, place), arena);
        place = row.next_place();
        const Change change = unpack(record, table);
        take({&change, row.number()});
    }
    for (const Numbered& numbered : at_hand_) take(numbered);
}

void KeptChanges::clear() {
    at_hand_.clear();
    spilt_tables_.clear();
    spill_.clear();
}

}  // namespace rh
