#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "sources/kafka/client.hpp"

namespace rh::kafka {

/// A consumer gets nothing from an idle topic, and nothing through a dead connection. This tells the two apart by
/// asking the leaders where their partitions end.
class LevelProof {
public:
    explicit LevelProof(const SourceSettings& config) : timeout_(config.peer_timeout) {}

    /// The group has assigned partitions, perhaps none, or has taken them back.
    void begin() { stage_ = Stage::Assigned; }
    void end() { stage_ = Stage::Unassigned; }
    /// A broker has sent something. That is proof enough once every partition has been read to its end.
    void hear() { has_news_ = true; }
    [[nodiscard]] std::int64_t proved_at() const { return proved_at_; }

    /// For a consumer that has run dry. `read_so_far` gives its partitions, each with the next offset as `high`. It
    /// throws once the brokers have failed to answer, or to send what they have, for half of `peer_timeout`.
    void renew(Client& client, const std::function<std::vector<Extent>()>& read_so_far);

private:
    using Moment = std::chrono::steady_clock::time_point;
    enum class Stage { Unassigned, Assigned, CatchingUp, Level };

    void ask(Client& client, const std::vector<Extent>& read, bool has_news);

    const Duration timeout_;
    Stage stage_ = Stage::Unassigned;
    std::vector<Extent> first_ends_;
    bool has_news_ = false;
    std::int64_t proved_at_ = 0;
    Moment heard_ = std::chrono::steady_clock::now();
    Moment asked_ = heard_;
    std::optional<Moment> failing_since_;
};

}  // namespace rh::kafka
