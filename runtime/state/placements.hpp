#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "ports/target.hpp"

namespace rh::state {

/// Which of a subscription's source tables have gone into a schema of their own, as rows of `rowhook_state`.
class Placements {
public:
    /// The row that a subscription has from its first day, unless that was under a release that kept no placements.
    static std::string first_row(const std::string& subscription);

    Placements(Target& target, std::string subscription);

    /// Whether tables may have been written of which there is no record.
    [[nodiscard]] bool has_gaps() const;
    [[nodiscard]] std::optional<bool> has_kept_schema(const Table& source) const;
    /// In the target's open transaction.
    void note(const Table& source);

private:
    [[nodiscard]] std::string row_of(const Table& source) const;

    std::unique_ptr<TargetTable> table_;
    std::string subscription_;
    std::map<std::string, std::uint64_t> rows_;
};

}  // namespace rh::state
