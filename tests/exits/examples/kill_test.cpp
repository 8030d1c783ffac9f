#include <chrono>
#include <csignal>
#include <map>
#include <random>
#include <thread>

#include "checkout.hpp"
#include "harness/sanitizers.hpp"

namespace {

constexpr std::size_t changes_a_transaction = 2;

std::string money(std::int64_t cents) {
    const std::string fraction = std::to_string(100 + std::abs(cents) % 100).substr(1);
    return (cents < 0 ? "-" : "") + std::to_string(std::abs(cents) / 100) + "." + fraction;
}

/// A seeded stream of entries, and the tables that any first part of it must leave.
class Stream {
public:
    [[nodiscard]] std::size_t size() const { return steps_.size(); }

    std::string next_transaction() {
        std::string lines;
        for (std::size_t i = 0; i < changes_a_transaction; ++i) lines += next_change();
        return lines;
    }

    [[nodiscard]] std::string balances_after(std::size_t changes) const {
        std::map<std::string, std::pair<std::int64_t, int>> accounts;
        for (std::size_t i = 0; i < changes; ++i) {
            for (const Posting& posting : steps_[i].postings) {
                accounts[posting.account].first += posting.sign * posting.cents;
                accounts[posting.account].second += posting.sign;
            }
        }
        std::string rows;
        for (const auto& [account, sums] : accounts) {
            rows += (rows.empty() ? "" : "; ") + account + "|" + money(sums.first) + "|" + std::to_string(sums.second);
        }
        return rows;
    }

    [[nodiscard]] std::string outbox() const {
        std::string rows;
        for (const Step& step : steps_) rows += (rows.empty() ? "" : "; ") + step.message;
        return rows;
    }

private:
    struct Posting {
        std::string account;
        std::int64_t cents = 0;
        int sign = 1;
    };
    struct Step {
        std::vector<Posting> postings;
        std::string message;
    };

    std::string next_change() {
        const int transaction = static_cast<int>(steps_.size() / changes_a_transaction) + 1;
        const std::uint64_t id = random_() % 300;
        const std::string key = R"({"id":)" + std::to_string(id);
        Step& step = steps_.emplace_back();
        const auto old = entries_.extract(id);
        if (old) step.postings.push_back({old.mapped().account, old.mapped().cents, -1});
        if (old && random_() % 3 == 0) {
            step.message = "delete|" + key + "}";
            return harness::event("entries", 'd', key + "}", "null", transaction);
        }
        // Too large for a double to hold to the cent.
        const std::int64_t cents =
            static_cast<std::int64_t>(random_() % 40'000'000'000'000'000) - 20'000'000'000'000'000;
        const Posting& entry = entries_[id] = {"account" + std::to_string(random_() % 7), cents};
        step.postings.push_back(entry);
        const std::string start = key + R"(,"account":")" + entry.account + R"(","amount":)";
        step.message = (old ? "update|" : "insert|") + start + money(cents) + R"(,"memo":null})";
        return harness::event("entries", old ? 'u' : 'c', "null", start + '"' + money(cents) + R"(","memo":null})",
                              transaction);
    }

    std::mt19937_64 random_{20240301};
    std::map<std::uint64_t, Posting> entries_;
    std::vector<Step> steps_;
};

class KilledLedger {
public:
    explicit KilledLedger(const std::string& isolation) {
        checkout_.write("config/killed.yaml", R"(
subscriptions:
  - name: ledger
    source: {type: file, path: killed.jsonl, format: debezium}
    target: {type: sqlite, path: ../build/killed.db}
    burst: 6
    tables:
      - source: public.entries
        schema: ../schemas/entries.yaml
        exits:
          - {library: ../build/release/examples/ledger.so, isolation: )" +
                                                  isolation + R"(}
          - {stock: outbox, isolation: )" + isolation +
                                                  "}\n");
        top_up(changes_a_transaction);
        checkout_.run("killed");
    }

    /// Whether the run died with some of its changes applied and some not.
    bool run_and_kill(std::chrono::microseconds delay, bool waits_for_a_commit) {
        const std::size_t before = applied();
        top_up(before + 1000);
        harness::Process process(checkout_.command("run", "killed"));
        while (waits_for_a_commit && applied() == before && process.is_running()) {
            std::this_thread::sleep_for(std::chrono::microseconds(500));
        }
        std::this_thread::sleep_for(delay);
        process.signal(SIGKILL);
        const harness::Finished finished = process.wait();
        REQUIRE_MESSAGE((finished.status == 128 + SIGKILL || finished.status == 0), finished.err);

        const std::size_t after = applied();
        REQUIRE(after <= stream_.size());
        CHECK(after % changes_a_transaction == 0);
        REQUIRE(balances() == stream_.balances_after(after));
        return finished.status != 0 && before < after && after < stream_.size();
    }

    void finish() {
        checkout_.run("killed");
        CHECK(balances() == stream_.balances_after(stream_.size()));
        CHECK(rows("SELECT count(DISTINCT change_id) FROM outbox") == std::to_string(stream_.size()));
        const bool has_each_change_once_in_order =
            rows(
                "SELECT operation, payload -> iif(operation = 'delete', 'before', 'after') FROM outbox "
                "ORDER BY sequence") == stream_.outbox();
        CHECK(has_each_change_once_in_order);
    }

private:
    [[nodiscard]] std::string rows(const std::string& sql) const { return checkout_.rows("killed", sql); }
    [[nodiscard]] std::string balances() const { return rows("SELECT * FROM balances ORDER BY account"); }
    [[nodiscard]] std::size_t applied() const { return std::stoul(rows("SELECT count(*) FROM outbox")); }

    void top_up(std::size_t changes) {
        std::string lines;
        while (stream_.size() < changes) lines += stream_.next_transaction();
        checkout_.append("config/killed.jsonl", lines);
    }

    Checkout checkout_;
    Stream stream_;
};

void survive_kills(const std::string& isolation) {
    KilledLedger ledger(isolation);
    std::mt19937 random(7);
    int mid_run = 0;
    for (int kill = 0; kill < harness::rounds(100); ++kill) {
        CAPTURE(kill);
        // One in ten is aimed at the start, where a run recovers from the kill before.
        const bool is_early = kill % 10 == 9;
        mid_run += ledger.run_and_kill(std::chrono::microseconds(random() % (is_early ? 20'000 : 4'000)), !is_early);
    }
    CHECK(mid_run >= harness::rounds(75));
    ledger.finish();
}

}  // namespace

TEST_CASE("the ledger's balances and outbox are exact after 100 kills") {
    survive_kills("none");
}

TEST_CASE("the ledger's balances and outbox are exact after 100 kills, with its exits isolated") {
    survive_kills("process");
}
