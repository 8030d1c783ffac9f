#include <rowhook/exit.hpp>

#include "harness/check.hpp"
#include "harness/files.hpp"
#include "rig.hpp"

using rh::Operation;
using rh::Point;
using rig::Rig;
using rig::show;
using rowhook::Call;
using rowhook::Result;

namespace {

std::function<void(rowhook::Setup&)> on_setup;
std::function<Result(Call&)> on_call;

struct Scripted : rowhook::Exit {
    explicit Scripted(rowhook::Setup& setup) { on_setup(setup); }
    Result before_clear(Call& call) override { return on_call(call); }
    Result before_insert(Call& call) override { return on_call(call); }
    Result after_insert(Call& call) override { return on_call(call); }
    Result before_update(Call& call) override { return on_call(call); }
    Result before_delete(Call& call) override { return on_call(call); }
};

struct Orders : Rig {
    Orders() : Rig({"id bigint!", "name varchar(5)", "amount decimal(6,2)", "rate double", "raw binary"}) {}

    void start(std::function<void(rowhook::Setup&)> setup = [](rowhook::Setup&) {}) {
        on_setup = std::move(setup);
        create(rh::link_exit(config, rowhook::describe<Scripted>()));
    }

    std::string with(rig::Trip& trip, const std::function<void(Call&)>& action, int later = 0) {
        if (!exit) start();
        on_call = [&](Call& given) {
            action(given);
            return rowhook::ok();
        };
        return call(trip, Point{static_cast<int>(trip.call.point) + later});
    }
};

struct Listening : rowhook::Exit {
    Result on_conflict(Call& call, rowhook::Conflict kind) override {
        if (kind == rowhook::Conflict::missing) return call.current().exists() ? rowhook::ok() : rowhook::skip();
        call.final().set("name", call.current().value("name"));
        return rowhook::ok();
    }
    void on_commit() override { throw std::runtime_error("no commit today"); }
};

struct Inherits : Listening {
private:
    Result after_delete(Call&) override { return rowhook::ok(); }
};

}  // namespace

TEST_CASE("the example in C++ is called at just its points") {
    Rig rig({"id bigint!", "sku text", "cents bigint", "cost bigint"}, {"origin text"});
    rig.load(harness::exit_library("exit_prices"));
    CHECK(rig.exit->points() == (bit_of(Point::BeforeInsert) | bit_of(Point::AfterUpdate)));
    rig::Trip& insert = rig.insert("1|A|250|100");
    CHECK(rig.before(insert) == "ok");
    CHECK(show(insert.call.final) == "1|A|250|NULL|SHOP01");
    CHECK(rig.before(rig.insert("1|NULL|250|100")) == "PRC0001: a price needs a sku");
    CHECK(rig.after(rig.trip(Operation::Update, "", "1|A|-|1")) == "ok");
    CHECK(rig.after(rig.trip(Operation::Update, "", "1|A|300|1")) == "ok");
    CHECK(rig.services.take() ==
          "emit price_history id=1 cents=300; execute UPDATE totals SET changes = changes + ? WHERE name = ? 1|prices");
}

TEST_CASE("an exit in plain C") {
    const rig::LogCapture log;
    Rig rig({"id bigint!", "cents bigint"});
    CHECK_CONTAINS(harness::failure_of([&] { rig.load(harness::exit_library("exit_plain")); }).cause, "params.tag");
    rig.config.params = rig::scalars({{"tag", "eu"}});
    rig.load(harness::exit_library("exit_plain"));
    CHECK(log.take() == "0 subscription shop, table public.orders, exit hook: instance 1\n");
    rig::Trip& insert = rig.insert("4|NULL");
    CHECK(rig.before(insert) == "ok");
    CHECK(show(insert.call.final) == "4|NULL|eu");
    CHECK(rig.services.take() == "emit seen id=4 as_text=4");
    CHECK(rig.before(rig.insert("4|-1")) == "PRC0002: a price is negative");
    CHECK(rig.before(rig.insert("4|-")).starts_with("RHABSENT"));
    CHECK(rig.services.take().empty());
    CHECK(rig.before(rig.trip(Operation::Delete, "2|1", "")) == "handled");
    CHECK_CONTAINS(rig.before(rig.trip(Operation::Delete, "3|1", "")), "no message ID");
    CHECK_CONTAINS(rig.before(rig.trip(Operation::Delete, "9|1", "")), "returned 9");
}

