#include "apply/services/table_lookup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "mapping/target_mapping.hpp"
#include "model/types/conform.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

Value::Kind kind_of_values(const Type& type) {
    if (type.kind == TypeKind::Boolean || type.is_integer()) return Value::Kind::Integer;
    if (type.is_float()) return Value::Kind::Real;
    return type.kind == TypeKind::Binary ? Value::Kind::Bytes : Value::Kind::Text;
}

class KeyedRowSink final : public RowSink {
public:
    explicit KeyedRowSink(const TakeKeyedRow& take) : take_(take) {}
    void columns(std::span<const std::string> /*names*/) override {}
    void row(Row values) override { take_(0, values); }

private:
    const TakeKeyedRow& take_;
};

}  // namespace

TableLookup::TableLookup(TargetTransaction& target, const Lookup& lookup) : target_(target), lookup_(lookup) {
    target.queue().free_connection();
    // A dry run reads the real table.
    Target& database = target.connection().real();
    try {
        if (open_table(database)) return;
    } catch (const Error& error) {
        // What cannot be written, such as a table that has no transactions, can still be read.
        if (error.failure().fault != Fault::Usage) throw;
    }
    write_statement(database);
}

bool TableLookup::open_table(Target& database) {
    const std::optional<TableFacts> facts = database.describe(lookup_.table);
    if (!facts) return false;
    definition_.name = lookup_.table;
    bool has_all = true;
    const auto add = [&](const std::string& name, std::vector<std::size_t>& to) {
        const std::optional<std::size_t> index = find_as_target_does(facts->table, name, target_.traits());
        has_all = has_all && index;
        if (!index) return;
        const Column& column = facts->table.columns[*index];
        if (!definition_.find(column.name)) definition_.columns.push_back(column);
        to.push_back(definition_.find(column.name).value());
    };
    for (const std::string& name : lookup_.on) add(name, read_.on);
    for (const std::string& name : lookup_.columns) add(name, read_.columns);
    read_.takes_last = !lookup_.last_by.empty();
    if (read_.takes_last) add(lookup_.last_by, read_.columns);
    if (!has_all) return false;

    table_ = database.open_table(definition_);
    reader_ = table_->open_reader(read_);
    if (!reader_ || !facts->has_own_rows) return reader_ != nullptr;
    TableUse& use = target_.queue().use_of(lookup_.table);
    footprint_ = {.reads_any = false, .writes_any = false, .read = {&use}};
    cache_.emplace(target_.queue(), use, *reader_, definition_, *facts, read_);
    return true;
}

/// The database itself then says what is wrong with a name.
void TableLookup::write_statement(Target& database) {
    const auto name_of_column = [&](const std::string& column) { return "t." + database.quote_column(column); };
    statement_ = lookup_.columns.empty() ? "SELECT 1" : "SELECT ";
    for (const std::string& column : lookup_.columns)
        statement_ += (&column == &lookup_.columns.front() ? "" : ", ") + name_of_column(column);
    statement_ += " FROM " + database.quote_table(lookup_.table) + " t";
    for (const std::string& column : lookup_.on)
        statement_ += (&column == &lookup_.on.front() ? " WHERE " : " AND ") + name_of_column(column) + " = ?";
    statement_ +=
        lookup_.last_by.empty() ? " LIMIT 2" : " ORDER BY " + name_of_column(lookup_.last_by) + " DESC LIMIT 1";
}

bool TableLookup::take_key(Row key) {
    if (key.size() != lookup_.on.size()) {
        fail(Fault::Row, code::misuse, fmt::format("a lookup in {} was given {} values", lookup_.table, key.size()),
             "pass one for each of " + join(lookup_.on));
    }
    if (std::ranges::any_of(key, &Value::is_absent)) {
        fail(Fault::Row, code::absent, fmt::format("the key of a lookup in {} is absent", lookup_.table),
             "have the exit ask `has` first, or have the source send full images");
    }
    if (std::ranges::any_of(key, &Value::is_null)) return false;
    arena_.clear();
    key_.assign(key.begin(), key.end());
    is_canonical_ = true;
    for (std::size_t part = 0; reader_ && part < key_.size(); ++part) {
        const Column& column = definition_.columns[read_.on[part]];
        try {
            if (target_.traits().enforces_types) key_[part] = conform(key_[part], column, arena_);
        } catch (const Error&) {
            return false;
        }
        is_canonical_ = is_canonical_ && key_[part].kind() == kind_of_values(column.type);
    }
    return true;
}

void TableLookup::expect() {
    if (cache_ && is_canonical_) cache_->expect(key_);
}

std::optional<Row> TableLookup::find() {
    const KeyCache::Found found = is_cached() ? cache_->find(key_) : ask();
    if (found.count > 1) {
        fail(Fault::Row, "RHLOOKUP", fmt::format("several rows of {} match; give `on` a unique key", lookup_.table));
    }
    return found.count == 0 ? std::nullopt : std::optional(found.row.first(lookup_.columns.size()));
}

KeyCache::Found TableLookup::ask() {
    KeyCache::Found found;
    const TakeKeyedRow take = [&](std::size_t /*key*/, Row values) {
        found = {found.count + 1, copy_row_with_text(values, arena_)};
    };
    if (reader_) {
        reader_->read(key_, take);
    } else {
        KeyedRowSink rows(take);
        target_.connection().execute(statement_, key_, &rows);
    }
    return found;
}

}  // namespace rh
