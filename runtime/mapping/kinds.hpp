#pragma once

#include "mapping/mapping.hpp"

namespace rh {

/// `standard` with a `conflict` rule.
std::unique_ptr<Mapping> make_conflict_settling(const MappingParts& parts);
std::unique_ptr<Mapping> make_audit(const MappingParts& parts);
std::unique_ptr<Mapping> make_summarize(const MappingParts& parts);
std::unique_ptr<Mapping> make_consolidation(const MappingParts& parts);

/// The exact sum or difference of two values of `column`, where NULL counts as zero.
Value add_to_total(Value total, Value term, bool subtract, const Column& column, Arena& arena);

constexpr bool deletes(WriteKind kind) {
    return kind == WriteKind::Delete || kind == WriteKind::DeleteIfPresent;
}

}  // namespace rh
