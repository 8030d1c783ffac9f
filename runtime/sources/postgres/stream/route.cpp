#include "sources/postgres/stream/route.hpp"

#include <algorithm>

#include "config/history.hpp"
#include "sources/postgres/identity/alignment.hpp"
#include "sources/postgres/stream/wire.hpp"

namespace rh::postgres {
namespace {

/// The old changes of a dropped column are of use only where it still has a place.
bool has_place(const ColumnIdentity& dropped, const TableSync& sync, const Catalog& catalog) {
    const Table* const target = catalog.target_tables()[sync.into].find(sync.target);
    const TableRule& rule = catalog.pipeline().tables[sync.rule];
    return (target != nullptr && target->find(dropped.name)) || (rule.schema && rule.schema->find(dropped.name)) ||
           std::ranges::count(rule.sums, dropped.name, &Sum::source) > 0 ||
           std::ranges::count(rule.columns, dropped.name, &ColumnRule::source) > 0;
}

}  // namespace

Route::Route(Catalog& catalog, TableSync& sync, const SentRelation& relation, bool goes_by_name)
    : sync_(sync), width_(relation.table.columns.size()) {
    using State = ColumnIdentity::State;
    const SentTable& sent = relation.table;
    const TableIdentity none;
    const TableIdentity& identity = sync.identity ? *sync.identity : none;
    const bool is_audit = catalog.pipeline().tables[sync.rule].mapping == MappingKind::Audit;
    const MemberIdentity* const member = identity.member(sent.id);
    SentTable table{sent.id, {member != nullptr ? TableName{member->schema, member->name} : sent.name()}};
    if (table.name() != sync.table && sent.id != identity.id) member_ = table.name().name;

    const std::vector<const ColumnIdentity*> columns = identify(sent, goes_by_name || member == nullptr);
    std::vector<bool> is_identity;
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const ColumnIdentity* const column = columns[index];
        if (column == nullptr ? !goes_by_name : !column->is_live() && !has_place(*column, sync, catalog)) continue;
        if (column != nullptr && column->state == State::Waiting) verdict_ = Verdict::Waits;
        const Type& type = sent.columns[index].type;
        if (column != nullptr && !goes_by_name && !column->labels.empty() && type == column->column().type &&
            !type.spelling.ends_with("[]")) {
            Labels& labels = enums_.emplace_back(Labels{picks_.size()});
            for (const EnumLabel& label : column->labels) labels.names.insert(label.name);
        }
        table.columns.push_back({column != nullptr ? column->name : sent.columns[index].name, type});
        is_identity.push_back(relation.is_identity[index]);
        picks_.push_back({index});
    }
    is_as_sent_ = picks_.size() == width_;
    for (const ColumnIdentity& column : identity.columns) {
        // An audit table shows what the change had.
        if (column.state != State::Added || is_audit || std::ranges::count(columns, &column) > 0) continue;
        table.columns.push_back(column.column());
        is_identity.push_back(false);
        picks_.push_back({.fill = column.fill});
        is_as_sent_ = false;
    }
    take_key(table, relation, columns, !goes_by_name && !is_audit);
    maker_.emplace(catalog, std::move(table));
    maker_->set_identity(std::move(is_identity));
}

std::vector<const ColumnIdentity*> Route::identify(const SentTable& sent, bool goes_by_name) {
    std::vector<const ColumnIdentity*> columns(sent.columns.size());
    if (!sync_.identity) return columns;
    const std::vector<ColumnIdentity>& known = sync_.identity->columns;
    const std::vector<std::string> names = Table{.columns = sent.columns}.column_names();
    std::optional<std::vector<std::size_t>> places;
    if (!goes_by_name) places = align(names, known, sync_.identity->member(sent.id)->is_reordered);
    if (!goes_by_name && !places) {
        verdict_ = Verdict::Diverged;
        why_ = "has changes whose columns cannot be matched with those of today";
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
        const auto is_called_so = [&](const ColumnIdentity& column) { return column.column().is_called(names[index]); };
        const auto place = places ? known.begin() + static_cast<std::ptrdiff_t>((*places)[index])
                                  : std::ranges::find_if(known, is_called_so);
        if (place != known.end() && std::ranges::count(columns, &*place) == 0) columns[index] = &*place;
    }
    return columns;
}

void Route::take_key(SentTable& table, const SentRelation& relation, const std::vector<const ColumnIdentity*>& columns,
                     bool must_agree) {
    const MemberIdentity* const member = sync_.identity ? sync_.identity->member(table.id) : nullptr;
    if (sync_.identity && member == nullptr) table.key = sync_.identity->key;
    for (const int number : member != nullptr ? member->key : std::vector<int>()) {
        const std::vector<ColumnIdentity>& known = sync_.identity->columns;
        const auto column = std::ranges::find(known, number, &ColumnIdentity::number);
        if (column != known.end()) table.key.push_back(column->name);
    }
    std::vector<std::string> sent_key;
    for (const std::string& name : relation.table.key) {
        const auto sent = std::ranges::find(relation.table.columns, name, &Column::name);
        const ColumnIdentity* const column = columns[static_cast<std::size_t>(sent - relation.table.columns.begin())];
        sent_key.push_back(column != nullptr ? column->name : name);
    }
    if (!sent_key.empty() && !std::ranges::is_permutation(sent_key, table.key)) {
        table.key = std::move(sent_key);
        if (must_agree) {
            verdict_ = Verdict::Diverged;
            why_ = "has changes that were made under another key";
        }
    }
    drop_key_unless_sent(table);
}

const pgoutput::RowChange& Route::reorder(const pgoutput::RowChange& change) {
    using pgoutput::Datum;
    const auto pick = [&](std::span<const Datum> sent, std::vector<Datum>& row, bool is_whole) {
        row.clear();
        if (sent.empty()) return;
        if (sent.size() != width_) fail_protocol();
        for (const Pick& from : picks_) {
            const bool is_filled = is_whole && from.fill;
            row.push_back(from.sent ? sent[*from.sent] : is_filled ? Datum{Datum::Kind::Text, *from.fill} : Datum());
        }
    };
    pick(change.before, before_, change.old == pgoutput::RowChange::Old::Whole);
    pick(change.after, after_, true);
    translated_ = {change.operation, change.relation, change.old, before_, after_};
    return translated_;
}

bool Route::knows_labels(const pgoutput::RowChange& change) const {
    return std::ranges::all_of(enums_, [&](const Labels& labels) {
        if (labels.column >= change.after.size()) return true;
        const pgoutput::Datum& datum = change.after[labels.column];
        return datum.kind != pgoutput::Datum::Kind::Text || labels.names.contains(datum.text);
    });
}

}  // namespace rh::postgres
