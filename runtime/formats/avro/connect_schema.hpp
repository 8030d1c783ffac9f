#pragma once

#include <string>

#include "formats/avro/schema.hpp"

namespace rh::avro {

/// The `schema` part of a JSON record whose payload is what `Reader` makes of this type. It goes as deep as the types
/// of an envelope's columns. Throws a fatal error where it would be huge.
std::string connect_schema(const Type& root);

}  // namespace rh::avro
