#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/decoder.hpp"
#include "support/json_writer.hpp"

namespace rh {

/// Tells a change that a capture tool sends again from one that is new. Where it cannot be sure, the change is new.
class ResendFilter {
public:
    /// Notes the change where it is new. `has_key` rules out that the same row is inserted twice.
    bool is_resent(const Event& event, bool has_key);

    [[nodiscard]] std::vector<JsonObject> save() const;
    void load(const Json& saved);

private:
    struct Transaction {
        std::uint64_t id = 0;
        std::int64_t time = 0;
    };

    /// Positions of different servers cannot be compared.
    struct Log {
        std::string system;
        LogPosition highest{};
        std::int64_t latest = 0;              ///< The highest source time.
        LogPosition last{};                   ///< Of the last new change.
        std::vector<std::uint64_t> contents;  ///< Hashes of the changes at `highest`.
        bool is_resending = false;
        /// The last ones, where positions are bare LSNs; and the highest time of those that they have pushed out.
        std::vector<Transaction> recent;
        std::optional<std::int64_t> forgotten_until;

        [[nodiscard]] bool is_unseen(Transaction transaction) const;
        void note(Transaction transaction);
    };

    Log& log_of(const Event& event);

    std::vector<Log> logs_;
};

}  // namespace rh