TEST_CASE_FIXTURE(Orders, "values are read as the type that is asked for") {
    rig::Trip& trip = insert("9007199254740993|NULL|-12.00|0.1|ab");
    CHECK(with(trip, [](Call& call) {
              const rowhook::Image row = call.after();
              CHECK(row.get<std::int64_t>("id") == 9007199254740993);
              CHECK(row.get<std::string>("id") == "9007199254740993");
              CHECK(row.get<double>("id") == 9007199254740992.0);
              CHECK(row.get<std::string>("rate") == "0.1");
              CHECK(row.get<std::string>("raw") == "ab");
              CHECK(row.get<int>("amount") == -12);
              CHECK(row.get<rowhook::Decimal>("amount")->to_string() == "-12.00");
              CHECK((row.has("name") && row.is_null("name") && !row.get<int>("name")));
              CHECK((!row.has("other") && !call.before().exists() && !call.before().has("id")));
              CHECK_THROWS_AS(row.get<int>("id"), rowhook::Error);
              CHECK_THROWS_AS(row.get<unsigned long>("amount"), rowhook::Error);
              CHECK_THROWS_AS(row.get<int>("rate"), rowhook::Error);
              CHECK_THROWS_AS(call.before().get<int>("id"), rowhook::Error);
          }) == "ok");
}

TEST_CASE_FIXTURE(Orders, "what is set conforms to the target") {
    rig::Trip& trip = this->trip(Operation::Update, "1|a|1|1|a", "2|b|2|2|b");
    CHECK(with(trip, [](Call& call) {
              call.final().set("amount", 3);
              call.final().set("name", std::string("lives"));
              call.final().set("rate", std::optional<double>());
              call.final().set_absent("raw");
              call.old_final().set("id", "7");
          }) == "ok");
    CHECK(show(trip.call.final) == "2|lives|3.00|NULL|-");
    CHECK(show(trip.call.old_final) == "7|a|1.00|1|a");
    CHECK(show(trip.change.after) == "2|b|2.00|2|b");
}

TEST_CASE_FIXTURE(Orders, "misuse fails the change, also where the exit catches the exception") {
    const std::vector<std::pair<std::function<void(Call&)>, std::string>> cases = {
        {[](Call& c) { c.final().set("name", "too long"); }, "RHDATA: column name"},
        {[](Call& c) { c.final().set("amount", "1.234"); }, "RHDATA: column amount"},
        {[](Call& c) { c.final().set("name", "\xff"); }, "not UTF-8"},
        {[](Call& c) { c.final().set("id", UINT64_MAX); }, "out of range"},
        {[](Call& c) { c.final().set("nmae", 1); }, "RHEXIT: the final image has no column nmae; did you mean name?"},
        {[](Call& c) { c.after().set("id", 1); }, "RHEXIT: the exit writes to the after image, which is read-only"},
        {[](Call& c) { c.old_final().set("id", 1); }, "which this change does not have"},
        {[](Call& c) { c.sql("SELECT ?", c.before().value("id")); }, "RHABSENT: parameter 1"},
        {[](Call& c) {
             c.emit("nowhere", {{"id", 1}});
         },
         "RHSQL: no such table"},
        {[](Call& c) { c.sql("BAD").size(); }, "RHLOCK"},
    };
    for (const auto& each : cases) {
        const std::string result = with(insert("1|a|1|1|a"), [&](Call& call) {
            CHECK_THROWS_AS(each.first(call), rowhook::Error);
            CHECK_THROWS_AS(call.count("later"), rowhook::Error);
        });
        CHECK_CONTAINS(result, each.second);
    }
    CHECK(services.take().empty());
    CHECK_CONTAINS(with(
                       insert("1"), [](Call& c) { c.final().set("id", 1); }, 1),
                   "after the row was written");
    CHECK_CONTAINS(with(trip(Operation::Clear, "", ""), [](Call& c) { c.write_as(rowhook::Write::update); }), "RHEXIT");
}

TEST_CASE_FIXTURE(Orders, "an exception is a failure with its text") {
    CHECK(with(insert("1"), [](Call&) { throw std::runtime_error("boom"); }) == "RHTHROW: boom");
    CHECK(with(insert("1"), [](Call&) { throw "bang"; }) == "RHTHROW: bang");
    CHECK(with(insert("1"), [](Call&) { throw rowhook::Error("OWN0001", "mine"); }) == "OWN0001: mine");
    CHECK_CONTAINS(with(insert("1"), [](Call&) { throw 42; }), "not a std::exception");
    CHECK_CONTAINS(with(insert("1"), [](Call& c) { c.after().get<int>("name"); }), "RHABSENT");
    on_call = [](Call&) { return rowhook::retry("later"); };
    CHECK(before(insert("1")) == "RHRETRY: later");
    on_call = [](Call& call) { return call.run("failing", {}); };
    CHECK(before(insert("1")) == "MAP0001: it failed");
    CHECK(services.take() == "run failing.");
}

TEST_CASE_FIXTURE(Orders, "a call tells what changed, and where it comes from") {
    rig::Trip& update = trip(Operation::Update, "1|a|-|NULL|x", "1|b|5|NULL|-");
    update.change.origin.timestamp = 1'500'000;
    CHECK(with(update, [&](Call& call) {
              std::string changed;
              for (const rowhook::Column column : call.after().columns()) changed += call.changed(column) ? "y" : "n";
              CHECK(changed == "nyynn");
              CHECK(std::string(call.journal().entry_type) == "UP");
              CHECK(std::string(call.journal().absent, call.journal().absent + 5) == std::string("\0\0\0\0\1", 5));
              CHECK(std::string(call.changed_at().value()) == "1970-01-01 00:00:01.5+00:00");
              CHECK(std::string(call.change_id()) == rh::change_id("SHOP01", update.change.origin));
              CHECK(!call.is_refresh());
          }) == "ok");
    rig::Trip& row = insert("1");
    row.change.delivery = rh::Delivery::Snapshot;
    CHECK(with(row, [](Call& call) { CHECK((call.is_refresh() && !call.changed_at())); }) == "ok");
}

