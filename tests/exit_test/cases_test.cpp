#include <rowhook/testing.hpp>

#include "ledger.hpp"
#include "servers/servers.hpp"

using authoring::ledger_file;
using harness::Project;

namespace {

harness::Finished test(const std::string& text, const std::string& options = {}) {
    const Project project;
    project.write("cases.yaml", text);
    harness::Finished finished = project.rowhook("test cases.yaml" + options);
    CHECK_FALSE(project.exists("posted.txt"));
    return finished;
}

constexpr const char* passing = R"(
  - insert: {id: 1, cents: 5}
    expect: {result: ok, final: {cents: 5}, emitted: {log: [{cents: 5, nth: 1}]}, counters: {posted: 1},
             puts: {posted.txt: x}, rows: {test: [{id: 1}], totals: [{cents: 5}]}}
  - name: starts afresh, and keeps nothing but the row of the insert that an update needs
    update: {before: {id: 1, cents: 5}, after: {id: 2, cents: 7}}
    expect: {old_final: {id: 1}, rows: {test: [{id: 2, cents: 7}], log: [{nth: 1}], totals: [{cents: 7}]}}
  - name: a row that the exit would refuse today is there
    update: {before: {id: 1, cents: 500}, after: {id: 1, cents: 7}}
    expect: {result: ok}
  - {update: {after: {id: 1, cents: 7}}, given: [], expect: {result: RHMISS}}
  - {insert: {id: 1, cents: 0}, expect: {result: skip, emitted: {}, rows: []}}
  - {delete: {id: 1, cents: 3}, expect: {result: handled, rows: [{id: 1}]}}
  - changes:
      - insert: {id: 1, cents: 60}
      - insert: {id: 2, cents: 60}
        expect: {result: LED0001, message: over the, emitted: {}, puts: {}}
      - insert: {id: 3, cents: 1}
    expect: {rows: {test: [{}, {id: 1}], totals: [{cents: 61}]}, counters: {posted: 2}}
  - {schema_change: {kind: column_renamed, name: b, former: a}, expect: {output: a is now b, calls: []}}
  - refresh: [{id: 1, cents: 1}]
    given: [{id: 9}]
    expect: {calls: [before_refresh, ledger after_clear, before_insert, after_refresh], rows: [{id: 1}]}
  - {snapshot: [{id: 1, cents: 1}], given: [{id: 9}], expect: {rows: [{id: 1}, {id: 9}]}}
  - columns: {who: {journal: user}}
    journal: {user: ann}
    setup: INSERT INTO test (id) VALUES (4); CREATE UNIQUE INDEX one ON test (cents)
    insert: {id: 1, cents: 1}
    expect: {rows: [{id: 4}, {who: ann}]}
)";

}  // namespace

TEST_CASE("cases pass that state what the exit does") {
    for (const char* isolation : {"", ", isolation: process"}) {
        const harness::Finished finished = test(ledger_file(isolation) + passing);
        CHECK_STATUS(finished, 0);
        CHECK(finished.out == "11 passed, 0 failed\n");
    }
}

TEST_CASE("the row for an update or a delete has the key that the chain gives it") {
    CHECK_STATUS(test(R"(
schema: {key: [id], columns: [{name: id, type: text}, {name: at, type: date, nullable: false}]}
exit: {stock: mask, params: {key: 0123456789abcdef0123456789abcdef, columns: {id: hash}}}
cases:
  - {delete: {id: a}, expect: {result: ok, rows: []}}
  - {changes: [{delete: {id: a}}, {delete: {id: b}}, {delete: {id: a}}], expect: {result: RHMISS}}
  - {changes: [clear, {delete: {id: a}}], expect: {result: RHMISS}}
  - {exit: {stock: mask, params: {colums: {}}}, clear: true, expect: {result: RHCONFIG}}
)"),
                 0);
}

