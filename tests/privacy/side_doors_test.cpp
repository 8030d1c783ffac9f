#include <filesystem>

#include "people.hpp"
#include "state/spill.hpp"

namespace {

constexpr const char* refusing_table = "CREATE TABLE t (id integer PRIMARY KEY CHECK (id <> 2), email text, note text)";

}  // namespace

TEST_CASE_FIXTURE(People, "whatever can hold a change beside a protected table needs error_key") {
    changes(person(1));
    const std::string watcher = "library: " + harness::exit_library("privacy_watcher");
    const std::string masked = "exits: [{stock: mask, params: {columns: email}}, {" + watcher;
    struct Case {
        std::string entry, subscription, others;
    };
    for (const Case& each :
         std::vector<Case>{{own_mask(), "on_error: error_table"},
                           {"exclude: email, retry: {then: error_table}"},
                           {masked + ", on_code: {A: error_table}}]"},
                           {masked + ", retry: {then: error_table}}]"},
                           // A record whose table cannot be told follows the subscription.
                           {mask() + ", on_error: stop", "on_error: error_table"},
                           {mask(), "", "{source: public.t, target: ids, clear: [email], on_error: error_table}"},
                           {mask(), "", "{source: '*', on_error: error_table}"}}) {
        INFO(each.entry, each.subscription, each.others);
        entry(each.entry, each.subscription, each.others);
        CHECK_SAYS(expect(8), "error_key");
        entry(each.entry, each.subscription + "\nerror_key: none", each.others);
        expect(0, "check CONFIG");
    }
    for (const std::string& hides_nothing : {own_mask("protects: false"), "exits: [{" + watcher + "}]",
                                             "exits: [{" + watcher + ", isolation: process}]"}) {
        entry(hides_nothing, "on_error: error_table");
        expect(0, "check CONFIG");
    }
}

TEST_CASE_FIXTURE(People, "a refused row, a malformed record and a second entry's row are held encrypted") {
    sql(refusing_table);
    sql("CREATE TABLE counts (id integer PRIMARY KEY CHECK (id <> 3), n integer)");
    entry(own_mask(), "on_error: error_table\nerror_key: hush",
          "{source: public.t, target: counts, mapping: summarize, key: [id], count: n}");
    const std::string cut = person(4);
    changes(person(1) + person(2) + person(3) + cut.substr(0, cut.size() - 30) + "\n" + person(5));
    expect(4, "run CONFIG --trace");
    CHECK(states() == "hhh");
    CHECK(ids() == "1 3 5");
    CHECK_FALSE(leaks());
    expect(0, "errors list CONFIG --json");
    CHECK_SAYS(rowhook("errors show CONFIG").out, secret);
}

TEST_CASE_FIXTURE(People, "the change that stopped a run is not held in clear") {
    sql(refusing_table);
    changes(person(2));
    entry(own_mask());
    expect(12);
    CHECK_SAYS(expect(8, "errors hold CONFIG stopped"), "error_key");

    // The leave is given while nothing is protected, and used once something is.
    entry("");
    expect(0, "errors hold CONFIG stopped");
    entry(mask());
    CHECK_SAYS(expect_stop(), "error_key");
    entry(mask(), "error_key: hush");
    expect(4);
    CHECK(states() == "h");
    CHECK_FALSE(leaks());
}

TEST_CASE_FIXTURE(People, "an exported case has stand-ins, or is refused where an exit may hide values") {
    sql(refusing_table);
    changes(person(2, {"email", "ssn", "note", "ignored"}));
    const std::string keys = "on_error: error_table\nerror_key: hush\nnew_columns: ignore";
    entry(mask() + ", exclude: [ssn]", keys);
    expect(4);
    write("case.yaml", rowhook("errors export CONFIG 1").out);
    CHECK_LACKS(read("case.yaml"), secret);
    CHECK_CONTAINS(read("case.yaml"), "hello");
    CHECK_SAYS(expect(4, "test case.yaml"), "RHREFUSE");
    CHECK_SAYS(rowhook("errors export CONFIG 1 --log-values").out, secret);

    entry(mask() + ", exclude: [ssn]", keys, "{source: public.t, target: other, " + own_mask() + "}");
    CHECK_SAYS(expect(8, "errors export CONFIG 1"), "--log-values");
}

