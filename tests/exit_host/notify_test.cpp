#include "exit_host/notify/notify.hpp"

#include "harness/check.hpp"
#include "harness/files.hpp"

using Level = rh::NotifyConfig::Level;
using Method = rh::NotifyConfig::Method;

namespace {

constexpr std::uint64_t huge = std::uint64_t{1} << 40;
const rh::Failure duplicate{.code = "RHDUP", .cause = "the key\nexists"};

void send_all(rh::Notifier& notifier) {
    notifier.initialize();
    notifier.client_error({.driver_code = 2013});
    notifier.database_error(duplicate);
    notifier.database_restart();
    notifier.table_statistics('U', "main", std::string(62, 't') + "é", huge);
    notifier.import_begin(3);
    notifier.import_end(3, {huge, 2, 3, 4, 5});
    notifier.checkpoint_begin(10);
    notifier.checkpoint_end(huge);
    notifier.error_table("rowhook_errors", 6);
    notifier.dml_error({3, duplicate, 17, 2, 300, "{\"secret\":\"" + std::string(7000, 'x')});
    notifier.interim(3, {1, 2, 3, 4, 5}, 6, 7);
    notifier.exit(4);
}

/// Pointers in the events are not good any more.
std::vector<rh_notify> events_of(Method method, Level level) {
    std::vector<rh_notify> events;
    send_all(*rh::exits::make_notifier({.method = method, .level = level, .string = "nightly"}, "shop",
                                       [&](rh_notify& event) {
                                           events.push_back(event);
                                           return 0;
                                       }));
    return events;
}

std::string codes_of(Method method, Level level) {
    std::string codes;
    for (const rh_notify& event : events_of(method, level)) codes += std::to_string(event.event) + " ";
    return codes;
}

}  // namespace

TEST_CASE("each method and level has its events") {
    CHECK(codes_of(Method::Exit, Level::Off).empty());
    CHECK(codes_of(Method::Exit, Level::Low) == "0 7 8 9 ");
    CHECK(codes_of(Method::Exit, Level::Medium) == "0 7 8 6 10 9 ");
    CHECK(codes_of(Method::Exit, Level::High) == "0 7 8 6 10 3 4 2 11 5 13 9 ");
    CHECK(codes_of(Method::Exit, Level::Ultra) == "0 7 8 6 10 3 4 2 11 5 13 12 9 ");
    CHECK(codes_of(Method::Exit64, Level::Ultra) == "0 7 8 6 19 3 18 14 15 16 13 17 9 ");
    CHECK(codes_of(Method::ExitEon, Level::Ultra) == "20 7 8 6 19 3 18 14 15 16 13 17 9 ");
}

TEST_CASE("narrow fields are cut at a character, and counts stay at their maximum") {
    const std::vector<rh_notify> e = events_of(Method::Exit, Level::Ultra);
    const auto& start = e[0].data.initialize;
    CHECK(std::string(start.operator_name) + start.string == "shopnightly");
    CHECK((start.string_length == 7 && start.version_length > 0 && start.user_name_length > 0));
    CHECK((e[1].data.client_error.code == 2013 && e[2].data.database_error.code == 90006));
    CHECK(e[4].data.table_statistics.table == std::string(62, 't'));
    CHECK((e[4].data.table_statistics.type == 'U' && e[4].data.table_statistics.count == UINT32_MAX));
    const auto& end = e[6].data.import_end;
    CHECK((end.import == 3 && end.read == UINT32_MAX && end.skipped == 2 && end.data_errors == 5));
    CHECK((e[7].data.checkpoint.record == 10 && e[9].data.error_table.rows == 6));
    const auto& error = e[10].data.dml_error;
    CHECK((error.record == 17 && error.input == 1 && error.dml == 2 && error.statement == 255));
    CHECK((error.data_length == 6003 && error.data[6003] == 0 && error.message_id == std::string("RHDUP")));
    CHECK((e[11].data.interim.requests == 7 && e[12].data.exit.code == 4));
}

TEST_CASE("method msg writes a line for each event, and no row") {
    std::string lines;
    const auto log = [&](int priority, const std::string& line) { lines += std::to_string(priority) + line + "\n"; };
    send_all(*rh::exits::make_notifier({.method = Method::Msg, .level = Level::Ultra}, "shop",
                                       rh::exits::message_writer("shop", log)));
    CHECK(std::count(lines.begin(), lines.end(), '\n') == 13);
    CHECK_CONTAINS(lines, "6shop: import_end import=3 read=1099511627776 skipped=2 rejected=3 sent=4 data_errors=5\n");
    CHECK_CONTAINS(lines, "3shop: client_error code=2013\n");
    CHECK_CONTAINS(lines, "té\" count=1099511627776\n");
    CHECK_CONTAINS(lines, "message_id=\"RHDUP\" message=\"the key\\nexists\"\n");
    CHECK_LACKS(lines, "secret");
}

TEST_CASE("a failing exit is only logged, cannot drop a change, and fails the test of an unknown code") {
    const auto notifier = rh::exits::make_notifier({.level = Level::High}, "shop", [](rh_notify& event) {
        if (event.event == RH_NOTIFY_DML_ERROR) *event.data.dml_error.feedback = 1;
        return 1;
    });
    CHECK(notifier->dml_error({1, duplicate}));
    CHECK_CONTAINS(harness::failure_of([&] { notifier->unknown_event(); }).advice, "codes that it does not know");
}

TEST_CASE("a notify library works in process and isolated") {
    for (const bool isolated : {false, true}) {
        const auto notifier = rh::load_notifier({.method = Method::ExitEon,
                                                 .level = Level::High,
                                                 .library = harness::exit_library("exit_watch"),
                                                 .string = std::string(100, 's'),
                                                 .stop_on_error = true,
                                                 .isolation = {.process = isolated}},
                                                "shop");
        notifier->initialize();
        notifier->unknown_event();
        CHECK(notifier->dml_error({.failure = duplicate, .change_json = "keep"}));
        CHECK(!notifier->dml_error({.failure = duplicate, .change_json = "drop"}));
        const rh::Failure failure = harness::failure_of([&] { notifier->table_statistics('I', "", "orders", 1); });
        CHECK(failure.fault == rh::Fault::Fatal);
        CHECK_CONTAINS(failure.cause, "at event 19: it returned 6");
        if (isolated) CHECK(harness::failure_of([&] { notifier->database_restart(); }).code == "RHCRASH");
        CHECK_CONTAINS(harness::failure_of([&] { notifier->exit(0); }).cause, "it returned 100");
    }
}
