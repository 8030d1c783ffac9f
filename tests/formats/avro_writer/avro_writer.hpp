#pragma once

#include <string>
#include <string_view>

namespace avro_test {

/// What Apache Avro's C library writes for a value that is given as JSON. Bytes are in hexadecimal, and a float can be
/// a string. A union takes its first branch beside null, or else the one at INDEX where the value is `{"INDEX":
/// value}`.
std::string encode(const std::string& schema, std::string_view value);

/// The schema that Confluent's converter makes of a Debezium envelope. `fields` are those of a row, without brackets.
std::string envelope_schema(const std::string& fields);
/// A change of `shop.orders` for that schema.
std::string envelope(const std::string& op, const std::string& before, const std::string& after);

}  // namespace avro_test