TEST_CASE("a wrong expectation is a difference, and a slip is an error") {
    const struct {
        const char* expect;
        int status;
        const char* shown;
    } rows[] = {
        {"{result: skip}", 4, "result  skip      ok"},
        {"{final: {cents: 6}}", 4, "final.cents  6         5"},
        {"{final: {cents: null}}", 4, "null"},
        {"{old_final: {id: 1}}", 4, "(none)"},
        {"{message: over}", 4, "message"},
        {"{rows: []}", 4, "{id: 1, cents: 5}"},
        {"{rows: [{id: 1}, {id: 1}]}", 4, "rows.test[2]"},
        {"{emitted: {}}", 4, "emitted.log"},
        {"{emitted: {log: [{cents: 6}]}}", 4, "emitted.log[1].cents"},
        {"{emitted_as: {log: [{insert: {cents: 5}}]}}", 0, "1 passed"},
        {"{emitted_as: {log: [{add: {cents: 5}}]}}", 4, "emitted_as.log[1]"},
        {"{emitted_as: {log: [{cents: 5}]}}", 8, "a write with its row"},
        {"{calls: []}", 4, "[before_insert]"},
        {"{counters: {posted: 2}}", 4, "counters.posted"},
        {"{puts: {}}", 4, "puts.posted.txt"},
        {"{output: posting 6}", 4, "posting 5"},
        {"{}", 8, "is empty"},
        {"{reslt: ok}", 8, "did you mean `result`"},
        {"{final: {}}", 8, "names no column"},
        {"{final: {cent: 5}}", 8, "did you mean `cents`"},
        {"{old_final: {cent: 5}}", 8, "did you mean `cents`"},
        {"{final: {cents: five}}", 8, "not a number"},
        {"{rows: {totls: []}}", 8, "did you mean `totals`"},
        {"{emitted: {logg: []}}", 8, "did you mean `log`"},
        {"{calls: [before_insrt]}", 8, "did you mean `before_insert`"},
    };
    for (const auto& row : rows) {
        const harness::Finished finished =
            test(ledger_file() + "  - {insert: {id: 1, cents: 5}, expect: " + row.expect + "}");
        CHECK_STATUS(finished, row.status);
        CHECK_CONTAINS(finished.out + finished.err, row.shown);
    }
    CHECK_STATUS(test(ledger_file() + "  - {delete: {id: 1, cents: 5}, expect: {output: posting}}"), 4);
    CHECK_STATUS(test(ledger_file()), 8);
    CHECK_STATUS(test(ledger_file() + "  - {insert: {id: 1}}"), 8);
    CHECK_STATUS(test(ledger_file() + "  - {insert: {id: 1, cent: 1}, expect: {result: ok}}"), 8);
    CHECK_STATUS(test(ledger_file() + "  - {insert: {id: 1, cents: 500}, expect: {rows: []}}"), 4);
    CHECK_STATUS(test(ledger_file() + "  - {changes: [{insert: {id: 1, cents: 500}}, clear], expect: {result: ok}}"),
                 4);
}

TEST_CASE("folders, filters and reports") {
    const Project project;
    project.write("all/a.yaml",
                  ledger_file() + R"(  - {name: "<a> & \"\x01\uFFFF", clear: true, expect: {result: skip}})");
    project.write("all/below/b.yml",
                  ledger_file() + "  - {name: good, insert: {id: 1, cents: 1}, expect: {result: ok}}");
    project.write("all/entries.yaml", authoring::entries);

    const harness::Finished all = project.rowhook("test all --json --junit out/report.xml");
    CHECK_STATUS(all, 4);
    CHECK(all.out.starts_with(R"({"passed":1,"failed":1,"errors":0,)"));
    const std::string report = project.read("out/report.xml");
    CHECK_CONTAINS(report, R"(<testsuites tests="2" failures="1" errors="0")");
    CHECK_CONTAINS(report, "name=\"&#60;a&#62; &#38; &#34;");
    CHECK_LACKS(report, "\x01");
    CHECK_LACKS(report, "\xEF\xBF\xBF");

    const harness::Finished chosen = project.rowhook("test all --filter goo --trace");
    CHECK_STATUS(chosen, 0);
    CHECK_CONTAINS(chosen.err, "ledger before_insert -> ok");
    CHECK_STATUS(project.rowhook("test all --filter nothing"), 8);
}

