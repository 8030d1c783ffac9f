#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

/// Avro's binary encoding, read into the record that Kafka Connect's JSON converter would have written in its place.
/// The Debezium decoder takes it from there, so envelopes, keys and placeholders have one implementation.
///
/// Avro C does not do the reading: it drops `logicalType` and `connect.name`, and allocates whatever a length says.
namespace rh::avro {

enum class Kind : std::uint8_t {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed,
    Enum,
    Array,
    Map,
    Record,
    Union
};

/// A logical type that Connect has not named. Its values are read as text, which needs no schema inside a JSON column.
enum class Logical : std::uint8_t { None, Decimal, BigDecimal, Uuid, Date, Time, Instant, LocalTimestamp, Duration };

struct Type {
    struct Member {
        std::string name;
        const Type* type = nullptr;
        std::string default_value;      ///< JSON, or empty.
        bool is_envelope_part = false;  ///< Such as `after`: a record that holds values, and is none itself.
    };
    /// The spans of a record's fields on the tape, and the `Json::shape` that stands for them.
    struct Layout {
        std::vector<std::uint32_t> spans;
        std::uint64_t shape = 0;
    };
    /// What Connect's converter has noted of its own type.
    struct Connect {
        std::string type;
        std::string name;
        std::string parameters;  ///< JSON, or empty.
    };

    /// The one type that a union has beside null; else itself.
    [[nodiscard]] const Type& without_null() const;

    Kind kind = Kind::Null;
    Logical logical = Logical::None;
    bool is_tagged = false;       ///< A union of several types beside null. A value is an object that names its branch.
    std::string name;             ///< The full name, or else the word for its kind.
    std::vector<Member> members;  ///< Fields, branches or symbols.
    const Type* items = nullptr;  ///< Of an array or a map.
    std::size_t size = 0;         ///< Of a fixed.
    int precision = 0;
    int scale = 0;
    std::int64_t per_second = 0;
    Connect connect;

    std::uint64_t flat_shape = 0;         ///< Of a record while no field has anything inside it.
    mutable std::vector<Layout> layouts;  ///< The others that have been met.
};

/// A writer's schema. One thread uses it at a time.
class Schema {
public:
    /// `texts` are the schemas that it refers to, each after those that it needs, and last the schema itself. Throws a
    /// fatal error where they are not valid.
    explicit Schema(std::vector<std::string> texts);
    Schema(const Schema&) = delete;
    Schema& operator=(const Schema&) = delete;

    [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }
    [[nodiscard]] const Type& root() const { return *root_; }
    /// A JSON record with the same schema in Connect's terms, and a null for its payload.
    [[nodiscard]] std::string_view empty_record() const { return empty_record_; }
    /// That record up to its payload.
    [[nodiscard]] std::string_view lead() const { return empty_record().substr(0, empty_record_.size() - end.size()); }

private:
    static constexpr std::string_view end = "null}";

    std::vector<std::string> texts_;
    std::deque<Type> types_;
    const Type* root_ = nullptr;
    std::string empty_record_;
};

}  // namespace rh::avro
