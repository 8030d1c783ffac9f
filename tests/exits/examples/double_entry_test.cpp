#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "checkout.hpp"
#include "harness/sanitizers.hpp"

namespace {

/// Transaction N has three entries with the ids 3N to 3N + 2, and every seventh is a cent off.
std::string vouchers(int first, int last) {
    std::string lines;
    for (int number = first; number <= last; ++number) {
        const std::string amounts[] = {"-10.00", "7.50", number % 7 == 0 ? "2.49" : "2.50"};
        for (int entry = 0; entry < 3; ++entry) {
            lines +=
                harness::inserted("entries",
                                  R"({"id":)" + std::to_string(3 * number + entry) + R"(,"account":"a)" +
                                      std::to_string(entry) + R"(","amount":")" + amounts[entry] + R"(","memo":null})",
                                  number);
        }
    }
    return lines;
}

/// Checks that the target has each transaction up to its bookmark whole, as entries or as held changes.
int check_whole(const Checkout& checkout) {
    const auto rows = [&](const std::string& sql) { return checkout.rows("killed", sql); };
    const int changes = std::stoi(rows("SELECT max(sequence) FROM rowhook_bookmarks"));
    REQUIRE(changes % 3 == 0);
    const int held = changes / 3 / 7;
    const int taken = changes / 3 - held;
    REQUIRE(rows("SELECT (SELECT count(*) FROM entries), (SELECT count(*) FROM entries WHERE id / 3 % 7 = 0), "
                 "(SELECT count(*) FROM rowhook_errors), count(*), count(DISTINCT commit_id), "
                 "(SELECT balance FROM balances WHERE account = 'a0') FROM vouchers") ==
            std::to_string(3 * taken) + "|0|" + std::to_string(3 * held) + "|" + std::to_string(taken) + "|" +
                std::to_string(taken) + "|-" + std::to_string(10 * taken) + ".00");
    return changes / 3;
}

}  // namespace

TEST_CASE("the double-entry ledger holds an unbalanced transaction whole, also at a replay") {
    const Checkout checkout;
    const auto rows = [&](const std::string& sql) { return checkout.rows("double_entry", sql); };
    CHECK_CONTAINS(checkout.run("double_entry", 4).err, "at on_transaction_end, vouchers.jsonl:3: LDG0001");
    const std::string balances = "bank|4985.00; capital|-5000.00; fees|15.00";
    CHECK(rows("SELECT account, balance FROM balances ORDER BY 1") == balances);
    CHECK(rows("SELECT * FROM vouchers") == "801|2000|2; 803|2500|2; 804|2700|2");
    const std::string errors = "SELECT code, state, count(*) FROM rowhook_errors GROUP BY 1, 2";
    CHECK(rows(errors) == "LDG0001|held|3");

    std::vector<std::string> replay = checkout.command("errors", "double_entry");
    replay.insert(replay.begin() + 2, "replay");
    CHECK_STATUS(harness::run(replay), 4);
    CHECK(rows(errors) == "LDG0001|held|3");
    CHECK(rows("SELECT account, balance FROM balances ORDER BY 1") == balances);
}

TEST_CASE("the double-entry ledger has whole transactions after each of 100 kills") {
    const Checkout checkout;
    std::string config = checkout.read("config/double_entry.yaml");
    config.replace(config.find("double_entry.db"), 12, "killed");
    config.replace(config.find("changes/vouchers"), 16, "killed");
    config.insert(config.find("on_error"), "burst: 9\n    error_limit: 1000000\n    ");
    checkout.write("config/killed.yaml", config);
    int written = 1;
    checkout.write("config/killed.jsonl", vouchers(1, written));
    checkout.run("killed");

    std::mt19937 random(11);
    int applied = written;
    int mid_run = 0;
    for (int kill = 0; kill < harness::rounds(100); ++kill) {
        CAPTURE(kill);
        checkout.append("config/killed.jsonl", vouchers(written + 1, applied + 300));
        written = applied + 300;
        harness::Process process(checkout.command("run", "killed"));
        const std::string bookmark = "SELECT max(sequence) / 3 FROM rowhook_bookmarks";
        while (std::stoi(checkout.rows("killed", bookmark)) == applied && process.is_running())
            std::this_thread::sleep_for(std::chrono::microseconds(500));
        std::this_thread::sleep_for(std::chrono::microseconds(random() % 4'000));
        process.signal(SIGKILL);
        const harness::Finished finished = process.wait();
        REQUIRE_MESSAGE((finished.status == 128 + SIGKILL || finished.status == 4), finished.err);
        applied = check_whole(checkout);
        mid_run += applied < written ? 1 : 0;
    }
    CHECK(mid_run >= harness::rounds(75));
    checkout.append("config/killed.jsonl", vouchers(written + 1, written + 7));
    checkout.run("killed", 4);
    CHECK(check_whole(checkout) == written + 7);
}