TEST_CASE("notify cases") {
    const std::string notify = "notify: {level: high, library: " + harness::exit_library("authoring_watch");
    const std::string cases = std::string("}\nschema: ") + authoring::entries + R"(
cases:
  - {events: [initialize, interim, dml_error], expect: {events: [initialize, dml_error], held: 0}}
  - changes: [{insert: {id: 1}}, {insert: {id: 1}}]
    expect: {result: RHDUP, events: [initialize, import_begin, database_error, exit]}
)";
    CHECK_STATUS(test(notify + cases), 0);
    const harness::Finished refused = test(notify + ", function: refuses_unknown" + cases);
    CHECK_STATUS(refused, 4);
    CHECK_CONTAINS(refused.out, "an unknown event");
    CHECK_CONTAINS(refused.out, "0 passed, 2 failed");
}

namespace {

[[maybe_unused]] void check_server(servers::Server& server, const std::string& list_tables) {
    const servers::Database database = server.create_database();
    database.query("CREATE TABLE kept (id bigint PRIMARY KEY, cents bigint)");
    database.query("INSERT INTO kept VALUES (1, 1)");
    const std::string on_kept =
        "  - {target: kept, update: {after: {id: 1, cents: 2}}, expect: {rows: [{id: 1, cents: 2}]}}\n";
    CHECK_STATUS(test(ledger_file() + passing + on_kept, " --target " + database.url), 0);
    test(ledger_file() + "  - {setup: DROP TABLE kept, clear: true, expect: {result: ok}}\n" +
             "  - {target: kept, add_columns: [{name: more, type: text}], clear: true, expect: {result: ok}}\n",
         " --target " + database.url);
    CHECK(database.query(list_tables) == "kept");
    CHECK(database.query("SELECT * FROM kept") == "1|1");
}

}  // namespace

TEST_CASE("a server is left as it was") {
#ifdef ROWHOOK_WITH_POSTGRES
    check_server(servers::shared_postgres(), "SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
#endif
#ifdef ROWHOOK_WITH_MARIADB
    check_server(servers::shared_mariadb(), "SHOW TABLES");
#endif
}

namespace {

struct Doubler : rowhook::Exit {
    rowhook::Result before_insert(rowhook::Call& call) override {
        call.final().set("cents", 2 * call.after().get<std::int64_t>("cents").value_or(0));
        return rowhook::ok();
    }
};

}  // namespace

RH_CLASSIC_EXIT(refuse_all) {
    rh_return(pReturnCode, "ALL0001");
}

TEST_CASE("testing.hpp runs exits that are linked in or loaded") {
    using rowhook::testing::Cases;
    const std::string schema = std::string("schema: ") + authoring::entries + "\n";
    const std::string doubles = "cases: [{name: one, insert: {id: 1, cents: 2}, expect: {final: {cents: 4}}}]";
    CHECK(Cases::from_text(schema + doubles).link<Doubler>().run("one"));
    CHECK(Cases::from_text(schema + "exit: {library: none.so}\n" + doubles).link<Doubler>("none").run());
    CHECK(Cases::from_text(schema + "exit: {library: none.so}\n" + doubles).link<Doubler>("nine").run().status() == 8);
    CHECK(Cases::from_text(schema + doubles).run("two").status() == 8);
    CHECK_THROWS_AS(Cases::from_text(schema), std::runtime_error);
    CHECK(Cases::from_text(ledger_file(", isolation: process") + passing).run());

    const std::string classic = "exit: {library: none.so, kind: classic, function: refuse_all, points: all}\n";
    const rowhook::testing::Report refused =
        Cases::from_text(schema + classic + doubles).link("refuse_all", refuse_all).run();
    CHECK(refused.status() == 4);
    CHECK_CONTAINS(refused.text(), "ALL0001");
}
