#include "formats/avro/reader.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "formats/avro/logical.hpp"
#include "formats/json/print.hpp"
#include "support/serial.hpp"
#include "support/utf8.hpp"

namespace rh::avro {
namespace {

/// The tape of an ordinary record is larger than the record, and must fit under a low `record_size` too.
constexpr std::uint64_t least_room = std::uint64_t{1} << 20;
constexpr std::size_t most_layouts = 8;

/// Most strings are short, and a call of the validator would cost more than all else that is done with them.
[[gnu::always_inline]] inline bool is_ascii(std::string_view text) {
    std::uint64_t bits = 0;
    std::size_t done = 0;
    for (std::uint64_t word = 0; done + sizeof word <= text.size(); done += sizeof word) {
        std::memcpy(&word, text.data() + done, sizeof word);
        bits |= word;
    }
    for (; done < text.size(); ++done) bits |= static_cast<unsigned char>(text[done]);
    return (bits & 0x8080'8080'8080'8080) == 0;
}

[[gnu::always_inline]] inline std::string_view checked_text(std::string_view text) {
    if (!is_ascii(text) && !is_utf8(text)) refuse_bytes("has a string that is not UTF-8");
    return text;
}

/// Writes backwards from `end`, up to 24 bytes. Each event has half a dozen long timestamps, and groups of four
/// digits take half the divisions of `to_chars`.
[[gnu::always_inline]] inline std::string_view integer_text(std::int64_t number, char* end) {
    static constexpr auto groups = [] {
        std::array<std::array<char, 4>, 10'000> all{};
        for (int group = 0; group < 10'000; ++group) {
            for (int place = 3, rest = group; place >= 0; --place, rest /= 10)
                all[group][place] = static_cast<char>('0' + rest % 10);
        }
        return all;
    }();
    auto rest = number < 0 ? 0 - static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
    char* first = end;
    for (; rest >= 10'000; rest /= 10'000) std::memcpy(first -= 4, groups[rest % 10'000].data(), 4);
    std::memcpy(first - 4, groups[rest].data(), 4);
    first -= 1 + int{rest >= 10} + int{rest >= 100} + int{rest >= 1000};
    if (number < 0) *--first = '-';
    return {first, end};
}

bool has_layout(const Json& object, const Type::Layout& layout) {
    const std::uint32_t* span = layout.spans.data();
    for (const Json& field : object) {
        if (field.span != *span++) return false;
    }
    return true;
}

/// Objects of one shape have the same members at the same places, which lets the decoder look for each only once.
std::uint64_t shape_of(const Json& object, const Type& record) {
    if (object.span == record.members.size() + 1) return record.flat_shape;
    for (const Type::Layout& layout : record.layouts) {
        if (has_layout(object, layout)) return layout.shape;
    }
    if (record.layouts.size() == most_layouts) return 0;
    Type::Layout& layout = record.layouts.emplace_back();
    for (const Json& field : object) layout.spans.push_back(field.span);
    return layout.shape = next_serial();
}

}  // namespace

Reader::Reader(const Limits& limits)
    : most_nesting_(limits.nesting), most_bytes_(std::max(limits.record_size, least_room)) {}

std::string_view Reader::record() {
    printed_ = schema_->lead();
    print_json(nodes_.front(), printed_);
    printed_ += '}';
    const std::size_t size = printed_.size();
    printed_.append(JsonParser::padding, ' ');
    return {printed_.data(), size};
}

void Reader::refuse_size() const {
    fail(Fault::Row, code::parse, fmt::format("the Avro message would take more than {} bytes to read", most_bytes_),
         "if it is sound, raise `limits: {record_size}`");
}

/// Items can take no bytes at all, so the size of a message does not bound that of its tape.
[[gnu::always_inline]] inline void Reader::add(std::string_view key, std::string_view text, Json::Kind kind) {
    bytes_ += sizeof(Json) + key.size() + text.size();
    if (bytes_ > most_bytes_) refuse_size();
    if (used_ == room_) nodes_.resize(room_ = room_ * 2 + 64);
    Json& node = nodes_[used_++];
    // By parts, as in the parser: a view that is written in words and read back whole would stall.
    node.key = {key.data(), key.size()};
    node.text = {text.data(), text.size()};
    node.span = 1;
    node.kind = kind;
    node.shape = 0;
}

[[gnu::always_inline]] inline void Reader::add_integer(std::string_view key, std::int64_t number) {
    constexpr std::size_t most_digits = 24;
    add(key, integer_text(number, texts_.allocate(most_digits) + most_digits), Json::Kind::Number);
}

template <class Float>
void Reader::add_float(std::string_view key, Float number) {
    if (std::isnan(number)) return add(key, "NaN", Json::Kind::String);
    if (std::isinf(number)) return add(key, number < 0 ? "-Infinity" : "Infinity", Json::Kind::String);
    constexpr std::size_t most_digits = 32;
    char* const digits = texts_.allocate(most_digits);
    // In the general form a large whole number can get all its digits, and not just those that tell it apart.
    const char* const end =
        std::abs(number) < Float{1 << 24}
            ? std::to_chars(digits, digits + most_digits, number).ptr
            : std::to_chars(digits, digits + most_digits, number, std::chars_format::scientific).ptr;
    add(key, {digits, end}, Json::Kind::Number);
}

void Reader::add_base64(std::string_view key, std::string_view bytes) {
    constexpr std::size_t piece = std::size_t{3} << 20;
    const std::size_t size = (bytes.size() + 2) / 3 * 4;
    if (bytes_ + size > most_bytes_) refuse_size();
    char* const text = texts_.allocate(size + 1);
    for (std::size_t done = 0; done < bytes.size(); done += piece) {
        EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text + done / 3 * 4),
                        reinterpret_cast<const unsigned char*>(bytes.data() + done),
                        static_cast<int>(std::min(piece, bytes.size() - done)));
    }
    add(key, {text, size}, Json::Kind::String);
}

[[gnu::always_inline]] inline void Reader::read_scalar(const Type& type, std::string_view key) {
    if (type.logical != Logical::None && type.kind != Kind::String) {
        const bool is_number = type.logical == Logical::Decimal || type.logical == Logical::BigDecimal;
        return add(key, take_logical(type, cursor_, texts_), is_number ? Json::Kind::Number : Json::Kind::String);
    }
    switch (type.kind) {
        case Kind::Boolean: {
            const char byte = cursor_.take(1)[0];
            if (byte != 0 && byte != 1) refuse_bytes("has a boolean that is neither true nor false");
            return add(key, byte == 1 ? "true" : "false", Json::Kind::Boolean);
        }
        case Kind::Int: return add_integer(key, cursor_.take_int());
        case Kind::Long: return add_integer(key, cursor_.take_long());
        case Kind::Float: return add_float(key, cursor_.take_float());
        case Kind::Double: return add_float(key, cursor_.take_double());
        case Kind::Bytes: return add_base64(key, cursor_.take_bytes());
        case Kind::Fixed: return add_base64(key, cursor_.take(type.size));
        case Kind::String: return add(key, checked_text(cursor_.take_bytes()), Json::Kind::String);
        case Kind::Enum:
            return add(key, type.members[cursor_.take_index(type.members.size())].name, Json::Kind::String);
        default: return add(key, "null", Json::Kind::Null);
    }
}

[[gnu::always_inline]] inline void Reader::read_value(const Type& declared, std::string_view key, Role role) {
    const Type* type = &declared;
    if (declared.kind == Kind::Union) {
        const Type::Member& branch = declared.members[cursor_.take_index(declared.members.size())];
        type = branch.type;
        if (declared.is_tagged && type->kind != Kind::Null) return read_container(declared, &branch, key, role);
    }
    if (type->kind >= Kind::Array) return read_container(*type, nullptr, key, role);
    read_scalar(*type, key);
}

/// `branch` is the chosen one, where `type` is a union.
void Reader::read_container(const Type& type, const Type::Member* branch, std::string_view key, Role role) {
    if (++depth_ > most_nesting_) {
        fail(Fault::Row, code::parse, fmt::format("the Avro message is nested more than {} deep", most_nesting_),
             "if it is sound, raise `limits: {nesting}`");
    }
    const bool holds_columns = type.kind == Kind::Record && role <= Role::Row;
    const std::size_t index = used_;
    add(key, {}, type.kind == Kind::Array ? Json::Kind::Array : Json::Kind::Object);
    if (branch != nullptr) {
        read_value(*branch->type, branch->name, Role::Inner);
    } else if (type.kind == Kind::Record) {
        const Role usual = holds_columns ? Role::Column : Role::Inner;
        for (const Type::Member& field : type.members)
            read_value(*field.type, field.name, role == Role::Root && field.is_envelope_part ? Role::Row : usual);
    } else {
        read_items(type);
    }
    --depth_;

    Json& node = nodes_[index];
    node.span = static_cast<std::uint32_t>(used_ - index);
    if (holds_columns) {
        node.shape = shape_of(node, type);
    } else if (role != Role::Inner) {
        printed_.clear();
        print_json(node, printed_);
        node.text = texts_.copy(printed_);
    }
}

/// Items come in blocks. A negative count is followed by the block's size, and a count of 0 ends them.
void Reader::read_items(const Type& type) {
    while (const std::int64_t signed_count = cursor_.take_long()) {
        auto count = static_cast<std::uint64_t>(signed_count);
        if (signed_count < 0) {
            count = 0 - count;
            cursor_.take_long();
        }
        if (count > (most_bytes_ - bytes_) / sizeof(Json)) refuse_size();
        for (; count > 0; --count) {
            const std::string_view key = type.kind == Kind::Map ? checked_text(cursor_.take_bytes()) : "";
            read_value(*type.items, key, Role::Inner);
        }
    }
}

const Json* Reader::read(const Datum& datum) {
    schema_ = &datum.schema;
    cursor_ = Cursor(datum.bytes);
    // As JSON, the payload lies inside its record.
    depth_ = 1;
    bytes_ = 0;
    used_ = 0;
    texts_.clear();
    try {
        read_value(schema_->root(), {}, Role::Root);
        if (cursor_.left() != 0) refuse_bytes("goes on after the end of its record");
    } catch (const Error& error) {
        failure_ = error.failure();
        return nullptr;
    }
    return nodes_.data();
}

}  // namespace rh::avro
