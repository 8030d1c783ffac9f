// The seeded history of the table `orders`, apart from any format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace bench {

struct Order {
    std::uint64_t id;
    std::uint64_t customer;
    std::string_view status;
    std::uint64_t cents;
    std::uint64_t placed;  ///< Microseconds from 1970.
};

struct Change {
    std::optional<Order> before;  ///< Only in an update.
    Order after;
    std::uint64_t transaction;
    std::uint64_t place_in_transaction;
    bool is_last;
    std::uint64_t position;
    std::uint64_t time;  ///< Microseconds from 1970.
};

struct Workload {
    bool has_updates;      ///< `oltp`, or else `bulk`.
    std::uint64_t loaded;  ///< Rows that exist at the start.
    std::uint64_t changes;
    std::uint64_t bad_every;  ///< Ids that this divides get the status `bad`; 0 for none.
};

class History {
public:
    explicit History(const Workload& workload)
        : workload_(workload), last_id_(workload.loaded), versions_(workload.has_updates ? workload.loaded + 1 : 0) {}

    std::optional<Change> next() {
        if (made_ == workload_.changes) return std::nullopt;
        const std::uint64_t size = workload_.has_updates ? 4 : 1'000;
        const std::uint64_t place = made_ % size;
        const std::uint64_t transaction = made_ / size;
        ++made_;
        Change change{.transaction = 1'000 + transaction,
                      .place_in_transaction = place,
                      .is_last = place + 1 == size || made_ == workload_.changes,
                      .position = 24'000'000 + made_ * 184,
                      .time = start + transaction * 1'000};
        if (!workload_.has_updates || place == 0) {
            change.after = order(++last_id_, 0);
        } else {
            const std::uint64_t id =
                1 + scramble(made_) % (place == 3 ? std::min(hot_rows, workload_.loaded) : workload_.loaded);
            change.before = order(id, versions_[id]);
            change.after = order(id, ++versions_[id]);
        }
        return change;
    }

private:
    static constexpr std::uint64_t start = 1'709'251'200'000'000;
    static constexpr std::uint64_t hot_rows = 100;

    static std::uint64_t scramble(std::uint64_t number) {
        for (int round = 0; round < 2; ++round) number = (number ^ (number >> 29)) * 0x9e3779b97f4a7c15;
        return number >> 24;
    }

    [[nodiscard]] Order order(std::uint64_t id, std::uint64_t version) const {
        static constexpr std::string_view later[] = {"delivered", "paid", "shipped"};
        const bool is_bad = workload_.bad_every != 0 && id % workload_.bad_every == 0;
        const std::string_view status = version == 0 ? "new" : later[version % 3];
        return {id, 1 + scramble(id) % 50'000, is_bad ? "bad" : status, scramble(id + (version << 40) + 1) % 500'000,
                start + id * 123'457};
    }

    Workload workload_;
    std::uint64_t made_ = 0;
    std::uint64_t last_id_;
    std::vector<std::uint32_t> versions_;
};

}  // namespace bench
