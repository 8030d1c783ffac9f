// The examples in COBOL and Rust, built by the commands of the manual.

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "reloads.hpp"

namespace {

bool has_program(const std::string& name) {
    const bool is_there = harness::run({"sh", "-c", name + " --version"}).status == 0;
    if (!is_there) MESSAGE("skipped: ", name, " is not installed");
    return is_there;
}

/// The first block in `language` under a heading.
std::string block_of_manual(const std::string& heading, const std::string& language) {
    const std::string page = harness::read_file(harness::source_path("docs/other-languages.md"));
    const std::size_t start = page.find('\n', page.find("```" + language, page.find("\n## " + heading))) + 1;
    return page.substr(start, page.find("```", start) - start);
}

struct Examples : harness::Project {
    Examples() {
        for (const char* part : {"exits/examples/cobol", "exits/examples/rust", "schemas", "config/changes"}) {
            std::filesystem::create_directories(path(part));
            std::filesystem::copy(harness::source_path(part), path(part));
        }
    }

    harness::Finished shell(const std::string& script) const {
        const std::string programs = fmt::format("PATH={}:{}", harness::build_path("bin"), std::getenv("PATH"));
        return harness::run({"env", programs, "sh", "-ec", script}, {.folder = folder()});
    }
};

}  // namespace

TEST_CASE_FIXTURE(Examples, "the COBOL example passes its cases, survives reloads and stops on SIGTERM") {
    if (!has_program("cobc")) return;
    const harness::Finished built = shell(block_of_manual("COBOL", "sh"));
    CHECK_STATUS(built, 0);
    CHECK_CONTAINS(built.out, "4 passed");
    CHECK_LACKS(built.err, "warning");
    write("exits/examples/cobol/brief.cob", block_of_manual("COBOL", "cobol"));
    CHECK_STATUS(shell("cd exits/examples/cobol; cobc -fsyntax-only -free brief.cob"), 0);

    // Two subscriptions, since GnuCOBOL's runtime takes one thread at a time.
    std::string configuration = "subscriptions:\n";
    for (const char* name : {"a", "b"}) {
        configuration += fmt::format(
            "- {{name: {0}, source: {{type: file, path: changes.jsonl}}, target: {{type: sqlite, path: {0}.db}}, "
            "tables: "
            "[{{source: orders, schema: schemas/orders.yaml, exits: [{{library: exits/examples/cobol/price_order.so, "
            "kind: "
            "classic, function: price_order, points: [before_insert], protects: false}}]}}]}}\n",
            name);
    }
    write("rowhook.yaml", configuration);
    changes("");
    int rows = 0;
    const auto feed = [&] {
        std::string lines;
        for (int more = 0; more < 5; ++more) {
            const int id = ++rows;
            lines += harness::inserted(
                "orders",
                fmt::format(R"({{"id":{},"customer_id":1,"item":"a","amount":"2000.00","status":null}})", id));
        }
        more_changes(lines);
    };
    const auto is_applied = [&](const char* database) {
        return comes_to("SELECT count(*) FROM orders WHERE amount + 0 = 1900 AND status = 'new'", std::to_string(rows),
                        database);
    };
    reload_often(*this, 2, feed, [&] { return is_applied("a.db") && is_applied("b.db"); });

    append("schemas/orders.yaml", "  - {name: note, type: text}\n");
    const harness::Finished stale = rowhook("test exits/examples/cobol/cases.yaml");
    CHECK(stale.status != 0);
    CHECK_CONTAINS(stale.out + stale.err, "run `rowhook header --cobol price_order` again");
}

