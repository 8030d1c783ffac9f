#include "sources/kafka/level_proof.hpp"

#include <algorithm>
#include <utility>

#include "model/types/time.hpp"

namespace rh::kafka {
namespace {

constexpr Duration silence_before_asking(2'000);

bool has_reached(const std::vector<Extent>& read, const std::vector<Extent>& ends) {
    return std::ranges::equal(read, ends, std::greater_equal(), &Extent::high, &Extent::high);
}

}  // namespace

void LevelProof::renew(Client& client, const std::function<std::vector<Extent>()>& read_so_far) {
    const Moment now = std::chrono::steady_clock::now();
    const bool has_news = std::exchange(has_news_, false);
    if (has_news) heard_ = now;
    if (stage_ == Stage::CatchingUp && has_reached(read_so_far(), first_ends_)) stage_ = Stage::Level;
    if (stage_ == Stage::Level && has_news && !failing_since_) proved_at_ = time::now_micros();
    // Messages from one leader say nothing about another.
    const bool is_due = now - std::max(heard_, asked_) >= silence_before_asking || now - asked_ >= timeout_ / 4;
    if (!is_due && (stage_ != Stage::Assigned || failing_since_)) return;
    try {
        ask(client, read_so_far(), heard_ > asked_);
        failing_since_.reset();
    } catch (const Error& error) {
        // librdkafka follows a new leader by itself, and to start again would rebalance the whole group.
        failing_since_ = failing_since_.value_or(now);
        if (error.failure().fault != Fault::Transient ||
            std::chrono::steady_clock::now() - *failing_since_ >= timeout_ / 2)
            throw;
    }
    asked_ = std::chrono::steady_clock::now();
}

void LevelProof::ask(Client& client, const std::vector<Extent>& read, bool has_news) {
    const std::int64_t began = time::now_micros();
    std::vector<Extent> ends = read;
    if (ends.empty()) {
        client.fetch_extents();
    } else {
        client.fetch_ends(ends);
    }
    if (stage_ == Stage::Unassigned) return;
    if (has_reached(read, ends)) {
        stage_ = Stage::Level;
        proved_at_ = began;
    } else if (stage_ == Stage::Assigned) {
        stage_ = Stage::CatchingUp;
        first_ends_ = std::move(ends);
    } else if (!has_news) {
        fail(Fault::Transient, code::connection, "the brokers have messages, and do not send them",
             "check that each partition has a leader that can be reached");
    }
}

}  // namespace rh::kafka
