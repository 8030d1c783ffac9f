#include <functional>
#include <rowhook/exit.hpp>
#include <string>
#include <vector>

#include "harness/check.hpp"
#include "harness/files.hpp"
#include "rig.hpp"

namespace {

std::function<rowhook::Result(rowhook::Call&)> bulk_call;
std::function<void(rowhook::Upcoming&)> bulk_look;
rowhook::LookupHandle words;

struct Bulky : rowhook::Exit {
    explicit Bulky(rowhook::Setup& setup) { words = setup.lookup("words", {"id"}, {"n", "word"}); }
    rowhook::Result before_insert(rowhook::Call& call) override { return bulk_call(call); }
    void on_upcoming(rowhook::Upcoming& upcoming) override { bulk_look(upcoming); }
};

struct Window : rig::Rig {
    Window() : Rig({"id bigint!", "name text"}) {}

    /// `ok`, or the failure's cause.
    std::string show(const std::vector<rig::Trip*>& trips) {
        std::vector<rh::Call> calls;
        for (const rig::Trip* each : trips) calls.push_back(each->call);
        try {
            exit->on_upcoming(calls);
        } catch (const rh::Error& error) {
            return error.failure().cause;
        }
        return "ok";
    }
};

struct LinkedBulk : Window {
    LinkedBulk() { create(rh::link_exit(config, rowhook::describe<Bulky>())); }

    /// The result, and what was asked of the services.
    std::string with(const std::function<void(rowhook::Call&)>& action) {
        bulk_call = [&](rowhook::Call& given) {
            action(given);
            return rowhook::ok();
        };
        const std::string result = before(insert("1|a"));
        return result.substr(0, result.find(':')) + " / " + services.take();
    }
};

}  // namespace

TEST_CASE_FIXTURE(LinkedBulk, "a statement waits until something is read, and the order is kept") {
    using rowhook::Call;
    CHECK(with([](Call& call) {
              call.emit("t", {{"id", 1}});
              call.sql(std::string(40, 'A').substr(39), std::string(20, 'x'));
              call.add("t", {{std::string(20, 'n'), std::string(20, 'y')}});
              call.execute("B");
          }) ==
          "ok / emit t id=1; execute A xxxxxxxxxxxxxxxxxxxx; emit#6 t nnnnnnnnnnnnnnnnnnnn=yyyyyyyyyyyyyyyyyyyy; "
          "execute B ");
    CHECK(with([](Call& call) {
              const rowhook::Rows first = call.sql("A", 1);
              const rowhook::Rows copy = first;
              call.execute("B", 2);
              const rowhook::Rows second = call.sql("C", 3);
              call.sql("D", 4);
              CHECK((second.size() == 2 && copy.size() == 2 && first.columns().size() == 2));
          }) == "ok / sql A 1; execute B 2; sql C 3; execute D 4");
    CHECK(with([](Call& call) {
              call.sql("A", 1);
              CHECK(call.lookup(words, 5).value().get<std::string>("word") == "found");
              call.sql("B", 2);
              rh_call_sql(call.raw(), "C", nullptr, 0);
              call.sql("D", 3);
              CHECK(call.run("map").ok());
          }) == "ok / sql A 1; look_up 0 5; sql B 2; sql C ; sql D 3; run map");
}

TEST_CASE_FIXTURE(LinkedBulk, "a deferred statement fails its change as one that is waited for would") {
    using rowhook::Call;
    const auto then_throw = [](const char* statement) {
        return [statement](Call& call) {
            call.sql(statement, 1);
            call.emit("t", {{"id", 1}});
            throw rowhook::Error("OWN0001", "later");
        };
    };
    CHECK(with(then_throw("BAD")) == "RHLOCK / ");
    CHECK(with(then_throw("A")) == "OWN0001 / execute A 1; emit t id=1");
    CHECK(with([](Call& call) {
              const rowhook::Rows bad = call.sql("BAD");
              const rowhook::Rows later = call.sql("A");
              CHECK_THROWS_AS(later.size(), rowhook::Error);
              CHECK_THROWS_AS(bad.affected(), rowhook::Error);
          }) == "RHLOCK / ");
    CHECK(with([](Call&) {}) == "ok / ");
}

