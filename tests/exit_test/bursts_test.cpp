#include "harness/check.hpp"
#include "harness/project.hpp"

namespace {

harness::Finished test_bursts(const std::string& exit, const std::string& cases, const std::string& options = {}) {
    const harness::Project project;
    project.write("cases.yaml",
                  "source: t\nschema: {key: [id], columns: [{name: id, type: bigint}, {name: n, type: bigint}, "
                  "{name: note, type: text}]}\nexit: " +
                      exit + "\ncases:\n" + cases);
    return project.rowhook("test cases.yaml" + options);
}

std::string exit_named(const std::string& name, const std::string& keys = {}) {
    return "{library: " + harness::exit_library("pipeline_" + name) + ", name: " + name + keys + "}";
}

constexpr const char* of_transactions = R"(
  - insert: {id: 1, n: 2}
    expect: {calls: [on_transaction_begin, before_insert, on_transaction_end, before_commit], messages: ["=2"],
             emitted: {noted: [{line: CM =2}, {line: commit 1}]}, stopped: false}
  - {insert: {id: 1, n: 13}, expect: {result: TST0005, rows: [], messages: []}}
  - {insert: {id: 1, n: 66}, expect: {result: TST0006, rows: []}}
  - {insert: {id: 1, n: 1}, fails: true, expect: {result: RHREFUSE, rows: []}}
  - transaction: [{insert: {id: 1, n: 6}}, {insert: {id: 2, n: 7}}]
    expect: {result: TST0005, message: unlucky, rows: [], emitted: {}}
  - on_error: error_table
    burst:
      - transaction: [{insert: {id: 1, n: 1}}, {insert: {id: 2, n: 2}, fails: true}]
      - transaction: [{insert: {id: 3, n: 3}}, {insert: {id: 4, n: 4}}]
    expect: {result: RHREFUSE, message: the case makes, held: 2, skipped: 0, messages: [2=7], rows: [{id: 3}, {id: 4}],
             emitted: {noted: [{line: held 1 RHREFUSE}, {line: held 2 RHREFUSE}, {line: CM 2=7}, {line: commit 2}]}}
  - burst: [{insert: {id: 1, n: 99}}, {insert: {id: 2, n: 1}}]
    expect: {stopped: true, rows: [{id: 1}]}
  - changes:
      - transaction: [{insert: {id: 1, n: 1}}]
        journal: {partial: true, commit_id: a}
        expect: {emitted: {noted: [{line: CM part a=1}, {}]}}
      - refresh: [{id: 2, n: 5}]
        expect: {emitted: {noted: [{line: CM part =5}, {}]}}
)";

constexpr const char* of_gathering = R"(
  - on_error: skip
    burst: [{insert: {id: 1, note: a}}, {insert: {id: 2, note: b}, fails: true}, {insert: {id: 3, note: c}}]
    expect: {result: RHREFUSE, skipped: 1, messages: ["1 ", "3 "],
             calls: [before_insert, before_insert, on_rollback, before_insert, on_rollback, before_insert, before_insert,
                     on_committed, on_committed, on_commit]}
)";

}  // namespace

TEST_CASE("cases can have transactions and bursts, and make a change fail") {
    for (const std::string isolation : {"", ", isolation: process"}) {
        const harness::Finished finished = test_bursts(exit_named("auditor", isolation), of_transactions, " --trace");
        CHECK_MESSAGE(finished.out == "8 passed, 0 failed\n", finished.err);
        for (const char* callback :
             {"on_transaction_begin", "on_transaction_end", "before_commit", "on_set_aside", "on_committed"})
            CHECK_CONTAINS(finished.err, std::string("t auditor ") + callback);
        CHECK(test_bursts(exit_named("gatherer", ", points: [before_insert]" + isolation), of_gathering).out ==
              "1 passed, 0 failed\n");
    }
}

TEST_CASE("what a case expects of a burst can differ") {
    const harness::Finished finished = test_bursts(exit_named("auditor"), R"(
  - burst: [{insert: {id: 1, n: 1}}]
    expect: {held: 1, skipped: 1, stopped: true, messages: [other]}
)");
    CHECK_STATUS(finished, 4);
    for (const char* key : {" held ", " skipped ", " stopped ", " messages "}) CHECK_CONTAINS(finished.out, key);
}

TEST_CASE("a burst that makes no sense is refused") {
    const std::pair<const char*, const char*> cases[] = {
        {"burst: []", "`burst` is empty"},
        {"burst: [{burst: [clear]}]", "burst"},
        {"transaction: [{insert: {id: 1}, expect: {result: ok}}]", "before the burst has ended"},
        {"burst: [{schema_change: {kind: key_changed}}]", "between two bursts"},
        {"burst: [clear], insert: {id: 1}", "a second change"}};
    for (const auto& each : cases) {
        const harness::Finished finished =
            test_bursts(exit_named("auditor"), std::string("  - {") + each.first + ", expect: {result: ok}}\n");
        CHECK_STATUS(finished, 8);
        CHECK_CONTAINS(finished.out + finished.err, each.second);
    }
}

TEST_CASE("a change that a case makes fail is not blamed on an exit that has emitted") {
    const harness::Finished finished = test_bursts("{stock: history, on_error: skip}", R"(
  - burst: [{insert: {id: 1}, fails: true}, {insert: {id: 2}}]
    expect: {result: RHREFUSE, skipped: 0, rows: []}
)");
    CHECK_STATUS(finished, 0);
}

TEST_CASE("a case takes the keys of a table entry, and tells its `clear` from the change") {
    const harness::Finished finished = test_bursts("{stock: mask, params: {columns: [note]}}", R"(
  - {apply: batch, existing: keep, schema_changes: follow, dropped_partitions: keep,
     burst: [{insert: {id: 1}}], expect: {rows: [{id: 1}]}}
  - {clear: [n], insert: {id: 1}, expect: {rows: [{id: 1}]}}
  - {given: [{id: 1}], clear: true, expect: {rows: []}}
clear: [id]
apply: row
)");
    CHECK_MESSAGE(finished.out == "3 passed, 0 failed\n", finished.err);
}
