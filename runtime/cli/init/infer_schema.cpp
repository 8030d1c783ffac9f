#include "cli/init/infer_schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/record_decoder.hpp"
#include "formats/values/read_value.hpp"
#include "model/types/decimal.hpp"
#include "model/types/time.hpp"
#include "sources/file/record_reader.hpp"
#include "support/codec.hpp"

namespace rh {
namespace {

/// What the values of one column have shown. Each `all_…` holds until a value speaks against it.
struct Evidence {
    std::optional<Type> type;
    const WireType* wire = nullptr;
    bool has_strings = false;
    bool all_digits = true;
    bool all_base64 = true;
    bool all_dates = true;
    bool all_days = true;
    bool all_ticks = true;
    bool shows_base64 = false;  ///< Short words are base64 by chance; padding or digits are a sign.
    bool reads_both_ways = false;

    void take(const RawField& field, Dialect dialect, Arena& scratch) {
        if (field.wire && field.wire != wire) {
            type = wire ? widened(type.value_or(Type{}), field.wire->type) : first_type(field, dialect);
            wire = field.wire;
        }
        const std::optional<TypeKind> kind = evident_kind(field);
        if (wire || !kind) return;
        type = type ? admitting(*type, *kind) : Type{*kind};
        if (field.cell == Cell::Number) take_number(field.value.as_string());
        if (field.cell == Cell::String) take_string(field.value.as_string(), scratch);
    }

    /// The ranges are those of the years from about 1997 on.
    void take_number(std::string_view text) {
        all_days = all_days && text.size() == 5 && text >= "10000" && text <= "30000";
        all_ticks = all_ticks && text.size() >= 12;
    }

    void take_string(std::string_view text, Arena& scratch) {
        if (text.empty()) return;
        all_digits = all_digits && decimal::normalize(text);
        all_base64 = all_base64 && from_base64(text);
        all_dates = all_dates && time::canonical(text, TypeKind::TimestampTz, scratch);
        shows_base64 = shows_base64 || text.find_first_of("=+/0123456789") != std::string_view::npos;
        reads_both_ways = reads_both_ways || (all_base64 && is_digits_and_base64(text));
        has_strings = true;
    }

    [[nodiscard]] std::string_view doubt(Format format) const {
        const bool is_debezium = format == Format::Debezium || format == Format::Flattened;
        if (wire) return {};
        if (!type) return "it had no value but NULL, so its type is not known";
        if (type->kind == TypeKind::BigInt && is_debezium) {
            if (all_ticks) return "its numbers could be times: if so, make it timestamp(3) or timestamp(6)";
            if (all_days) return "its numbers could be days from 1970: if so, make it date";
        }
        if (type->kind == TypeKind::Decimal) return "its numbers could be decimal(p,s), real or double";
        if (type->kind != TypeKind::Text || !has_strings) return {};
        if (is_debezium && all_digits && all_base64 && reads_both_ways) {
            return "its strings read as digits and as base64: for a decimal, give its scale and its `encoding`";
        }
        if (all_digits) return "its strings could be numbers: if so, give its type and `encoding: digits`";
        if (all_dates) return "its strings could be dates or times";
        if (all_base64 && shows_base64) return "its strings could be base64: if so, make it binary or decimal(p,s)";
        return {};
    }
};

class SchemaInferrer final : public EventSink {
public:
    explicit SchemaInferrer(const RecordReader& reader) : reader_(reader) {}

    void change(const Event& event) override {
        const RawChange& change = event.change;
        if (change.failure) return note_unreadable(*change.failure);
        const auto [place, is_new] =
            indexes_.try_emplace({std::string(change.schema), std::string(change.table)}, inferred_.tables.size());
        if (is_new) {
            inferred_.tables.push_back({{place->first.first, place->first.second}});
            evidence_.emplace_back();
        }
        InferredTable& inferred_table = inferred_.tables[place->second];
        if (change.operation <= Operation::Clear) ++inferred_table.changes;
        if (inferred_table.table.key.empty()) inferred_table.table.key.assign(change.key.begin(), change.key.end());
        for (const RawImage& image : {change.after, change.before}) {
            if (image) take_image(*image, change.dialect, inferred_table.table, evidence_[place->second]);
        }
    }

    void note_unreadable(const Failure& failure) {
        if (inferred_.unreadable++ != 0) return;
        inferred_.first_unreadable = failure;
        inferred_.first_unreadable.place = fmt::format("{}:{}", reader_.name(), reader_.line());
    }

    InferredSchema finish(Format format) {
        inferred_.format = format;
        for (std::size_t i = 0; i < inferred_.tables.size(); ++i) conclude(inferred_.tables[i], evidence_[i]);
        return std::move(inferred_);
    }

private:
    void take_image(std::span<const RawField> fields, Dialect dialect, Table& table, std::vector<Evidence>& evidence) {
        scratch_.clear();
        for (const RawField& field : fields) {
            const std::size_t index = table.find(field.name).value_or(table.columns.size());
            if (index == table.columns.size()) {
                table.columns.push_back({std::string(field.name)});
                evidence.emplace_back();
            }
            evidence[index].take(field, dialect, scratch_);
        }
    }

    void conclude(InferredTable& inferred_table, const std::vector<Evidence>& evidence) const {
        Table& table = inferred_table.table;
        const auto is_column = [&](const std::string& name) { return table.find(name).has_value(); };
        if (!std::all_of(table.key.begin(), table.key.end(), is_column)) table.key.clear();
        for (std::size_t i = 0; i < table.columns.size(); ++i) {
            Column& column = table.columns[i];
            column.type = evidence[i].type.value_or(Type{});
            column.nullable = std::find(table.key.begin(), table.key.end(), column.name) == table.key.end();
            const std::string_view reason = evidence[i].doubt(inferred_.format);
            if (!reason.empty()) inferred_table.doubts.push_back({column.name, std::string(reason)});
        }
    }

    const RecordReader& reader_;
    InferredSchema inferred_;
    std::map<std::pair<std::string, std::string>, std::size_t> indexes_;
    std::vector<std::vector<Evidence>> evidence_;
    Arena scratch_;
};

}  // namespace

InferredSchema infer_schema(const std::string& path, Format format, const Limits& limits) {
    WireTypes types;
    RecordDecoder decoder({.format = format}, limits, types);
    RecordReader reader(path, limits);
    SchemaInferrer inferrer(reader);
    for (;;) {
        const RecordReader::Found found = reader.next(std::chrono::seconds(1));
        if (found == RecordReader::Found::Nothing) {
            if (reader.file().is_at_end()) break;
        } else if (found == RecordReader::Found::Record) {
            decoder.decode(reader.record(), inferrer);
            reader.settle();
        } else if (decoder.decode_if_json(reader.record(), inferrer)) {
            reader.settle();
        } else {
            reader.doubt_line();
        }
    }
    if (!reader.record().empty() || reader.file().is_cut())
        inferrer.note_unreadable(malformed("the input is cut short"));
    return inferrer.finish(format == Format::Flattened ? format : decoder.format());
}

}  // namespace rh
