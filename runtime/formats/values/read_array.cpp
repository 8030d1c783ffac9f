#include "formats/values/read_array.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <optional>
#include <string>
#include <utility>

#include "model/conversion/array.hpp"
#include "model/types/conform.hpp"
#include "support/digits.hpp"

namespace rh {
namespace {

/// Writes the array as its JSON is parsed. RapidJSON fixes the names of its functions.
class ArrayWriter : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ArrayWriter> {
public:
    ArrayWriter(const RawField& field, const Reading& reading)
        : element_{.name = reading.column.name,
                   .type = reading.column.type.element.front(),
                   .encoding = reading.column.encoding,
                   .rounds = reading.column.rounds},
          wire_(field.wire != nullptr ? field.wire->element : nullptr),
          reading_{reading.change, element_, reading.is_declared, reading.date_order, reading.arena} {}

    [[nodiscard]] const std::string& array() const { return array_; }

    bool Null() { return put(Cell::Null, {}); }
    bool Bool(bool truth) { return put(Cell::Boolean, truth ? "true" : "false"); }
    bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        return put(Cell::Number, {text, size});
    }
    bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) { return put(Cell::String, {text, size}); }

    bool StartArray() {
        separate();
        array_ += '{';
        return !decimal_;
    }
    bool EndArray(rapidjson::SizeType /*count*/) {
        array_ += '}';
        return true;
    }

    bool StartObject() { return !std::exchange(decimal_, Decimal()); }
    bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        key_.assign(text, size);
        return key_ == "scale" || key_ == "value";
    }
    bool EndObject(rapidjson::SizeType /*count*/) {
        constexpr int widest_scale = 16'383;
        const Decimal decimal = std::exchange(decimal_, std::nullopt).value_or(Decimal());
        if (!decimal.scale || *decimal.scale > widest_scale || *decimal.scale < -widest_scale) return false;
        const WireType unscaled{{TypeKind::Decimal}, WireType::Form::Unscaled, *decimal.scale};
        add({element_.name, Cell::String, Value::text(decimal.base64), &unscaled});
        return true;
    }

private:
    /// The only object that can be an element: Debezium's decimal with a scale of its own.
    struct Decimal {
        std::optional<int> scale;
        std::string base64;
    };

    bool put(Cell cell, std::string_view text) {
        if (!decimal_) {
            add({element_.name, cell, Value::text(text), wire_});
        } else if (key_ == "scale") {
            decimal_->scale = whole_number<int>(text);
        } else {
            decimal_->base64 = text;
        }
        return true;
    }

    void add(const RawField& item) {
        separate();
        append_element(array_, read_value(item, reading_), element_.type);
    }

    void separate() {
        if (!array_.empty() && array_.back() != '{') array_ += ',';
    }

    Column element_;
    const WireType* wire_;
    Reading reading_;
    std::string array_;
    std::string key_;
    std::optional<Decimal> decimal_;
};

}  // namespace

Value read_array(const RawField& field, const Reading& reading) {
    const std::string_view json = field.value.as_string();
    rapidjson::MemoryStream stream(json.data(), json.size());
    ArrayWriter writer(field, reading);
    if (!json.starts_with('[') || !rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, writer))
        refuse_value(reading.column, field.value, "is not an array of plain values");
    return Value::text(reading.arena.copy(writer.array()));
}

}  // namespace rh
