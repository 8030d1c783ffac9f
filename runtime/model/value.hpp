#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace rh {

/// One column of one image. It owns nothing: text points into an arena or a read buffer.
///
/// A value that conforms to a type (see conform.hpp) is Integer for `boolean` and the integers, Real for `real` and
/// `double`, Bytes for `binary`, and canonical Text for all else.
class Value {
public:
    enum class Kind : std::uint32_t { Absent, Null, Integer, Real, Text, Bytes };

    constexpr Value() = default;

    static constexpr Value null() { return {Kind::Null, 0}; }
    static constexpr Value integer(std::int64_t number) { return {Kind::Integer, number}; }
    static constexpr Value real(double number) { return Value(number); }
    static constexpr Value text(std::string_view utf8) { return {Kind::Text, utf8}; }
    static constexpr Value bytes(std::string_view raw) { return {Kind::Bytes, raw}; }

    [[nodiscard]] constexpr Kind kind() const { return kind_; }
    [[nodiscard]] constexpr bool is_absent() const { return kind_ == Kind::Absent; }
    [[nodiscard]] constexpr bool is_null() const { return kind_ == Kind::Null; }
    /// Neither absent nor NULL.
    [[nodiscard]] constexpr bool has_value() const { return kind_ > Kind::Null; }
    /// Text or Bytes.
    [[nodiscard]] constexpr bool is_string() const { return kind_ >= Kind::Text; }

    [[nodiscard]] constexpr std::int64_t as_integer() const { return integer_; }
    [[nodiscard]] constexpr double as_real() const { return real_; }
    [[nodiscard]] constexpr std::string_view as_string() const { return {data_, size_}; }

    /// The same kind and content. NULL equals NULL and NaN equals NaN.
    friend bool operator==(const Value& a, const Value& b);

private:
    constexpr Value(Kind kind, std::int64_t number) : kind_(kind), integer_(number) {}
    constexpr explicit Value(double number) : kind_(Kind::Real), real_(number) {}
    constexpr Value(Kind kind, std::string_view content)
        : kind_(kind),
          size_(static_cast<std::uint32_t>(content.size())),
          data_(content.empty() ? "" : content.data()) {}

    Kind kind_ = Kind::Absent;
    std::uint32_t size_ = 0;
    union {
        std::int64_t integer_ = 0;
        double real_;
        const char* data_;
    };
};

/// One value for each column of a table, in its order.
using Row = std::span<const Value>;
using MutableRow = std::span<Value>;

struct NamedValue {
    std::string_view name;
    Value value;
};

}  // namespace rh
