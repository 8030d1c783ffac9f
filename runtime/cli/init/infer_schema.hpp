#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/source_config.hpp"
#include "model/table.hpp"
#include "support/error.hpp"

namespace rh {

/// A column whose type or encoding a person should check.
struct ColumnDoubt {
    std::string column;
    std::string reason;  ///< It holds no row value.
};

struct InferredTable {
    Table table;  ///< No columns where the file only clears it; no key where the stream tells none.
    std::uint64_t changes = 0;
    std::vector<ColumnDoubt> doubts;
};

struct InferredSchema {
    Format format = Format::Auto;       ///< Stays so where no record is of a known format.
    std::vector<InferredTable> tables;  ///< In the order that they first appear.
    std::uint64_t unreadable = 0;       ///< Records that could not be decoded.
    Failure first_unreadable;           ///< With its place.
};

/// Reads the file of a source to its end and tells what is in it. Types are the stream's, or else the least committal
/// that keep every value seen.
InferredSchema infer_schema(const std::string& path, Format format, const Limits& limits);

}  // namespace rh
