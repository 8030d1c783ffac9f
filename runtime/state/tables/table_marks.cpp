#include "state/tables/table_marks.hpp"

#include <array>

#include "state/own_table.hpp"
#include "support/error.hpp"

namespace rh::state {
namespace {

using MarkRow = std::array<Value, 4>;

Table marks_definition() {
    return {.name = "rowhook_tables",
            .columns = {name_column("subscription"), name_column("target_table"), number_column("era"),
                        number_column("number")},
            .key = {"subscription", "target_table"}};
}

TableMark mark_in(Row row) {
    return {row[2].as_integer(), row[3].as_integer()};
}

}  // namespace

void TableMarks::create(Target& target) {
    create_if_missing(target, marks_definition());
}

TargetTable* TableMarks::rows() {
    if (!rows_) rows_ = open_if_present(target_, marks_definition());
    return rows_.get();
}

std::map<std::string, TableMark> TableMarks::load() {
    std::map<std::string, TableMark> marks;
    if (rows() == nullptr) return marks;
    rows_->scan(MarkRow{Value::text(subscription_)}, {}, [&](Row row) { marks[string_of(row[1])] = mark_in(row); });
    return marks;
}

std::optional<TableMark> TableMarks::find(const std::string& table) {
    Arena arena;
    MarkRow row;
    if (rows() == nullptr ||
        !rows_->find(MarkRow{Value::text(subscription_), Value::text(table)}, row, arena, RowLock::None))
        return std::nullopt;
    return mark_in(row);
}

void TableMarks::save(const std::string& table, TableMark mark) {
    if (rows() == nullptr) create(target_);
    const MarkRow key{Value::text(subscription_), Value::text(table)};
    const MarkRow values{Value(), Value(), Value::integer(mark.era), Value::integer(mark.number)};
    if (rows()->update(key, values, Reach::Key) > 0) return;
    target_.savepoint();
    try {
        rows_->insert(MarkRow{key[0], key[1], values[2], values[3]});
    } catch (const Error& error) {
        if (error.failure().code != code::duplicate) throw;
        // Another runtime of the subscription has just noted it.
        target_.undo();
        rows_->update(key, values, Reach::Key);
        return;
    }
    target_.release();
}

void TableMarks::forget(const std::string& table) {
    if (rows() != nullptr) rows_->remove(MarkRow{Value::text(subscription_), Value::text(table)}, Reach::Key);
}

void TableMarks::forget_all() {
    if (rows() != nullptr) rows_->remove(MarkRow{Value::text(subscription_)}, Reach::All);
}

}  // namespace rh::state
