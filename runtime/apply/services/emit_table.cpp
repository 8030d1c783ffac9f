#include "apply/services/emit_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "apply/batch/batch_policy.hpp"
#include "mapping/kinds.hpp"
#include "mapping/target_mapping.hpp"
#include "model/types/conform.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

constexpr std::size_t most_undecided = 8'192;

std::string hint(std::string_view word, std::span<const std::string> known, std::string otherwise) {
    const std::string near = nearest(word, known);
    return near.empty() ? std::move(otherwise) : fmt::format("did you mean {}?", near);
}

TableFacts facts_of(TargetTransaction& target, const std::string& name) {
    target.queue().free_connection();
    std::optional<TableFacts> facts = target.connection().describe(name);
    if (!facts) {
        fail(Fault::Row, code::misuse, fmt::format("emit: the target has no table {}", name),
             hint(name, target.connection().table_names(), "create it, or have the exit declare it when it is set up"));
    }
    facts->table.name = name;
    return std::move(*facts);
}

/// An update that is merged into an insert would hide a second row with its key.
ApplyMode mode_for(const TableFacts& facts, const Table& definition) {
    const bool has_one_row_a_key = std::ranges::is_permutation(facts.table.key, definition.key);
    return has_one_row_a_key && why_each_state_is_written(facts).empty() ? ApplyMode::Net : ApplyMode::Batch;
}

/// A target that enforces no types does not remember those that the exit declared.
Table definition_of(const TableFacts& facts, const Table* declared, const TargetTraits& traits) {
    Table definition = facts.table;
    if (declared == nullptr) return definition;
    for (const Column& column : declared->columns) {
        const std::optional<std::size_t> index = find_as_target_does(definition, column.name, traits);
        if (index && !traits.enforces_types) definition.columns[*index].type = column.type;
    }
    std::vector<std::string> key;
    for (const std::string& name : declared->key) {
        if (const auto index = find_as_target_does(definition, name, traits))
            key.push_back(definition.columns[*index].name);
    }
    if (!key.empty() && key.size() == declared->key.size()) definition.key = std::move(key);
    return definition;
}

bool depends_on_table(WriteKind kind) {
    return kind == WriteKind::Upsert || kind == WriteKind::DeleteIfPresent || kind == WriteKind::Add;
}

}  // namespace

EmitTable::EmitTable(TargetTransaction& target, const std::string& name, const Table* declared)
    : EmitTable(target, facts_of(target, name), declared) {}

EmitTable::EmitTable(TargetTransaction& target, const TableFacts& facts, const Table* declared)
    : queue_(target.queue()),
      traits_(target.traits()),
      table_(target.connection(), queue_, definition_of(facts, declared, traits_), facts,
             mode_for(facts, definition_of(facts, declared, traits_))),
      match_(definition().columns.size()),
      totals_(match_.size()) {}

Row EmitTable::row_of(std::span<const NamedValue> named, WriteKind kind, Arena& arena) {
    const std::vector<Column>& columns = definition().columns;
    const MutableRow row(arena.make_array<Value>(columns.size()), columns.size());
    std::size_t next = 0;
    for (const NamedValue& field : named) {
        // Fields mostly come in the table's order.
        const std::optional<std::size_t> index = next < columns.size() && columns[next].name == field.name
                                                     ? next
                                                     : find_as_target_does(definition(), field.name, traits_);
        if (!index) {
            fail(Fault::Row, code::misuse,
                 fmt::format("emit: the table {} has no column {}", definition().name, field.name),
                 hint(field.name, definition().column_names(), "add it to the table"));
        }
        const bool is_typeless = columns[*index].type == Type{.kind = TypeKind::Other};
        const Value kept = copy_into(arena, field.value);
        row[*index] = is_typeless ? kept : conform(kept, columns[*index], arena);
        next = *index + 1;
    }
    if (kind != WriteKind::Insert) check_for(kind, row);
    return row;
}

bool EmitTable::is_in_key(std::size_t column) const {
    return std::ranges::count(table_.key(), column) > 0;
}

