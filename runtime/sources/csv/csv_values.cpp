#include "sources/csv/csv_values.hpp"

#include <algorithm>
#include <utility>

#include "model/types/conform.hpp"
#include "model/types/time.hpp"
#include "support/codec.hpp"
#include "support/digits.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

bool is_single(Conventions conventions) {
    return conventions != 0 && conventions != either_convention;
}

bool has_date(const Type& type) {
    return type.is_time() && type.kind != TypeKind::Time;
}

Conventions configured(const CsvConfig& dialect, const Type& type) {
    if (type.is_number() && dialect.decimal_mark != 0)
        return dialect.decimal_mark == ',' ? decimal_comma : decimal_point;
    if (has_date(type) && dialect.date_order == "dmy") return day_first;
    return has_date(type) && dialect.date_order == "mdy" ? month_first : 0;
}

/// The usual case, quickly: digits alone, or with a point that cannot be grouping.
Conventions plain_number(std::string_view text) {
    const char* point = nullptr;
    for (const char& c : text.substr(text.front() == '-' ? 1 : 0)) {
        if (c == '.' && point == nullptr) {
            point = &c;
        } else if (c < '0' || c > '9') {
            return 0;
        }
    }
    if (point == nullptr) return either_convention;
    const std::ptrdiff_t places = text.end() - point - 1;
    return places == 0 || places == 3 ? 0 : decimal_point;
}

/// Accounts write a negative amount as `(5)` or `5-`.
std::string_view with_leading_sign(std::string_view text, Arena& arena) {
    const bool in_brackets = text.starts_with('(') && text.ends_with(')');
    if (!in_brackets && !text.ends_with('-')) return text;
    const std::string_view digits = in_brackets ? text.substr(1, text.size() - 2) : text.substr(0, text.size() - 1);
    char* const signed_text = arena.allocate(digits.size() + 1);
    *signed_text = '-';
    return {signed_text, std::copy(digits.begin(), digits.end(), signed_text + 1)};
}

Value binary(const Column& column, std::string_view text, Arena& arena) {
    std::optional<std::string> bytes;
    if (text.empty() || column.encoding == Encoding::Text) {
        bytes = text;
    } else if (text.starts_with("\\x") || (text.starts_with("0x") && column.encoding != Encoding::Base64)) {
        bytes = from_hex(text.substr(2));
    } else if (column.encoding == Encoding::Hex) {
        bytes = from_hex(text);
    } else if (column.encoding == Encoding::Base64) {
        bytes = from_base64(text);
    }
    if (!bytes) {
        refuse_value(column, Value::text(text), "does not spell bytes",
                     "write `\\x` and hex digits, or set the column's `encoding` to `hex`, `base64` or `text`");
    }
    return conform(Value::bytes(arena.copy(*bytes)), column, arena);
}

/// Conforms a text that no convention explains, for the special values or for the right message.
Value conform_unknown(const Column& column, std::string_view text, Arena& arena) {
    for (const std::string_view word : {"null", "\\N", "NA", "N/A", "#N/A", "None", "-"}) {
        if (!equal_ignoring_case(text, word)) continue;
        refuse_value(column, Value::text(text), "looks like a word for NULL", "name it in `null_text` beside `csv`");
    }
    return conform_utf8(text, column, arena);
}

}  // namespace

CsvValues::CsvValues(const CsvConfig& dialect, char separator, const std::vector<const Column*>& columns, Reopen reopen)
    : dialect_(dialect), separator_(separator), reopen_(std::move(reopen)) {
    for (const Column* column : columns) {
        fields_.push_back({column, column != nullptr ? configured(dialect, column->type) : 0});
    }
}

Value CsvValues::read(std::size_t field, std::string_view text, bool quoted, Arena& arena) {
    if (!quoted && (text.empty() || (dialect_.null_text && text == *dialect_.null_text))) return Value::null();
    const Column& column = *fields_[field].column;
    const Type& type = column.type;
    if (type.is_text() || type.kind == TypeKind::Other) return conform_utf8(text, column, arena);
    if (type.kind == TypeKind::Binary) return binary(column, text, arena);

    // These types have no empty value, and a writer that quotes every field has no other way to say NULL.
    const std::string_view bare = trim(text);
    if (bare.empty()) return Value::null();
    if (type.is_number()) return number(fields_[field], bare, arena);
    if (has_date(type)) return date(fields_[field], bare, arena);
    if (type.kind != TypeKind::Time) return conform_utf8(type.kind == TypeKind::Json ? text : bare, column, arena);
    respelled_.clear();
    append_time(bare, respelled_);
    return conform_unknown(column, arena.copy(respelled_), arena);
}

Value CsvValues::number(Field& field, std::string_view text, Arena& arena) {
    const Column& column = *field.column;
    if (const Conventions plain = plain_number(text); plain != 0 && text != "-") {
        if (plain == decimal_point) choose(field, text, {plain});
        return conform_utf8(text, column, arena);
    }
    const std::string_view written = text;
    text = with_leading_sign(text, arena);
    const Readings readings = number_readings(text);
    if (readings.possible == 0) return conform_unknown(column, written, arena);
    if (column.type.is_integer() && text.find("E+") != std::string_view::npos) {
        refuse_value(column, Value::text(text), "has an exponent, so a spreadsheet may have dropped its last digits",
                     "format the column as text or as a whole number, and export it again");
    }
    respell_number(text, choose(field, text, readings), respelled_);
    return conform_utf8(respelled_ == text ? text : arena.copy(respelled_), column, arena);
}

