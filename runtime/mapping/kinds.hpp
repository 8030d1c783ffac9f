#pragma once

#include "mapping/mapping.hpp"

namespace rh {

/// `standard` with a `conflict` rule.
std::unique_ptr<Mapping> make_conflict_settling(const MappingParts& parts);
std::unique_ptr<Mapping> make_audit(const MappingParts& parts);
std::unique_ptr<Mapping> make_summarize(const MappingParts& parts);
std::unique_ptr<Mapping> make_consolidation(const MappingParts& parts);

constexpr bool deletes(WriteKind kind) {
    return kind == WriteKind::Delete || kind == WriteKind::DeleteIfPresent;
}

}  // namespace rh
