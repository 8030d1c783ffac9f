#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "harness/check.hpp"
#include "harness/process.hpp"
#include "harness/sanitizers.hpp"
#include "rig.hpp"

using namespace std::chrono_literals;
using harness::exit_library;
using rig::Rig;
using rig::show;
using rig::Trip;

namespace {

struct Tour : Rig {
    explicit Tour(bool isolated = true) : Rig({"id bigint!", "task text"}) {
        config.isolation.process = isolated;
        config.params = rig::scalars({{"mark", scratch.path("mark")}});
        load(exit_library("exit_tour"));
    }

    Trip& previewed(const std::string& row) {
        Trip& trip = insert(row);
        rh::Call shown = trip.call;
        shown.services = nullptr;
        exit->preview(shown);
        return trip;
    }

    std::string note(Trip& trip) {
        const std::string result = before(trip);
        return result == "ok" ? std::string(trip.call.final[2].as_string()) : result;
    }

    harness::Scratch scratch;
    rig::LogCapture log;
};

bool is_gone(int process) {
    std::string status;
    std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), status);
    return status.empty() || harness::contains(status, ") Z");
}

}  // namespace

TEST_CASE("an exit does the same in process, isolated, and isolated with previews") {
    for (const int mode : {0, 1, 2}) {
        CAPTURE(mode);
        Tour tour(mode > 0);
        CHECK(tour.exit->works_ahead() == (mode > 0));
        CHECK(tour.exit->traits().tables == std::vector{rig::table_of("seen", {"id bigint!"})});
        std::vector<Trip*> trips;
        for (const char* row : {"1|plain", "2|all", "3|skip", "4|fail", "5|nowhere", "6|swallow", "7|plain"}) {
            trips.push_back(mode == 2 ? &tour.previewed(row) : &tour.insert(row));
        }
        CHECK(tour.services.take().empty());
        CHECK(tour.note(*trips[0]) == "1 in changes.jsonl:1");
        CHECK(tour.services.take() == "emit seen id=1");
        CHECK(tour.note(*trips[1]) == "7 word11 word22");
        CHECK(trips[1]->call.write_as == rh::WriteKind::Upsert);
        CHECK(tour.services.take() ==
              "emit seen id=2; sql SELECT 1|2.5|a|NULL|1.50; put out.txt line; count tours 2; run failing id=1.; "
              "run journal");
        CHECK(tour.log.take() == "1 subscription shop, table public.orders, exit hook: hello\n");
        CHECK(tour.note(*trips[2]) == "skip");
        CHECK(tour.note(*trips[3]) == "TOUR001: as asked");
        CHECK(tour.note(*trips[4]) == "RHSQL: no such table");
        CHECK(harness::failure_of([&] { tour.exit->call(trips[5]->call); }).fault == rh::Fault::Transient);
        CHECK(tour.note(*trips[6]) == "7 in changes.jsonl:7");

        Trip& update = tour.trip(rh::Operation::Update, "1|a", "2|b");
        CHECK(tour.before(update) == "handled");
        CHECK(show(update.call.old_final) + " " + show(update.call.final) == "100|a|- 2|-|-");
        tour.source.columns.push_back({"extra", {}});
        CHECK(tour.note(tour.insert("8|width|x")) == "3");
    }
}

TEST_CASE_FIXTURE(Tour, "previews that are left out or dropped have no effect") {
    Trip& first = previewed("1|plain");
    previewed("2|sql");
    previewed("3|fail");
    Trip& fourth = previewed("4|sql");
    previewed("5|sql");
    previewed("6|crash");
    CHECK(note(first) == "1 in changes.jsonl:1");
    CHECK(note(fourth) == "4 in changes.jsonl:4");
    exit->drop_previews();
    previewed("7|sql");
    CHECK(before(insert("8|plain")) == "ok");
    Trip& ninth = previewed("9|plain");
    previewed("0|crash");
    Trip& tenth = previewed("10|plain");
    CHECK(before(ninth) == "ok");
    CHECK(before(tenth) == "ok");
    CHECK(services.take() ==
          "emit seen id=1; emit seen id=4; sql UPDATE 4; emit seen id=8; emit seen id=9; emit seen id=10");
}

TEST_CASE_FIXTURE(Tour, "changes that had no preview are still seen before later ones that had") {
    Trip& first = insert("1|plain");
    Trip& second = previewed("2|plain");
    Trip& third = previewed("3|plain");
    CHECK(note(first) == "1 in changes.jsonl:1");
    CHECK(note(second) == "2 in changes.jsonl:2");
    CHECK(note(third) == "3 in changes.jsonl:3");
}

TEST_CASE_FIXTURE(Tour, "a preview whose final image has changed since is not used") {
    Trip& trip = previewed("1|double");
    trip.call.final[0] = rh::Value::integer(5);
    CHECK(note(trip) == "10");
    CHECK(!exit->works_ahead());
}