TEST_CASE_FIXTURE(LinkedBulk, "a lookup and an emit check what they are given") {
    using rowhook::Call;
    CHECK(with([](Call& call) { CHECK(!call.lookup(words, 0)); }) == "ok / look_up 0 0");
    CHECK(with([](Call& call) { call.lookup(words, 1, 2); }) == "RHEXIT / ");
    CHECK(with([](Call& call) { call.lookup(rowhook::LookupHandle(), 1); }) == "RHEXIT / ");
    CHECK(with([](Call& call) { call.lookup(words, call.before().value("id")); }) == "RHABSENT / ");
    CHECK(with([](Call& call) { call.expect(words, call.before().value("id")); }) == "ok / ");
    CHECK(with([](Call& call) { call.emit("t", {{"id", 1}}, rowhook::Write::mapped); }) == "RHEXIT / ");
    CHECK(with([](Call& call) { rh_call_write_as(call.raw(), RH_WRITE_ADD); }) == "RHEXIT / ");
    CHECK(with([](Call& call) { call.execute("A", std::vector<rowhook::Value>(40, 1)); }).ends_with("|1|1"));
}

TEST_CASE_FIXTURE(LinkedBulk, "upcoming changes can be compared with each other, and cannot be written") {
    const std::vector<rig::Trip*> trips = {&insert("1|a"), &trip(rh::Operation::Update, "1|a", "2|b")};
    bulk_look = [](rowhook::Upcoming& upcoming) {
        const rowhook::Call first = upcoming[0];
        const rowhook::Image image = first.final();
        CHECK(upcoming[1].final().get<int>("id") == 2);
        CHECK(image.get<int>("id") == 1);
        CHECK(first.point() == rowhook::Point::before_insert);
        CHECK(std::string(upcoming[1].journal().entry_type) == "UP");
        CHECK(std::string(first.journal().entry_type) == "PT");
        CHECK_THROWS_AS(upcoming[2], rowhook::Error);
        upcoming.sql("A", upcoming.size());
    };
    CHECK(show(trips) == "ok");
    CHECK(services.take() == "sql A 2");
    bulk_look = [](rowhook::Upcoming& upcoming) { upcoming[1].final().set("name", "c"); };
    CHECK(show(trips) == "set does not work in on_upcoming");
    CHECK(with([](rowhook::Call& call) { call.final().set("name", call.after().value("id")); }) == "ok / ");
}

TEST_CASE("an exit in C works in bulk, in this process and in its own") {
    for (const bool is_isolated : {false, true}) {
        INFO(is_isolated);
        const rig::LogCapture log;
        Window window;
        window.config.isolation.process = is_isolated;
        window.load(harness::exit_library("exit_bulk"));
        const rh::ExitTraits& traits = window.exit->traits();
        CHECK((traits.sees_upcoming && !window.exit->works_ahead() && traits.lookups.at(0).last_by == "n"));
        CHECK(traits.reads == std::vector<std::string>{"rates"});

        rig::Trip& first = window.insert("1|a");
        CHECK(window.show({&first, &window.insert("NULL|b"), &window.trip(rh::Operation::Delete, "3|c", "")}) == "ok");
        CHECK(window.services.take() == "expect 0 1; expect 0 3");
        CHECK_CONTAINS(log.take(), "3 upcoming, the last at point 7");
        CHECK(window.show({&window.insert("14|a")}) == "emit does not work in on_upcoming");
        if (is_isolated) CHECK_CONTAINS(window.show({&window.insert("13|a")}), "SIGABRT");

        CHECK(window.before(first) == "ok");
        CHECK(rig::show(first.call.final) == "1|found");
        CHECK(window.services.take() == "look_up 0 1; execute CALL 1; emit#3 seen id=1; emit#6 totals id=1");
    }
}

TEST_CASE("an exit in C routes a write and shares its state, in this process and in its own") {
    for (const bool is_isolated : {false, true}) {
        INFO(is_isolated);
        const rig::LogCapture log;
        Window window;
        window.config.isolation.process = is_isolated;
        window.rule.routes = {"archive"};
        window.load(harness::exit_library("exit_bulk"));
        CHECK(window.library->is_shared());
        const auto second = window.library->create({window.pipeline, window.rule, window.source, window.target});

        rig::Trip& update = window.trip(rh::Operation::Update, "1|a", "1|b");
        CHECK(window.before(update) == "ok");
        CHECK((update.call.route == "archive" && update.call.old_route.empty()));
        CHECK(second->call(window.trip(rh::Operation::Update, "2|a", "2|b").call) == rh::Verdict::Ok);
        CHECK_CONTAINS(log.take(), "move 2 to archive");
    }
}