Value CsvValues::date(Field& field, std::string_view text, Arena& arena) {
    const Column& column = *field.column;
    if (const std::optional<std::string_view> iso = time::canonical(text, column.type.kind, arena)) {
        return column.type.precision == Type::unset ? Value::text(*iso) : conform_utf8(*iso, column, arena);
    }
    const Readings readings = date_readings(text);
    if (readings.possible == 0) {
        if (std::none_of(text.begin(), text.end(), is_digit)) {
            return conform_unknown(column, text, arena);
        }
        refuse_value(column, Value::text(text), "is not a date with a day, a month and a year of four digits",
                     "export it as 2024-02-29");
    }
    if (dialect_.date_order == "ymd" && (readings.differ || is_single(readings.possible))) {
        refuse_value(column, Value::text(text), "does not start with the year, as `date_order: ymd` says it does");
    }
    respell_date(text, choose(field, text, readings), respelled_);
    return conform_utf8(arena.copy(respelled_), column, arena);
}

Conventions CsvValues::choose(Field& field, std::string_view text, Readings readings) {
    if (field.set != 0) {
        if ((readings.possible & field.set) != 0) return field.set;
        refuse_value(
            *field.column, Value::text(text),
            field.column->type.is_number() ? "does not agree with `decimal_mark`" : "does not agree with `date_order`",
            "mend the value or the setting");
    }
    if (is_single(readings.possible)) {
        field.proven |= readings.possible;
        if (field.used != 0 && field.used != readings.possible) {
            refuse_to_guess(field, text, "is written in another way than earlier ones, which leaves those ambiguous");
        }
    }
    if (!readings.differ) return readings.possible;
    if (field.used == 0) field.used = infer(field, text);
    // A point that was only presumed says nothing about `1,234`.
    const bool is_unproven =
        field.proven == 0 && !field.column->type.is_integer() && text.find(',') != std::string_view::npos;
    if (!is_single(field.used) || is_unproven) {
        refuse_to_guess(field, text,
                        field.column->type.is_number()
                            ? "is ambiguous: its comma or point can be the decimal mark or can group thousands"
                            : "is ambiguous: it can have the day or the month first");
    }
    return field.used;
}

/// `1.234` is also how SQL writes a fraction. In a column of fractions it is taken so, unless the file hints at decimal
/// commas: by a number that has one, or by semicolons with no number that has a decimal point.
Conventions CsvValues::infer(Field& field, std::string_view text) {
    const Type& type = field.column->type;
    const bool can_be_plain = type.is_number() && !type.is_integer() && text.find('.') != std::string_view::npos;
    // A clean file of such numbers proves nothing anywhere, and should not be read twice for that.
    constexpr std::uint64_t sample = 10'000;
    look_ahead(field, can_be_plain && separator_ != ';' ? sample : UINT64_MAX);
    if (field.proven != 0 || !(can_be_plain || type.is_integer())) return field.proven;
    Conventions in_file = 0;
    for (const Field& other : fields_) {
        if (other.column != nullptr && other.column->type.is_number()) in_file |= other.proven;
    }
    // Integers seldom prove anything themselves, and a wrong reading of one is no whole number unless it ends in 000.
    if (type.is_integer()) return in_file;
    return in_file == decimal_point || (in_file == 0 && separator_ != ';') ? decimal_point : 0;
}

void CsvValues::look_ahead(const Field& wanted, std::uint64_t most_rows) {
    if (wanted.proven == 0 && reopen_) scout_ = std::exchange(reopen_, {})();
    for (; scout_ && wanted.proven == 0 && most_rows > 0; --most_rows) {
        const CsvRecord* record = scout_->next();
        if (record == nullptr) {
            scout_.reset();
            return;
        }
        if (record->defect != CsvRecord::Defect::None || record->fields.size() != fields_.size()) continue;
        for (std::size_t i = 0; i < fields_.size(); ++i) {
            const Column* column = fields_[i].column;
            if (column == nullptr || !(column->type.is_number() || has_date(column->type))) continue;
            const std::string_view text = trim(record->fields[i].text);
            const Readings readings = column->type.is_number() ? number_readings(text) : date_readings(text);
            if (is_single(readings.possible)) fields_[i].proven |= readings.possible;
        }
    }
}

void CsvValues::refuse_to_guess(const Field& field, std::string_view text, std::string_view complaint) {
    const char* advice = field.column->type.is_number()
                             ? R"(set `decimal_mark: "."` or `decimal_mark: ","` beside `csv`)"
                             : "set `date_order: dmy` or `date_order: mdy` beside `csv`";
    try {
        refuse_value(*field.column, Value::text(text), complaint, advice);
    } catch (const Error& error) {
        // The row is not at fault, so `on_error` must not drop it.
        Failure failure = error.failure();
        failure.fault = Fault::Fatal;
        throw Error(std::move(failure));
    }
}

}  // namespace rh