TEST_CASE_FIXTURE(People, "a conflict is recorded as it was masked") {
    sql("CREATE TABLE t (id integer PRIMARY KEY, email text, note text); INSERT INTO t VALUES (1, '', '')");
    entry(mask() + ", exclude: [ssn], conflict: target_wins");
    changes(person(1, {"email", "ssn", "note"}));
    expect(0);
    CHECK_CONTAINS(sql("SELECT source_row FROM rowhook_conflicts"), "***");
    CHECK_FALSE(leaks());
}

TEST_CASE_FIXTURE(People, "neither `points` nor an exit that handles the change lets a row past a mask") {
    const std::string masks = "{stock: mask, points: [before_delete], params: {columns: note}}";
    set(table(before("end") + ", " + masks + ", {stock: history}"));
    changes(ins(1, secret) + ins(2, "handled"));
    expect(0);
    CHECK(sql("SELECT id, note FROM t") == "1|***");
    CHECK(sql("SELECT id, note FROM t_history ORDER BY id") == "1|***; 2|***");
}

TEST_CASE_FIXTURE(People, "a refresh and a repair go through a mask, whatever on_refresh says") {
    write("t.csv", fmt::format("id,email,note\n1,a{0}@x,hello\n2,b{0}@x,hello\n", secret));
    changes(person(1));
    entry("refresh: {csv: t.csv}, exits: [{stock: mask, on_refresh: bypass, params: {columns: email}}]");
    expect(0);
    expect(4, "verify CONFIG --repair");
    CHECK(sql("SELECT email FROM t") == "***; ***");
    expect(0, "refresh CONFIG");
    CHECK_FALSE(leaks());
}

TEST_CASE_FIXTURE(People, "a repair is refused where it would write a value that nothing has hidden") {
    changes(person(1));
    SUBCASE("a user's exit is bypassed, which refuses every other start too") {
        write("t.csv", fmt::format("id,email,note\n1,a{0}@x,hello\n", secret));
        entry("refresh: {csv: t.csv}, " + own_mask("on_refresh: bypass"));
        for (const char* command : {"check CONFIG", "run CONFIG", "refresh CONFIG"})
            CHECK_SAYS(expect(8, command), "protects: false");
        entry("refresh: {csv: t.csv}, " + own_mask("on_refresh: call"));
        expect(0);
        entry("refresh: {csv: t.csv}, " + own_mask("on_refresh: bypass"));
        CHECK_SAYS(expect(8, "verify CONFIG --repair"), "on_refresh: bypass");
    }
    SUBCASE("both sides have a new column") {
        write("t.csv", fmt::format("id,email,note,ssn\n1,a,hello,{0}\n", secret));
        entry("refresh: {csv: t.csv}, " + mask());
        expect(0);
        sql("ALTER TABLE t ADD ssn text");
        CHECK_SAYS(expect(12, "verify CONFIG --repair"), "ssn");
    }
    CHECK_FALSE(leaks());
}

TEST_CASE("a temporary file holds nothing in clear, and reads back from any place") {
    rh::Spill spill;
    std::vector<std::pair<std::uint64_t, std::string>> records;
    for (std::size_t number = 0; number < 3000; ++number) {
        const std::string record =
            fmt::format("{}{}{}", secret, number, std::string(number == 1500 ? 600'000 : number % 397, '.'));
        records.emplace_back(spill.add(record), record);
    }
    std::string files;
    for (const auto& open : std::filesystem::directory_iterator("/proc/self/fd")) {
        std::error_code closed;
        if (std::filesystem::read_symlink(open, closed).filename().string().ends_with(" (deleted)") &&
            std::filesystem::read_symlink(open, closed).filename().string().starts_with("rowhook-"))
            files += harness::read_file(open.path());
    }
    CHECK(files.size() > 1'000'000);
    CHECK_FALSE(harness::contains(files, secret));
    std::string back;
    std::size_t equal = 0;
    for (auto record = records.rbegin(); record != records.rend(); ++record) {
        spill.read(record->first, back);
        equal += back == record->second ? 1 : 0;
    }
    CHECK(equal == records.size());
}