TEST_CASE_FIXTURE(Tour, "values larger than the rings cross, also behind a call that waits") {
    std::vector<Trip*> trips = {&previewed("1|sql")};
    for (const std::size_t size : {100'000, 100'000, 100'000, 3'000'000, 2'000}) {
        trips.push_back(&previewed("2|" + std::string(size, 'x')));
    }
    CHECK(before(*trips[0]) == "ok");
    for (std::size_t i = 1; i < trips.size(); ++i) CHECK((note(*trips[i]) == trips[i]->change.after[1].as_string()));
}

TEST_CASE_FIXTURE(Tour, "a crash among many previews costs just that change") {
    std::string expected;
    std::vector<int> failed;
    for (int window = 0; window < 4; ++window) {
        std::vector<Trip*> trips;
        for (int id = window * 256; id < (window + 1) * 256; ++id) {
            trips.push_back(&previewed(std::to_string(id) + (id % 400 == 399 ? "|crash" : "|plain")));
            if (id % 400 != 399) expected += (expected.empty() ? "" : "; ") + ("emit seen id=" + std::to_string(id));
        }
        for (Trip* trip : trips) {
            if (before(*trip).starts_with("RHCRASH"))
                failed.push_back(static_cast<int>(trip->call.final[0].as_integer()));
        }
        exit->drop_previews();
    }
    CHECK(failed == std::vector{399, 799});
    CHECK(services.take() == expected);
}

TEST_CASE_FIXTURE(Tour, "a change is blamed only if it fails again alone, and nothing is done twice") {
    CHECK(before(insert("1|plain")) == "ok");
    CHECK(note(insert("2|second")) == "1 in changes.jsonl:2");
    CHECK_CONTAINS(log.take(), "succeeded in a fresh process");
    scratch.write("mark", "");
    CHECK(before(insert("3|once")) == "ok");
    CHECK(services.take() == "emit seen id=1; emit seen id=2; emit seen id=3; sql UPDATE 3");

    scratch.write("mark", "");
    CHECK(before(insert("4|drifts")).starts_with("RHCRASH"));
    const int process = std::stoi(note(insert("5|pid")));
    ::kill(process, SIGKILL);
    const int next = std::stoi(note(insert("6|pid")));
    CHECK(next != process);
    exit.reset();
    library.reset();
    CHECK(::waitpid(next, nullptr, WNOHANG) == -1);
}

TEST_CASE("each fault of an isolated exit fails its change alone") {
    const rig::LogCapture log;
    std::vector<std::pair<std::string, std::string>> faults = {
        {"overrun", "RHCRASH: the exit wrote past the end"},
        {"abort", "RHCRASH: the exit crashed with SIGABRT"},
        {"exit", "RHCRASH: the exit ended its process with status 0"},
        {"loop", "RHTIME: the exit did not return within its `timeout` of 700 ms"},
        {"leak", "RHCRASH: the exit used more than its `memory` of 100 MiB"}};
    const std::string bad_access = harness::is_sanitized ? "RHCRASH" : "RHCRASH: the exit crashed with SIGSEGV";
    faults.insert(faults.end(), {{"bad_pointer", bad_access}, {"stack", bad_access}});
    Rig rig({"id bigint!"});
    rig.config.kind = rh::ExitKind::Classic;
    rig.config.function = "faulty";
    for (const auto& fault : faults) {
        rig.config.isolation = {true, fault.first == "loop" ? 700ms : 30s, std::uint64_t{100} << 20};
        rig.load(exit_library("exit_fault_" + fault.first));
        CHECK(rig.before(rig.insert("12")) == "ok");
        const std::string result = rig.before(rig.insert("13"));
        CHECK_CONTAINS(result, fault.second);
        CHECK(rig.before(rig.insert("14")) == "ok");
    }
    const rh::Failure failure = harness::failure_of([&] { rig.load(exit_library("exit_fault_load")); });
    CHECK((failure.fault == rh::Fault::Usage && failure.code == "RHCRASH"));
    CHECK_CONTAINS(failure.cause, "while its library was loaded");
}

TEST_CASE("the host outlives the thread that started it, and not the runtime") {
    harness::Process runtime({harness::build_path("bin/exit_driver"), exit_library("exit_fault_loop"), "isolated"});
    REQUIRE(harness::eventually([&] { return harness::contains(runtime.err_so_far(), "looping in "); }));
    const std::string told = runtime.err_so_far();
    CHECK_CONTAINS(told, "first: ok");
    CHECK_LACKS(told, "fresh process");
    const int host = std::stoi(told.substr(told.find("looping in ") + 11));
    CHECK(!is_gone(host));
    runtime.signal(SIGKILL);
    CHECK(harness::eventually([&] { return is_gone(host); }));
}
