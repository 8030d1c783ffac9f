#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/avro/reader.hpp"

namespace rh::avro {

/// A datum that could not be read, as the error table keeps it: with its schema, so that a replay needs no registry.
struct HeldDatum {
    std::unique_ptr<Schema> schema;
    std::string bytes;

    static std::string as_record(const Datum& datum);
    /// Nothing for a record that `as_record` did not make.
    static std::optional<HeldDatum> from_record(std::string_view record);
};

}  // namespace rh::avro