TEST_CASE_FIXTURE(Orders, "a constructor reads definitions, and declares columns and tables") {
    std::optional<rowhook::Column> name;
    std::optional<rowhook::Column> gone;
    rule.mapping = rh::MappingKind::Adaptive;
    pipeline.targets[0].type = "mariadb";
    start([&](rowhook::Setup& setup) {
        name = setup.source().column("name");
        CHECK((name->type() == rowhook::Type::varchar && name->length() == 5 && name->nullable() && !name->scale()));
        CHECK((setup.final().key().size() == 1 && setup.final()[0].in_key()));
        CHECK(setup.mapping() == rowhook::Mapping::adaptive);
        CHECK(setup.quote("a`b") == "`a``b`");
        gone = setup.add_column("gone", "boolean");
        CHECK(setup.add_column("name", "text").index() == 1);
        setup.add_table("names", {*name, {"at", "timestamptz"}}, {"name", "at"});
    });
    rh::Table declared = rig::table_of("names", {"name varchar(5)!", "at timestamptz!"});
    declared.key = {"name", "at"};
    CHECK(exit->traits().tables == std::vector{declared});

    source.columns.push_back({"extra", {}});
    rig::Trip& trip = insert("1|a|1|1|a|new");
    CHECK(with(trip, [&](Call& call) {
              call.final().set(*gone, true);
              call.final().set(*name, call.after().get<std::string_view>("extra"));
              CHECK(!call.after().has(*gone));
          }) == "ok");
    CHECK(show(trip.call.final) == "1|new|1.00|1|a|1");
}

TEST_CASE_FIXTURE(Orders, "params are typed, and what is wrong in a setup is a usage error") {
    config.params = rig::scalars({{"days", "300"}, {"on", "true"}, {"rate", "1.5"}});
    config.params.items.push_back({rh::Param::Kind::List, "list", "", {{rh::Param::Kind::Scalar, "", "x"}}});
    start([](rowhook::Setup& setup) {
        const rowhook::Param params = setup.params();
        CHECK((params.get<int>("days") == 300 && params.get("on", false) && params.get("rate", 0.0) == 1.5));
        CHECK((params.get("other", 4) == 4 && params["no"].get("such", "text") == "text"));
        CHECK(params["list"][0].as<std::string>() == "x");
    });
    using Setup = rowhook::Setup;
    const std::vector<std::pair<std::function<void(Setup&)>, std::string>> cases = {
        {[](Setup& s) { s.params()["a"].get<int>("b"); }, "params.a.b is missing"},
        {[](Setup& s) { s.params().get<int>("rate"); }, "params.rate must be a whole number"},
        {[](Setup& s) { s.params().get<std::int8_t>("days"); }, "params.days is out of range"},
        {[](Setup& s) { s.params()["list"][0].as<bool>(); }, "params.list[0] must be true or false"},
        {[](Setup& s) {
             s.params().allow_only({"days", "on"});
         },
         "params.rate is not known; the keys are days, on"},
        {[](Setup& s) { s.source().column("sku"); }, "has no column sku"},
        {[](Setup& s) { s.add_column("x", "decimal(2,x)"); }, "not a type"},
        {[](Setup& s) {
             s.add_table("t", {{"a", "text"}}, {"b"});
         },
         "lacks the key column b"},
        {[](Setup& s) { s.refuse("not today"); }, "not today"},
        {[](Setup&) { throw 1; }, "not a std::exception"},
    };
    for (const auto& each : cases) {
        const rh::Failure failure = harness::failure_of([&] { start(each.first); });
        CHECK((failure.fault == rh::Fault::Usage && failure.place == "shop.yaml:9"));
        CHECK_CONTAINS(failure.cause, each.second);
    }
}

TEST_CASE_FIXTURE(Orders, "overrides are found when inherited or private, and conflicts and commits reach the exit") {
    const rig::LogCapture log;
    create(rh::link_exit(config, rowhook::describe<Inherits>()));
    CHECK((exit->points() == bit_of(Point::AfterDelete) && exit->traits().settles_conflicts));
    rig::Trip& trip = insert("1|new");
    CHECK(exit->on_conflict(trip.call, rh::ConflictKind::Present, insert("1|old").call.final) == rh::Verdict::Ok);
    CHECK(show(trip.call.final) == "1|old|-|-|-");
    CHECK(exit->on_conflict(trip.call, rh::ConflictKind::Missing, {}) == rh::Verdict::Skip);
    exit->on_commit();
    exit->on_rollback();
    CHECK(log.take() == "2 subscription shop, table public.orders, exit hook: no commit today\n");
}
