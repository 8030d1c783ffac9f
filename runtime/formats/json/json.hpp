#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "support/digits.hpp"

namespace rh {

/// One value of a parsed document. Its members or items follow it in memory.
struct Json {
    enum class Kind : std::uint8_t { Missing, Null, Boolean, Number, String, Array, Object };

    std::string_view key;
    std::string_view text;   ///< A string's content; all else as it is written.
    std::uint32_t span = 1;  ///< Itself and all that is inside it.
    Kind kind = Kind::Missing;
    /// Objects with the same number here differ only in their scalar values. 0 tells nothing.
    std::uint64_t shape = 0;

    struct Iterator {
        const Json* node;
        const Json& operator*() const { return *node; }
        const Json* operator->() const { return node; }
        void operator++() { node += node->span; }
        bool operator==(const Iterator&) const = default;
    };
    [[nodiscard]] Iterator begin() const { return {this + 1}; }
    [[nodiscard]] Iterator end() const { return {this + span}; }

    static const Json missing;

    /// A member of an object, or `missing`.
    const Json& operator[](std::string_view name) const {
        for (const Json& member : *this) {
            if (member.key == name) return member;
        }
        return missing;
    }
    /// An item of an array, or `missing`.
    [[nodiscard]] const Json& at(std::size_t index) const;
    [[nodiscard]] std::size_t count() const;

    [[nodiscard]] bool exists() const { return kind != Kind::Missing; }
    [[nodiscard]] bool has_value() const { return kind > Kind::Null; }
    [[nodiscard]] bool is_string() const { return kind == Kind::String; }
    [[nodiscard]] bool is_array() const { return kind == Kind::Array; }
    [[nodiscard]] bool is_object() const { return kind == Kind::Object; }
    [[nodiscard]] bool is_true() const { return scalar() == "true"; }

    /// The text of a string, a number or a boolean; else empty.
    [[nodiscard]] std::string_view scalar() const {
        return kind > Kind::Null && kind < Kind::Array ? text : std::string_view();
    }

    /// The whole number that a scalar starts with; else 0.
    template <class Number = std::int64_t>
    [[nodiscard]] Number number() const {
        Number value = 0;
        std::from_chars(text.data(), text.data() + text.size(), value);
        return value;
    }
};

/// Parses with simdjson and checks the whole document. Numbers keep their text.
class JsonParser {
public:
    /// The bytes after a text that `parse` may read.
    static constexpr std::size_t padding = 64;

    enum class Fault : std::uint8_t { Syntax, NotUtf8, TooDeep };

    explicit JsonParser(std::size_t most_nesting);
    ~JsonParser();

    /// The root, which lasts until the next call and points into `text`. Null where `text` is not one JSON object or
    /// `null`, and `fault` then tells why.
    const Json* parse(std::string_view text);
    /// For text with no padding after it.
    const Json* parse_copy(std::string_view text);

    [[nodiscard]] Fault fault() const;

private:
    class Walker;
    std::unique_ptr<Walker> walker_;
};

}  // namespace rh
