#pragma once

#include <string_view>

#include "formats/values/raw_change.hpp"
#include "model/arena.hpp"

namespace rh {

/// What decides how one field is read.
struct Reading {
    const RawChange& change;
    const Column& column;
    /// The column's scale and precision are the source's own, so they can give a bare value its scale or unit.
    bool is_declared = false;
    std::string_view date_order;
    Arena& arena;
    /// The column is an array or an hstore, and so is the target's. Any other keeps the JSON as it was sent.
    bool is_for_own_kind = false;
};

/// The value of a field, conforming to the column, with its text in the arena. It never guesses: what does not fit
/// or reads in two ways throws the row failure RHDATA.
Value read_value(const RawField& field, const Reading& reading);

/// Whether a string of a Debezium payload is both a decimal's digits and base64.
bool is_digits_and_base64(std::string_view text);

}  // namespace rh
