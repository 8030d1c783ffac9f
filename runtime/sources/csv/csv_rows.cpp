#include <fmt/core.h>
#include <xxhash.h>

#include "model/types/conform.hpp"
#include "schema/stored_form.hpp"
#include "sources/common/refresh_table.hpp"
#include "sources/csv/csv_scanner.hpp"
#include "sources/csv/csv_values.hpp"
#include "sources/csv/open.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"

namespace rh {
namespace {

/// The columns that the definition or the target gives before the file is looked at.
const Table& known_table(const RefreshConfig& config, Catalog& catalog, std::size_t rule) {
    const SourceTable& table = *catalog.table_for(rule, {});
    if (!table.columns.empty()) return table;
    throw Error({Fault::Usage, code::no_types,
                 fmt::format("CSV has no types, and {} has neither a `schema` nor a table in the target",
                             table.qualified_name()),
                 "add a `schema`, which `rowhook init` can write from a file of changes", config.place});
}

std::vector<Column> untyped(const std::vector<std::string>& names) {
    std::vector<Column> columns;
    for (const std::string& name : names) columns.push_back({name, {TypeKind::Other}});
    return columns;
}

bool replay_would_take(const Column& column, std::string_view text) {
    // `1.234` can fail for its scale today and pass as a fraction once the column is wider.
    if (column.type.is_number() && number_readings(text).differ) return true;
    try {
        Arena arena;
        conform(Value::text(text), column, arena);
        return true;
    } catch (const Error&) {
        return false;
    }
}

class CsvRows final : public RefreshRows {
public:
    CsvRows(RefreshConfig config, const Limits& limits, Catalog& catalog, std::size_t rule)
        : config_(std::move(config)),
          limits_(limits),
          known_(known_table(config_, catalog, rule)),
          scanner_(open_scanner()),
          layout_(scanner_->layout()),
          prefix_(scanner_->name() + ":"),
          rows_(catalog, rule, untyped(layout_.header), known_, prefix_ + std::to_string(layout_.header_line),
                scanner_->name()),
          values_(make_values(scanner_->input().can_be_read_again())) {
        for (const CsvLayout::Suspect& suspect : layout_.suspects) refuse_if_row(suspect);
        // All tables are opened before any is read, and a thousand must not each hold a file and its buffers.
        if (scanner_->input().can_be_read_again()) scanner_.reset();
    }

    [[nodiscard]] const SourceTable& table() const override { return rows_.table(); }
    [[nodiscard]] std::optional<double> progress() const override {
        if (!scanner_) return has_ended_ ? 1.0 : 0.0;
        return scanner_->input().progress();
    }

    bool read(Batch& batch) override {
        if (!scanner_ && !has_ended_) reopen();
        while (!has_ended_ && !batch.is_full()) {
            const CsvRecord* record = scanner_->next();
            has_ended_ = record == nullptr;
            if (record != nullptr) add(*record, batch);
        }
        if (has_ended_) scanner_.reset();
        return !has_ended_;
    }

private:
    [[nodiscard]] std::unique_ptr<CsvScanner> open_scanner() const {
        return std::make_unique<CsvScanner>(config_, limits_, known_.column_names());
    }

    void reopen() {
        scanner_ = open_scanner();
        const CsvLayout& now = scanner_->layout();
        if (now.header == layout_.header && now.data_offset == layout_.data_offset &&
            now.syntax.separator == layout_.syntax.separator) {
            return;
        }
        stop(
            {Fault::Fatal, code::source, "the file's header has changed while other tables were read", "run it again"});
    }

    CsvValues make_values(bool may_look_ahead) const {
        std::vector<const Column*> columns;
        for (const std::size_t index : rows_.columns()) {
            columns.push_back(index == RefreshTable::no_column ? nullptr : &table().columns[index]);
        }
        CsvValues::Reopen reopen;
        if (may_look_ahead) {
            reopen = [this] { return open_scanner(); };
        }
        return {config_.dialect, layout_.syntax.separator, columns, reopen};
    }

    /// Sorting a sheet can move its header down, and rows above it must not be dropped as a title.
    void refuse_if_row(const CsvLayout::Suspect& suspect) const {
        CsvValues values = make_values(false);
        Arena arena;
        try {
            for (std::size_t field = 0; field < suspect.fields.size(); ++field) {
                if (rows_.columns()[field] == RefreshTable::no_column) continue;
                values.read(field, suspect.fields[field], false, arena);
            }
        } catch (const Error& error) {
            if (error.failure().fault == Fault::Row) return;
        }
        fail_usage(prefix_ + std::to_string(suspect.line),
                   fmt::format("this line reads as a row, but stands above the header on line {}", layout_.header_line),
                   "move it below the header, or remove it if it is a title");
    }

