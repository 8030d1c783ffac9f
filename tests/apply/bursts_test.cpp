// Where bursts end, when sources are acknowledged, and the daemon.

#include <csignal>
#include <thread>

#include "apply/subscription.hpp"
#include "drivers/drivers.hpp"
#include "drivers/list.hpp"
#include "project.hpp"

namespace {

/// Seven messages, or rows of a query: each is a place where a burst can end. It notes each acknowledgement, as the
/// message's number and the rows that the target has committed by then.
class Queue final : public rh::Source {
public:
    Queue(rh::Catalog& catalog, ApplyProject& site, std::string& told) : catalog_(catalog), site_(site), told_(told) {}

    void start(const rh::Bookmarks& bookmarks) override { sent_ = bookmarks[0].empty() ? 0 : bookmarks[0][0].sequence; }

    State read(rh::Batch& batch, std::chrono::milliseconds /*wait*/) override {
        while (sent_ < 7) {
            const auto id = static_cast<std::int64_t>(++sent_);
            // The sixth has the key of the first.
            const rh::NamedValue values[] = {{"id", rh::Value::integer(id == 6 && !site_.exists("mended") ? 1 : id)}};
            catalog_.add_named(batch, 0, rh::Operation::Insert, rh::Delivery::Streamed, std::nullopt, values,
                               {.sequence = sent_});
            batch.boundaries.push_back({.end = static_cast<std::uint32_t>(batch.changes.size()),
                                        .records = 1,
                                        .bookmark = {.sequence = sent_}});
        }
        return State::End;
    }

    void acknowledge(const rh::Bookmark& bookmark, bool /*ends_input*/) override {
        told_ += fmt::format("{}@{} ", bookmark.sequence, site_.sql("SELECT count(*) FROM t"));
    }
    std::optional<rh::Lag> lag(const rh::Bookmarks& /*bookmarks*/) override { return std::nullopt; }

private:
    rh::Catalog& catalog_;
    ApplyProject& site_;
    std::string& told_;
    std::uint64_t sent_ = 0;
};

struct QueueSite : ApplyProject, rh::BuiltInDrivers {
    std::unique_ptr<rh::Source> open_source(const rh::PipelineConfig& /*map*/, const rh::Limits& /*limits*/,
                                            rh::Catalog& catalog, bool /*follow*/) override {
        return std::make_unique<Queue>(catalog, *this, told);
    }

    std::string acknowledgements(rh::Scope scope, rh::Status expected) {
        rh::Problems problems;
        rh::Config config = rh::load_config(path("rowhook.yaml"), rh::built_in_drivers(), problems);
        REQUIRE(problems.errors.empty());
        config.subscriptions[0].source->scope = scope;
        CHECK(rh::Subscription(config, config.subscriptions[0], *this, {}).stream().status == expected);
        return std::exchange(told, {});
    }

    std::string told;
};

}  // namespace

TEST_CASE("a queue is cut at fetch_unit, and acknowledged as its scope says") {
    struct Case {
        rh::Scope scope;
        std::string target_scope, failing, mended;
    };
    for (const Case& each :
         std::vector<Case>{{rh::Scope::Burst, "burst", "2@2 4@4 ", "6@6 7@7 "},
                           {rh::Scope::Map, "burst", "", "7@7 "},
                           {rh::Scope::Burst, "map", "", "7@7 "},
                           {rh::Scope::Card, "burst", "1@0 2@0 3@0 4@0 5@0 6@0 7@0 ", "5@4 6@4 7@4 "}}) {
        QueueSite site;
        site.set(table(), "burst: 2\ntarget: " + site.target("target", "scope: " + each.target_scope));
        CHECK(site.acknowledgements(each.scope, rh::Status::Stopped) == each.failing);
        site.mend();
        CHECK(site.acknowledgements(each.scope, rh::Status::Ok) == each.mended);
        CHECK(site.ids() == "1 2 3 4 5 6 7");
    }
}

TEST_CASE("in a file, a burst runs on to the end of its transaction") {
    for (const auto& each : std::vector<std::pair<std::string, std::string>>{{"1", "1 commit 2 3 4 commit 5 commit "},
                                                                             {"2", "1 2 3 4 commit 5 commit "},
                                                                             {"all", "1 2 3 4 5 commit "}}) {
        ApplyProject site;
        site.set(table(after("tell")), "burst: " + each.first);
        site.changes(ins(1, "", 1) + ins(2, "", 2) + ins(3, "", 2) + ins(4, "", 2) + ins(5));
        CHECK_STATUS(site.run(), 0);
        CHECK(site.read("told.txt") == each.second);
    }
}

TEST_CASE_FIXTURE(ApplyProject, "rate caps the changes in a second") {
    set(table(), "burst: {rate: 100}");
    changes(inserts(1, 42));
    const auto began = std::chrono::steady_clock::now();
    CHECK_STATUS(run(), 0);
    CHECK(std::chrono::steady_clock::now() - began >= std::chrono::milliseconds(400));
}

