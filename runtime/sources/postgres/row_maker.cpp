#include "sources/postgres/row_maker.hpp"

#include <fmt/core.h>

#include "clients/postgres/types.hpp"
#include "schema/stored_form.hpp"
#include "sources/postgres/stream/wire.hpp"
#include "support/serial.hpp"

namespace rh::postgres {
namespace {

using pgoutput::Datum;
using Old = pgoutput::RowChange::Old;

Cell cell_for(const Type& type) {
    if (type.kind == TypeKind::Boolean) return Cell::Boolean;
    return type.is_number() ? Cell::Number : Cell::String;
}

}  // namespace

RowMaker::RowMaker(Catalog& catalog, SentTable table)
    : catalog_(catalog), table_(std::move(table)), key_(table_.key.begin(), table_.key.end()) {
    for (const Column& column : table_.columns) {
        cells_.push_back(cell_for(column.type));
        after_.push_back({.name = column.name, .wire = catalog.wire_types().intern({column.type})});
    }
    before_ = after_;
    raw_.schema = table_.name().schema;
    raw_.table = table_.name().name;
    raw_.dialect = Dialect::Postgres;
    raw_.names_every_column = true;
    raw_.key = key_;
    raw_.before_names = raw_.after_names = next_serial();
}

void RowMaker::set_field(RawField& field, std::size_t column, const Datum& datum) const {
    if (datum.kind == Datum::Kind::Text) {
        field.cell = cells_[column];
        field.value = Value::text(field.cell != Cell::Boolean ? datum.text : datum.text == "t" ? "true" : "false");
    } else {
        field.cell = datum.kind == Datum::Kind::Null ? Cell::Null : Cell::Unavailable;
        field.value = datum.kind == Datum::Kind::Null ? Value::null() : Value();
    }
}

void RowMaker::set_row(const pgoutput::RowChange& change, Delivery delivery) {
    const bool has_before = change.old != Old::None;
    const bool has_after = change.operation != Operation::Delete;
    if ((has_before && change.before.size() != cells_.size()) || (has_after && change.after.size() != cells_.size())) {
        fail_protocol();
    }
    for (std::size_t i = 0; i < change.before.size(); ++i) {
        set_field(before_[i], i, change.before[i]);
        if (before_[i].cell == Cell::Null && change.old == Old::Identity && !is_identity_[i])
            before_[i].cell = Cell::Absent;
    }
    for (std::size_t i = 0; i < change.after.size(); ++i) {
        // A large value that has not changed is sent in the old row where that holds its column.
        const bool is_in_old_row =
            change.after[i].kind == Datum::Kind::Unchanged && has_before && change.before[i].kind == Datum::Kind::Text;
        set_field(after_[i], i, is_in_old_row ? change.before[i] : change.after[i]);
    }
    raw_.operation = change.operation;
    raw_.delivery = delivery;
    raw_.before = has_before ? RawImage(before_) : std::nullopt;
    raw_.after = has_after ? RawImage(after_) : std::nullopt;
}

void RowMaker::set_table_operation(Operation operation, Delivery delivery) {
    for (RawField& field : after_) field = {.name = field.name, .wire = field.wire};
    raw_.operation = operation;
    raw_.delivery = delivery;
    raw_.before.reset();
    raw_.after = after_;
}

/// The values are kept in the source's own types, so that a replay reads them under the definitions of its day.
std::string RowMaker::store(const Change& rejected) const {
    JsonObject out = stored::head(rejected);
    stored::add_definition(out, table_.columns, table_.key, rejected.has_placeholder);
    add_image(out, "before", raw_.before);
    add_image(out, "after", raw_.after);
    return out.str();
}

void RowMaker::add_image(JsonObject& out, std::string_view name, const RawImage& image) const {
    if (!image) return;
    Arena arena;
    std::vector<RawField> fields(image->begin(), image->end());
    for (std::size_t i = 0; i < fields.size(); ++i) {
        RawField& field = fields[i];
        if (field.cell == Cell::Unavailable) field.cell = Cell::Absent;
        if (!field.value.is_string()) continue;
        try {
            field.value = decode(field.value.as_string(), table_.columns[i], arena);
        } catch (const Error&) {
            // What does not even fit its own type is kept as the server printed it.
        }
    }
    stored::add_image(out, name, fields);
}

void require_within_limit(std::size_t bytes, const Limits& limits, const TableName& table) {
    if (bytes <= limits.record_size) return;
    fail(Fault::Fatal, code::limit,
         fmt::format("a row of {} has {} bytes, more than the limit of {}", table.qualified(), bytes,
                     limits.record_size),
         "raise `limits: {record_size}`");
}

}  // namespace rh::postgres
