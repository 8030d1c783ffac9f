#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ports/exit.hpp"

namespace rh::exits {

/// How a column is held in a classic image.
enum class FieldKind : std::uint8_t { Boolean, Int16, Int32, Int64, Float, Double, Units, Padded, Varying };

struct Member {
    Column column;
    FieldKind shape = FieldKind::Varying;
    std::uint32_t offset = 0;
    std::uint32_t room = 0;  ///< The bytes of a number, or the most bytes of text.
    int indicator = -1;      ///< -1 where it cannot be NULL.
};

/// One C struct with natural alignment.
struct StructLayout {
    std::vector<Member> members;
    std::uint32_t size = 0;
    int indicator_count = 0;
};

struct ClassicLayouts {
    std::string table;
    StructLayout source;
    StructLayout final;
};

/// The structs of one exit, narrowed by its `columns`; those of the whole table where `exit` is null.
ClassicLayouts lay_out(const ClassicTables& tables, const TableRule& rule, const ExitConfig* exit);

}  // namespace rh::exits
