#include "state/refreshes.hpp"

#include <array>

#include "ports/target_driver.hpp"
#include "state/own_table.hpp"

namespace rh::state {
namespace {

enum Field { subscription, ordinal, target_table, source_table, rows, fraction, seconds_left, field_count };
using RefreshRow = std::array<Value, field_count>;

Table definition() {
    const Type real{.kind = TypeKind::Double};
    return {.name = "rowhook_refreshes",
            .columns = {name_column("subscription"),
                        number_column("ordinal"),
                        text_column("target_table"),
                        text_column("source_table"),
                        number_column("rows_read"),
                        {"fraction", real},
                        {"seconds_left", real}},
            .key = {"subscription", "ordinal"}};
}

Value real_or_null(std::optional<double> number) {
    return number ? Value::real(*number) : Value::null();
}

std::optional<double> real_of(Value value) {
    return value.has_value() ? std::optional(value.as_real()) : std::nullopt;
}

}  // namespace

bool RefreshTable::try_lock(Target& connection, const std::string& name) {
    return connection.try_lock_stream("refresh of " + name);
}

TargetConfig RefreshTable::home_of(const TargetConfig& target) {
    TargetConfig home = target;
    if (target.driver->is_local_file && target.path != ":memory:") home.path += "-refreshes";
    return home;
}

std::vector<Refresh> RefreshTable::under_way(Target& home, const TargetConfig& target, const std::string& name) {
    std::vector<Refresh> refreshes;
    const std::unique_ptr<TargetTable> table = open_if_present(home, definition());
    if (!table) return refreshes;
    table->scan(RefreshRow{Value::text(name)}, {.column = ordinal}, [&](Row row) {
        refreshes.push_back(
            {string_of(row[target_table]),
             {string_of(row[source_table]), number_of(row[rows]), real_of(row[fraction]), real_of(row[seconds_left])}});
    });
    if (!refreshes.empty() && try_lock(*open_target(target, Access::ReadWrite), name)) refreshes.clear();
    return refreshes;
}

RefreshTable::RefreshTable(const TargetConfig& target, std::string name)
    : home_(open_target(home_of(target), Access::ReadWrite)), subscription_(std::move(name)) {
    create_if_missing(*home_, definition());
}

void RefreshTable::save(const std::vector<Refresh>& refreshes) {
    home_->begin();
    const std::unique_ptr<TargetTable> table = home_->open_table(definition());
    table->remove(RefreshRow{Value::text(subscription_)}, Reach::All);
    std::uint64_t count = 0;
    for (const auto& [target, progress] : refreshes) {
        table->insert(RefreshRow{Value::text(subscription_), number(++count), Value::text(target),
                                 Value::text(progress.table), number(progress.rows), real_or_null(progress.fraction),
                                 real_or_null(progress.seconds_left)});
    }
    home_->commit();
}

}  // namespace rh::state
