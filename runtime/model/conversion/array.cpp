#include "model/conversion/array.hpp"

#include <algorithm>
#include <optional>

#include "model/conversion/conversion.hpp"
#include "model/types/conform.hpp"
#include "support/codec.hpp"
#include "support/digits.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

constexpr std::string_view blanks = " \t\n\r\v\f";

/// Rewrites an array element by element. Whether its dimensions agree is left to the server.
class ArrayReader {
public:
    ArrayReader(Value value, const Type& element, const Column& to, Arena& arena)
        : value_(value),
          rest_(value.as_string()),
          element_{.name = to.name, .type = element, .rounds = to.rounds},
          to_(to),
          arena_(arena) {}

    /// The bounds in front of `[0:1]={1,2}`; empty where there are none.
    std::string_view take_bounds() {
        const std::string_view start = rest_.substr(0, rest_.find_first_not_of("[]:-0123456789"));
        if (start.empty() || !rest_.substr(start.size()).starts_with('=')) return {};
        const std::string_view bounds = rest_.substr(0, start.size() + 1);
        rest_.remove_prefix(bounds.size());
        return bounds;
    }

    /// `put` takes each element, which conforms to its type or is NULL. `brackets` stand for the braces.
    template <class Put>
    void rewrite(std::string& out, std::string_view brackets, Put put) {
        int depth = 0;
        char last = ',';
        do {
            skip_blanks();
            const char next = rest_.empty() ? '\0' : rest_[0];
            const bool wants_item = last == ',' || last == '{';
            const bool is_mark = next == '{' || next == '}' || next == ',';
            const bool is_in_place =
                next == '{' ? wants_item : depth > 0 && (next == '}' ? last != ',' : wants_item != is_mark);
            if (rest_.empty() || !is_in_place) refuse();
            if (is_mark) {
                depth += static_cast<int>(next == '{') - static_cast<int>(next == '}');
                out += next == ',' ? next : brackets[next == '{' ? 0 : 1];
                rest_.remove_prefix(1);
            } else {
                put(take_element());
            }
            last = is_mark ? next : '"';
        } while (depth > 0);
        skip_blanks();
        if (!rest_.empty()) refuse();
    }

private:
    [[noreturn]] void refuse() const { refuse_value(to_, value_, "is not an array, written as {1,2}"); }

    void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size())); }

    Value take_element() {
        const bool is_quoted = rest_.starts_with('"');
        const std::string_view ends = is_quoted ? "\"" : ",}";
        std::string text;
        std::size_t kept = 0;
        bool is_literal = is_quoted;
        std::size_t at = is_quoted ? 1 : 0;
        for (; at < rest_.size() && ends.find(rest_[at]) == std::string_view::npos; ++at) {
            const bool is_escaped = rest_[at] == '\\' && at + 1 < rest_.size();
            if (!is_quoted && (rest_[at] == '"' || rest_[at] == '{')) refuse();
            text += rest_[is_escaped ? ++at : at];
            is_literal = is_literal || is_escaped;
            if (is_quoted || is_escaped || blanks.find(text.back()) == std::string_view::npos) kept = text.size();
        }
        if (at == rest_.size()) refuse();
        rest_.remove_prefix(is_quoted ? at + 1 : at);
        text.resize(kept);
        if (!is_literal && equal_ignoring_case(text, "null")) return Value::null();
        if (element_.type.kind != TypeKind::Binary) return conform_utf8(arena_.copy(text), element_, arena_);
        const std::optional<std::string> bytes = text.starts_with("\\x") ? from_hex(text.substr(2)) : std::nullopt;
        if (!bytes) refuse_value(to_, value_, "has an element that is not bytes in hexadecimal");
        return Value::bytes(arena_.copy(*bytes));
    }

    Value value_;
    std::string_view rest_;
    Column element_;
    const Column& to_;
    Arena& arena_;
};

Value with_elements(Value value, const Type& from_element, const Column& to, Arena& arena) {
    const Column element = element_of(to);
    // Only its server knows what parts the elements of such a type, as a semicolon does those of `box`.
    if (element.type.family() == Family::Other) return conform(value, to, arena);
    const Converter convert_element(from_element, element);
    ArrayReader reader(value, from_element, to, arena);
    std::string array(reader.take_bounds());
    reader.rewrite(array, "{}", [&](Value item) { append_element(array, convert_element(item, arena), element.type); });
    return Value::text(arena.copy(array));
}

std::string as_json_item(Value item, const Type& type) {
    if (item.is_null()) return "null";
    if (type.kind == TypeKind::Boolean) return item.as_integer() != 0 ? "true" : "false";
    if (type.kind == TypeKind::Binary) return json_string("\\x" + to_hex(item.as_string()));
    std::string text = text_of(item);
    return type.kind == TypeKind::Json || (type.is_number() && is_digit(text.back())) ? text : json_string(text);
}

}  // namespace

Value array_from_text(Value value, const Type& /*from*/, const Column& to, Arena& arena) {
    const Type& element = to.type.element.front();
    return with_elements(conform(value, to, arena), element.kind == TypeKind::Binary ? element : Type{}, to, arena);
}

Value array_from_array(Value value, const Type& from, const Column& to, Arena& arena) {
    return with_elements(value, from.element.front(), to, arena);
}

Value json_from_array(Value value, const Type& from, const Column& to, Arena& arena) {
    const Type& element = from.element.front();
    ArrayReader reader(value, element, to, arena);
    if (!reader.take_bounds().empty()) refuse_value(to, value, "has bounds, which JSON cannot keep");
    // Debezium's arrays are JSON already.
    if (value.as_string().starts_with('[')) return conform(value, to, arena);
    if (equal_ignoring_case(element.spelling, "box")) refuse_value(to, value, "has elements that cannot be told apart");
    std::string json;
    reader.rewrite(json, "[]", [&](Value item) { json += as_json_item(item, element); });
    return conform_utf8(arena.copy(json), to, arena);
}

Column element_of(const Column& array) {
    return {.name = array.name, .type = as_a_server_keeps(array.type.element.front()), .rounds = array.rounds};
}

void append_element(std::string& array, Value value, const Type& type) {
    if (!value.has_value()) {
        array += "NULL";
        return;
    }
    std::string text = type.kind == TypeKind::Binary ? "\\x" + to_hex(value.as_string()) : text_of(value);
    if (type.kind == TypeKind::Boolean) text = value.as_integer() != 0 ? "t" : "f";
    if (!text.empty() && text.find_first_of("{},\"\\ \t\n\r\v\f") == std::string::npos &&
        !equal_ignoring_case(text, "null")) {
        array += text;
        return;
    }
    array += '"';
    for (const char c : text) array.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
    array += '"';
}

}  // namespace rh
