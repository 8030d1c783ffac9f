#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "harness/sanitizers.hpp"
#include "project.hpp"

namespace {

/// A valid history of a few keys, with key changes, in transactions of up to three changes.
std::string history(std::mt19937& random, int length, unsigned keys, unsigned bad_in_100) {
    std::string lines;
    std::set<int> present;
    for (int n = 1, transaction = 1; n <= length; ++n) {
        if (random() % 2 == 0 || n % 3 == 0) ++transaction;
        const int id = static_cast<int>(random() % keys);
        const int other = static_cast<int>(random() % keys);
        const char* note = random() % 100 < bad_in_100 ? "bad" : "";
        if (present.insert(id).second) {
            lines += harness::inserted("t", row(id, n, note), transaction);
        } else if (random() % 4 == 0) {
            lines += harness::deleted("t", row(id, n, note), transaction);
            present.erase(id);
        } else if (present.insert(other).second) {
            lines += upd(id, other, n, note, transaction);
            present.erase(id);
        } else {
            lines += upd(id, id, n, note, transaction);
        }
    }
    return lines;
}

std::string contents(ApplyProject& site) {
    return site.sql("SELECT * FROM t ORDER BY id; SELECT * FROM emitted ORDER BY n") +
           site.sql("SELECT * FROM t ORDER BY n", "inner");
}

void configure(ApplyProject& site, const std::string& keys, const std::string& inner_scope) {
    site.set(table(after("emit, run inner, put put.txt, judge bad")), keys,
             "inner: {target: " + site.target("inner", "scope: " + inner_scope) + ", tables: [" +
                 table("", "", "t", "") + "]}");
}

/// Kills a command a moment after it has shown `calls` exit calls, and is true unless it had ended by then.
bool kill_after(const ApplyProject& site, const std::string& command, int calls, std::chrono::microseconds moment) {
    const auto process = site.start(command + " --trace");
    while (process->is_running() && occurrences(process->err_so_far(), "trace: ") < calls)
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    std::this_thread::sleep_for(moment);
    process->signal(SIGKILL);
    const Finished finished = process->wait();
    CHECK_MESSAGE((finished.status == 128 + SIGKILL || finished.status <= 4), finished.err);
    return finished.status == 128 + SIGKILL;
}

}  // namespace

TEST_CASE("after 100 kills the targets hold the rows of an undisturbed run") {
    std::mt19937 random(2);
    const std::string lines = history(random, 3000, 100, 0);
    ApplyProject calm;
    configure(calm, "", "map");
    calm.changes(lines);
    CHECK_STATUS(calm.run(), 0);

    ApplyProject site;
    site.changes(lines);
    // The rate keeps a fast machine from reaching the end before the last kill.
    configure(site, "burst: {fetch_unit: 3, rate: 1000}", "map");
    std::set<std::string> places;
    for (int kill = 0; kill < harness::rounds(100); ++kill) {
        const int calls = static_cast<int>(1 + random() % 16);
        REQUIRE(kill_after(site, "run CONFIG", calls, std::chrono::microseconds(random() % 2000)));
        places.insert(site.sql("SELECT sequence FROM rowhook_bookmarks"));
    }
    CHECK(std::ssize(places) > harness::rounds(30));
    configure(site, "", "map");
    CHECK_STATUS(site.run(), 0);
    CHECK(contents(site) == contents(calm));
    CHECK(site.read("put.txt").size() >= calm.read("put.txt").size());
}

TEST_CASE("bad rows, key changes, kills and replays end in the rows of a run with no failure") {
    for (int seed = 1; seed <= harness::rounds(6); ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const std::string lines = history(random, 150, 60, 6);
        ApplyProject calm;
        configure(calm, "", "map");
        calm.changes(lines);
        calm.mend();
        CHECK_STATUS(calm.run(), 0);

        ApplyProject site;
        configure(
            site,
            fmt::format("on_error: error_table\nburst: 5\nerror_unit: {}", seed % 2 == 0 ? "change" : "transaction"),
            seed % 3 == 0 ? "burst" : "map");
        const auto disturb = [&](const char* command) {
            const int calls = static_cast<int>(1 + random() % 40);
            kill_after(site, command, calls, std::chrono::microseconds(random() % 3000));
        };
        for (std::size_t fed = 0; fed < lines.size();) {
            fed = std::min(lines.find('\n', fed + lines.size() / 5), lines.size() - 1) + 1;
            site.changes(lines.substr(0, fed));
            disturb("run CONFIG");
            CHECK(site.run().status <= 4);
            if (random() % 2 == 0) site.mend();
            disturb("errors replay CONFIG");
            std::remove(site.path("mended").c_str());
        }
        site.mend();
        CHECK_STATUS(site.rowhook("errors replay CONFIG"), 0);
        CHECK(site.states().size() > 3);
        CHECK(contents(site) == contents(calm));
    }
}
