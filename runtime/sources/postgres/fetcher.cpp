#include "sources/postgres/fetcher.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clients/postgres/types.hpp"
#include "model/types/conform.hpp"
#include "support/codec.hpp"
#include "support/text.hpp"

namespace rh::postgres {
namespace {

/// Empty where the change does not hold all of the key.
std::string condition_for(const Change& change, const std::vector<std::string>& key) {
    std::vector<std::string> terms;
    for (const std::string& name : key) {
        const std::optional<std::size_t> index = change.table->find(name);
        if (!index || !change.after[*index].has_value()) return {};
        const Value value = change.after[*index];
        const std::string text =
            value.kind() == Value::Kind::Bytes ? "\\x" + to_hex(value.as_string()) : text_of(value);
        terms.push_back(quote_name(name) + " = " + quote_text(text));
    }
    return join(terms, " AND ");
}

}  // namespace

const PublishedTable* Fetcher::published(const SourceTable& table) {
    auto known = tables_.find(&table);
    if (known == tables_.end()) {
        const TableName name{table.schema, table.name};
        const std::vector<PublishedTable> all = published_tables(connection_, config_);
        const std::vector<const PublishedTable*> members = members_of(name, all);
        known = tables_.emplace(&table, members.empty() ? std::nullopt : std::optional(*members.front())).first;
        if (known->second && known->second->name() != name) {
            known->second->lineage = {name};
            known->second->is_partitioned = true;
        }
    }
    return known->second ? &*known->second : nullptr;
}

std::optional<Row> Fetcher::fetch(const Change& change, Arena& arena) {
    const SourceTable& table = *change.table;
    const PublishedTable* const source = change.after.empty() ? nullptr : published(table);
    const std::string condition = source ? condition_for(change, source->key.empty() ? table.key : source->key) : "";
    if (condition.empty()) return std::nullopt;

    std::vector<std::size_t> lacking;
    std::vector<std::string> names;
    for (const Column& column : source->columns) {
        const std::optional<std::size_t> index = table.find(column.name);
        if (!index || !change.after[*index].is_absent()) continue;
        lacking.push_back(*index);
        names.push_back(quote_name(column.name));
    }
    const Result found =
        connection_.run(fmt::format("SELECT {} FROM {} WHERE {} LIMIT 2", join(names), source->from(), condition));
    if (found.rows() != 1) return std::nullopt;

    const MutableRow row(arena.make_array<Value>(change.after.size()), change.after.size());
    std::copy(change.after.begin(), change.after.end(), row.begin());
    for (int field = 0; field < found.columns(); ++field) {
        const std::size_t index = lacking[static_cast<std::size_t>(field)];
        row[index] = found.is_null(0, field) ? Value::null()
                                             : decode(arena.copy(found.text(0, field)), table.columns[index], arena);
    }
    return row;
}

}  // namespace rh::postgres