TEST_CASE_FIXTURE(ApplyProject, "a scope that cannot be honoured is refused") {
    changes(ins(1));
    set(table(), "source: {type: file, path: changes.jsonl, scope: burst}");
    CHECK_STATUS(run(), 8);
    set(table(), "target: " + target("target", "scope: map"));
    CHECK_CONTAINS(rowhook("daemon CONFIG").err, "scope: map");
}

TEST_CASE_FIXTURE(ApplyProject, "a daemon follows a growing file, keeps a second runtime out, and stops on SIGTERM") {
    set(table(), "lock_timeout: 100ms\nburst: {latency: 10ms}");
    changes(ins(1));
    const auto daemon = start("daemon CONFIG");
    REQUIRE(comes_to("SELECT count(*) FROM t", "1"));
    for (const char* command : {"run CONFIG", "reset CONFIG --yes"}) {
        const Finished second = rowhook(command);
        CHECK_STATUS(second, 12);
        CHECK_CONTAINS(second.err, "another runtime");
    }
    const std::string line = ins(3);
    more_changes(ins(2) + line.substr(0, 40));
    REQUIRE(comes_to("SELECT count(*) FROM t", "2"));
    more_changes(line.substr(40));
    REQUIRE(comes_to("SELECT count(*) FROM t", "3"));

    set(table());
    const auto next = start("run CONFIG");
    REQUIRE(harness::eventually([&] { return harness::contains(next->err_so_far(), "waiting for another"); }));
    daemon->signal(SIGTERM);
    const Finished stopped = daemon->wait();
    CHECK_STATUS(stopped, 0);
    CHECK_CONTAINS(stopped.out, "3 applied");
    CHECK_STATUS(next->wait(), 0);
}

TEST_CASE_FIXTURE(ApplyProject, "a burst waits out its latency on a dry source, and a stop commits it") {
    set(table(before("tell")), "burst: {latency: 1h}");
    changes(ins(1));
    const auto daemon = start("daemon CONFIG");
    REQUIRE(harness::eventually([&] { return exists("told.txt"); }));
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    more_changes(ins(2));
    REQUIRE(harness::eventually([&] { return harness::contains(read("told.txt"), "2"); }));
    daemon->signal(SIGTERM);
    CHECK_STATUS(daemon->wait(), 0);
    CHECK(read("told.txt") == "1 2 commit ");
}

TEST_CASE_FIXTURE(ApplyProject,
                  "a spool file goes only when every target has it, and a crash before that repeats nothing") {
    const std::string keys =
        "source: {type: spool, path: inbox, on_success: delete}\ntargets: {a: " + target("a", "scope: card") +
        ", b: " + target("b", "scope: map") + "}";
    set(table("", "into: a", "t", "") + "," + table(after("judge bad, fall"), "into: b", "t", ""), keys);
    write("inbox/1", ins(1) + ins(2, "bad"));
    CHECK_STATUS(run(), 12);
    CHECK(ids("t", "a") + "/" + ids("t", "b") == "1 2/");
    mend();
    CHECK_STATUS(run(), 128 + SIGKILL);
    CHECK(ids("t", "b") == "1 2");
    CHECK(exists("inbox/1"));

    set(table("", "into: a", "t", "") + "," + table("", "into: b", "t", ""), keys);
    const auto daemon = start("daemon CONFIG");
    std::rename(write("later", ins(3)).c_str(), path("inbox/0").c_str());
    CHECK(harness::eventually([&] { return !exists("inbox/1") && !exists("inbox/0"); }));
    CHECK(ids("t", "a") + "/" + ids("t", "b") == "1 2 3/1 2 3");
    daemon->signal(SIGTERM);
    CHECK_STATUS(daemon->wait(), 0);
}

TEST_CASE_FIXTURE(ApplyProject, "a file is moved after its last burst, also where that is full") {
    set(table(after("judge bad")), "burst: 2\nsource: {type: file, path: changes.jsonl, on_success: move, to: done}");
    changes(inserts(1, 3) + ins(4, "bad"));
    CHECK_STATUS(run(), 12);
    CHECK(exists("changes.jsonl"));
    mend();
    CHECK_STATUS(run(), 0);
    CHECK((exists("done/changes.jsonl") && !exists("changes.jsonl")));
}

TEST_CASE("an automatic burst holds a bounded number of updates in PostgreSQL") {
    ApplyProject site(&servers::shared_postgres());
    site.set(table());
    // Doubling alone would make five bursts, the last of 40,561 updates.
    constexpr int updates = 102'000;
    std::string changes = ins(1);
    for (int n = 1; n <= updates; ++n) changes += upd(1, 1, n);
    site.changes(changes);
    const Finished finished = site.rowhook("run CONFIG --json");
    CHECK_STATUS(finished, 0);
    CHECK(figure(finished.out, "bursts") >= 6);
    CHECK(site.sql("SELECT n FROM t") == std::to_string(updates));
}
