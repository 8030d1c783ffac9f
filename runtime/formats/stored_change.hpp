#pragma once

#include <string>
#include <string_view>

#include "model/batch.hpp"
#include "schema/catalog.hpp"

namespace rh {

/// A change as versioned JSON that stands alone: its table's name, types and key, its images and its origin. For a
/// rejected record it holds the record's bytes. This is what the error table keeps.
std::string store_change(const Change& change);

/// Adds a stored change to `batch` under today's definitions, once for each rule that lists its table, with the
/// origin that it had. A record that was rejected is decoded again: it can be rejected again, or give several changes
/// where its table could not be told. It adds no boundary.
void restore_change(std::string_view stored, Catalog& catalog, Batch& batch, const Limits& limits = {});

/// A change for people and notify exits: `{"table":…,"operation":…,"position":…,"before":{…},"after":{…}}`, or with
/// `"record"` in place of the images where it was rejected.
std::string change_as_json(const Change& change);

}  // namespace rh