void EmitTable::check_for(WriteKind kind, Row row) {
    const Table& table = definition();
    if (table.key.empty()) {
        fail(Fault::Row, code::no_key, fmt::format("emit: the table {} has no key to find the row by", table.name),
             "give it a primary key, or name a key in `add_table`");
    }
    for (std::size_t at = 0; at < row.size(); ++at) {
        const Column& column = table.columns[at];
        if (is_in_key(at) && row[at].is_absent()) {
            fail(Fault::Row, code::no_key,
                 fmt::format("emit: the row for {} lacks its key column {}", table.name, column.name),
                 "give the whole key: " + join(table.key));
        }
        if (kind != WriteKind::Add || is_in_key(at) || row[at].is_absent()) continue;
        if (!column.type.is_integer() && !column.type.is_float() && column.type.kind != TypeKind::Decimal) {
            fail(Fault::Row, code::misuse,
                 fmt::format("add: the column {} of {} is neither in the key nor a number", column.name, table.name),
                 "give only the key and the amounts");
        }
    }
}

void EmitTable::write(Row row, WriteKind kind, Arena& arena) {
    const bool follows_others = queue_.is_taking() && table_.use().undecided == this;
    if (!follows_others) undecided_.clear();
    if (!follows_others && !(queue_.is_taking() && depends_on_table(kind) && table_.is_independent()))
        return make(row, kind, arena);
    queue_.postpone(table_.use(), *this);
    batch_arena_ = &arena;
    undecided_.push_back({row, kind});
    if (undecided_.size() >= most_undecided) queue_.decide(table_.use());
}

void EmitTable::decide() {
    std::vector<std::size_t> summed;
    for (std::size_t at = 0; at < totals_.size(); ++at) {
        const auto adds = [&](const Undecided& write) {
            return write.kind == WriteKind::Add && !write.row[at].is_absent();
        };
        if (!is_in_key(at) && std::ranges::any_of(undecided_, adds)) summed.push_back(at);
    }
    table_.cache_columns(summed);
    table_.begin_expecting();
    for (const Undecided& write : undecided_) table_.expect(write.row);
    for (const Undecided& write : undecided_) make(write.row, write.kind, *batch_arena_);
}

void EmitTable::make(Row row, WriteKind kind, Arena& arena) {
    if (kind == WriteKind::Insert) return table_.insert(row);
    for (const std::size_t at : table_.key()) match_[at] = row[at];
    if (kind == WriteKind::Add) return add(row, arena);
    const std::uint64_t foretold = queue_.is_taking() && depends_on_table(kind) ? table_.count(match_) : 1;
    if (touches_one(deletes(kind) ? table_.remove(match_, Reach::Key, foretold)
                                  : table_.update(match_, row, Reach::Key, foretold)))
        return;
    if (kind == WriteKind::Upsert) return table_.insert(row);
    if (kind != WriteKind::DeleteIfPresent)
        fail(Fault::Row, code::missing, "the table has no row with this key",
             "emit it as an upsert, or as a delete if present");
}

void EmitTable::add(Row amounts, Arena& arena) {
    for (std::size_t at = 0; at < amounts.size(); ++at) {
        if (!is_in_key(at) && !amounts[at].is_absent()) table_.cache_columns({&at, 1});
    }
    const bool is_there = table_.find(match_, totals_, arena);
    for (std::size_t at = 0; at < amounts.size(); ++at) {
        totals_[at] =
            is_in_key(at) || amounts[at].is_absent()
                ? amounts[at]
                : add_to_total(is_there ? totals_[at] : Value(), amounts[at], false, definition().columns[at], arena);
    }
    if (!is_there || !touches_one(table_.update(match_, totals_, Reach::Key, 1))) table_.insert(totals_);
}

bool EmitTable::touches_one(std::uint64_t rows) const {
    if (rows <= 1) return rows == 1;
    fail(Fault::Row, code::no_key, fmt::format("the key fits {} rows", rows),
         fmt::format("create a unique index on {}", join(definition().key)));
}

}  // namespace rh
