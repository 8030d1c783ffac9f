#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "config/policy.hpp"
#include "state/columns.hpp"

namespace rh {

/// Whether a mask gives different values different results, by its key.
bool is_keyed(const MaskedColumn& mask);

/// Of the masks on one column. It takes the salt of the key check `like`, so that the two can be compared.
state::Fingerprint fingerprint_of(std::span<const MaskedColumn> masks, const std::optional<Type>& type,
                                  std::string_view like = {});

/// What two fingerprints with one salt differ in, such as `key`; empty where they mask alike.
std::string_view difference_between(const state::Fingerprint& a, const state::Fingerprint& b);

}  // namespace rh