TEST_CASE_FIXTURE(Examples, "a copybook has every type at its place, under names that COBOL takes") {
    if (!has_program("cobc")) return;
    write("t.yaml", R"yaml(key: [id]
columns:
  - {name: flag, type: boolean}
  - {name: id, type: bigint}
  - {name: small, type: smallint}
  - {name: a, type: varchar(3)}
  - {name: a_length, type: integer}
  - {name: "2nd col.", type: char(1)}
  - {name: r, type: real}
  - {name: d, type: double}
  - {name: a_very_long_name_that_goes_on_and_on_and_on_for_more_than_cobol_takes, type: "decimal(18,18)"}
  - {name: n, type: "decimal(18,0)"}
)yaml");
    const std::string exit = "{library: every.so, kind: classic, function: every, points: [before_insert]}";
    configure("tables: [{source: t, schema: t.yaml, exits: [" + exit + "]}]");
    // It also starts the runtime itself, as an exit from elsewhere would.
    write("every.cob", R"(
       IDENTIFICATION DIVISION.
       PROGRAM-ID. every AS "every".
       DATA DIVISION.
       COPY "every.cpy".
           CALL "start_cobol"
           SUBTRACT 1 FROM T-FINAL-FLAG T-FINAL-ID T-FINAL-SMALL
               T-FINAL-A-LENGTH-2 T-FINAL-R T-FINAL-D T-FINAL-N
           MOVE FUNCTION CONTENT-OF(RH-AFTER-OBJECT) TO T-FINAL-A-DATA
           MOVE RH-AFTER-ENTRY-TYPE TO T-FINAL-A-DATA(2:2)
           COMPUTE T-FINAL-A-LENGTH = RH-AFTER-SEQUENCE + 2
           MOVE "y" TO T-FINAL-2ND-COL
           MOVE 0.25 TO T-FINAL-A-VERY-LONG-NAME-THAT
           MOVE 0 TO T-FINAL-A-VERY-LONG-NAME-THAT-NULL
           GOBACK.
)");
    write("start.c", "void cob_init(int, char**);\nint start_cobol(void) { cob_init(0, 0); return 0; }\n");
    write("cases.yaml", "schema: t.yaml\nexit: " + exit + R"(
cases:
  - name: every type
    insert: {flag: true, id: 9000000000, small: -5, a: x, a_length: 70000, 2nd col.: x, r: 1.5, d: 2.5, n: 10,
             a_very_long_name_that_goes_on_and_on_and_on_for_more_than_cobol_takes: null}
    expect:
      final: {flag: false, id: 8999999999, small: -6, a: tPT, a_length: 69999, 2nd col.: y, r: 0.5, d: 1.5, n: 9,
              a_very_long_name_that_goes_on_and_on_and_on_for_more_than_cobol_takes: 0.25}
)");
    const harness::Finished finished = shell(
        "rowhook header rowhook.yaml --cobol every > every.cpy; cobc -b -fstatic-call -o every.so every.cob start.c; "
        "rowhook test cases.yaml");
    CHECK_STATUS(finished, 0);
    CHECK_CONTAINS(finished.out, "1 passed");
    CHECK_CONTAINS(rowhook("header CONFIG --cobol evry").err, "did you mean every?");
}

TEST_CASE_FIXTURE(Examples, "the Rust example passes its cases, and a panic fails only the change") {
    if (!has_program("rustc")) return;
    const harness::Finished built = shell(block_of_manual("Rust", "sh"));
    CHECK_STATUS(built, 0);
    CHECK_CONTAINS(built.out, "3 passed");

    std::string source = block_of_manual("Rust", "rust");
    const std::string for_null = "None => Ok(())";
    write("exits/examples/rust/shout.rs", source.replace(source.find(for_null), for_null.size(), "None => panic!()"));
    write("exits/examples/rust/shout.yaml",
          R"(schema: {key: [id], columns: [{name: id, type: bigint}, {name: name, type: text}]}
exit: {library: libshout.so}
cases:
  - name: it goes on after a panic
    changes:
      - {insert: {id: 1, name: null}, expect: {result: RHTHROW}}
      - insert: {id: 2, name: é}
    expect: {rows: [{id: 2, name: É}]}
)");
    const harness::Finished shouted =
        shell("cd exits/examples/rust; rustc --edition 2021 --crate-type cdylib shout.rs; rowhook test shout.yaml");
    CHECK_STATUS(shouted, 0);
    CHECK_CONTAINS(shouted.out, "1 passed");
}