    void add(const CsvRecord& record, Batch& batch) {
        const std::uint64_t digest = XXH3_64bits(record.raw.data(), record.raw.size());
        const MutableRow row = rows_.add_row(batch, prefix_, scanner_->line(), digest);
        if (std::optional<Failure> failure = misshapen(record)) return reject_whole(record, std::move(*failure), batch);

        // One copy of the line serves all its values.
        const char* const copy = batch.arena.copy(record.raw).data();
        const bool is_text = is_utf8(record.raw);
        std::optional<Failure> failure;
        std::vector<std::pair<std::size_t, std::string_view>> refused;
        for (std::size_t i = 0; i < record.fields.size(); ++i) {
            const std::size_t column = rows_.columns()[i];
            if (column == RefreshTable::no_column) continue;
            CsvField field = record.fields[i];
            field.text = {copy + (field.text.data() - record.raw.data()), field.text.size()};
            const std::string_view text = field.content(batch.arena);
            try {
                if (!is_text && !is_utf8(text)) refuse_bytes(table().columns[column], text);
                row[column] = values_.read(i, text, field.quoted, batch.arena);
            } catch (const Error& error) {
                if (error.failure().fault != Fault::Row) stop(error.failure());
                if (!failure) failure = error.failure();
                refused.emplace_back(column, text);
            }
        }
        if (!failure) return;
        // A replay knows nothing of this file's conventions, so it gets each value as it was understood. A row
        // with a text that only those conventions refuse would be misread there, and is kept as a line instead.
        std::vector<Value> kept(row.begin(), row.end());
        for (const auto& [column, text] : refused) {
            if (replay_would_take(table().columns[column], text)) return reject_whole(record, *failure, batch);
            kept[column] = Value::text(text);
        }
        rows_.reject_last(batch, std::move(*failure), kept);
    }

    std::optional<Failure> misshapen(const CsvRecord& record) const {
        const auto refusal = [](std::string cause, const char* advice) {
            return Failure{Fault::Row, code::parse, std::move(cause), advice};
        };
        if (record.defect == CsvRecord::Defect::StrayQuote) {
            return refusal("text follows the closing quote of a field", "write a quote inside a quoted field twice");
        }
        if (record.defect == CsvRecord::Defect::StrayReturn) {
            return refusal("a carriage return stands outside quotes", "quote the field, or end all lines alike");
        }
        const std::vector<std::string>& header = layout_.header;
        if (record.fields.size() != header.size()) {
            return refusal(
                fmt::format("the row has {} fields, and should have {}", record.fields.size(), header.size()),
                "quote each value that holds the separator or a line break, and give empty fields too");
        }
        bool repeats_header = header.size() > 1;
        for (std::size_t i = 0; i < header.size(); ++i) {
            const std::string_view text = record.fields[i].text;
            if (header[i].empty() && !trim(text).empty()) {
                return refusal(fmt::format("field {} holds a value, but has no name in the header", i + 1),
                               "name the column or remove it");
            }
            repeats_header = repeats_header && trim(text) == header[i];
        }
        if (repeats_header) return refusal("the row repeats the header", "remove it");
        return std::nullopt;
    }

    void reject_whole(const CsvRecord& record, Failure failure, Batch& batch) const {
        if (failure.values.empty()) failure.values = printable(cut_at_character(record.raw, 200));
        Change& change = batch.changes.back();
        std::string kept = stored::whole_line(change, record.raw, failure);
        change.rejection = &batch.rejections.emplace_back(Rejection{std::move(failure), std::move(kept)});
    }

    [[noreturn]] void refuse_bytes(const Column& column, std::string_view text) const {
        if (scanner_->input().encoding().empty()) refuse_encoding(scanner_->place(), "column " + column.name);
        refuse_value(column, Value::text(text), "is not UTF-8", "mend the value, or correct `encoding` beside `csv`");
    }

    [[noreturn]] void stop(Failure failure) const {
        failure.fault = Fault::Fatal;
        if (failure.place.empty()) failure.place = scanner_->place();
        throw Error(std::move(failure));
    }

    RefreshConfig config_;
    Limits limits_;
    const Table& known_;
    std::unique_ptr<CsvScanner> scanner_;  ///< Null before its turn, and after.
    CsvLayout layout_;
    bool has_ended_ = false;
    std::string prefix_;
    RefreshTable rows_;
    CsvValues values_;
};

}  // namespace

std::unique_ptr<RefreshRows> open_csv_rows(const RefreshConfig& config, const Limits& limits, Catalog& catalog,
                                           std::size_t rule) {
    return std::make_unique<CsvRows>(config, limits, catalog, rule);
}

}  // namespace rh
