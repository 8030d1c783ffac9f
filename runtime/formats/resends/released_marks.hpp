#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/resends/table_history.hpp"

namespace rh::resends {

/// The `logs` of a bookmark that the first release wrote: one highest position for all the tables of a server.
class ReleasedMarks {
public:
    ReleasedMarks() = default;
    explicit ReleasedMarks(const Json& logs);

    [[nodiscard]] bool empty() const { return logs_.empty(); }
    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] std::int64_t latest() const;
    /// Whether the change had come by then.
    [[nodiscard]] bool covers(std::uint64_t system, const Sighting& seen) const;

private:
    using Place = std::array<std::uint64_t, 3>;

    struct Log {
        std::uint64_t system = 0;
        Place highest{};
        Place last{};
        std::int64_t latest = 0;
        std::vector<std::uint64_t> contents;      ///< Of the changes at `highest`.
        std::vector<std::uint64_t> transactions;  ///< The last ones, where positions are bare LSNs.
        std::optional<std::int64_t> forgotten_until;
    };

    std::string text_;
    std::vector<Log> logs_;
};

}  // namespace rh::resends
