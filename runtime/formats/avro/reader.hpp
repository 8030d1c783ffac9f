#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "config/limits.hpp"
#include "formats/avro/cursor.hpp"
#include "formats/avro/schema.hpp"
#include "formats/json/json.hpp"
#include "model/arena.hpp"
#include "support/error.hpp"

namespace rh::avro {

/// A message, less its framing, and the schema that it was written with.
struct Datum {
    const Schema& schema;
    std::string_view bytes;
};

/// Reads a datum onto a tape, as if its JSON had been parsed. It keeps its memory from one datum to the next.
class Reader {
public:
    explicit Reader(const Limits& limits);

    /// The payload, which lasts until the next call and points into the datum and its schema. Of objects and arrays
    /// only those have a `text` that can be a column's value. Null where the bytes do not fit, and `failure` then tells
    /// why.
    const Json* read(const Datum& datum);
    [[nodiscard]] const Failure& failure() const { return failure_; }

    /// The datum that was read last, as a JSON record with its schema. `JsonParser::padding` bytes follow it, and it
    /// lasts until the next call of either function.
    std::string_view record();

private:
    /// What a value is to the change.
    enum class Role : std::uint8_t { Root, Row, Column, Inner };

    void read_value(const Type& declared, std::string_view key, Role role);
    void read_scalar(const Type& type, std::string_view key);
    void read_container(const Type& type, const Type::Member* branch, std::string_view key, Role role);
    void read_items(const Type& type);
    void add_integer(std::string_view key, std::int64_t number);
    template <class Float>
    void add_float(std::string_view key, Float number);
    void add_base64(std::string_view key, std::string_view bytes);
    void add(std::string_view key, std::string_view text, Json::Kind kind);
    [[noreturn]] void refuse_size() const;

    std::uint64_t most_nesting_;
    std::uint64_t most_bytes_;

    const Schema* schema_ = nullptr;
    Cursor cursor_{std::string_view()};
    std::uint64_t depth_ = 0;
    std::uint64_t bytes_ = 0;  ///< Of the tape and its texts.
    std::vector<Json> nodes_;
    std::size_t used_ = 0;
    std::size_t room_ = 0;
    Arena texts_;
    std::string printed_;
    Failure failure_;
};

}  // namespace rh::avro
