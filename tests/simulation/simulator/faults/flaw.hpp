#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace sim {

/// A mistake that is planted on purpose, to show that the simulation finds it.
enum class Flaw {
    None,
    LateBookmark,
    EarlyAcknowledgement,
    LossyMerge,
    StaleLookup,
    LateStatement,
    LostAddition,
    UntoldRollback,
    UntoldBegin,
    UntoldCommit,
    UntoldSetAside,
    IgnoredReturnCode,
    SnapshotAsInserts,
    ShortLoad,
    NoCommitWhenIdle,
};

inline constexpr auto flaw_names = std::to_array<std::pair<std::string_view, Flaw>>({
    {"late-bookmark", Flaw::LateBookmark},
    {"early-acknowledgement", Flaw::EarlyAcknowledgement},
    {"lossy-merge", Flaw::LossyMerge},
    {"stale-lookup", Flaw::StaleLookup},
    {"late-statement", Flaw::LateStatement},
    {"lost-addition", Flaw::LostAddition},
    {"untold-rollback", Flaw::UntoldRollback},
    {"untold-begin", Flaw::UntoldBegin},
    {"untold-commit", Flaw::UntoldCommit},
    {"untold-set-aside", Flaw::UntoldSetAside},
    {"ignored-return-code", Flaw::IgnoredReturnCode},
    {"snapshot-as-inserts", Flaw::SnapshotAsInserts},
    {"short-load", Flaw::ShortLoad},
    {"no-commit-when-idle", Flaw::NoCommitWhenIdle},
});

}  // namespace sim
