#include <algorithm>
#include <random>
#include <set>

#include "rig.hpp"

using rig::debezium;
using rig::inserts;
using rig::Rig;

namespace {

std::string row(const char* op, int id, const std::string& source) {
    return debezium(op, "null", R"({"id":)" + std::to_string(id) + "}", source);
}

std::string snapshot(int id, const std::string& mark, const std::string& table = "t") {
    return row("r", id, R"("snapshot":")" + mark + R"(","table":")" + table + "\"");
}

std::string logged(int id, int lsn, int transaction, int millis = 1) {
    return row("c", id,
               R"("lsn":)" + std::to_string(lsn) + R"(,"txId":)" + std::to_string(transaction) + R"(,"ts_ms":)" +
                   std::to_string(millis));
}

/// What a run after each line gives, with the sequences and record numbers.
std::string numbered_runs(Rig& rig, const std::vector<std::string>& pieces) {
    rig.run_fresh("");
    std::string text;
    for (const std::string& piece : pieces) {
        rig.scratch.append("changes.jsonl", piece);
        rig.run();
        for (const rh::Change& change : rig.changes) {
            text += std::to_string(change.origin.sequence) + "=" + rig::show(change);
            text += change.origin.record_number != 0 ? "#" + std::to_string(change.origin.record_number) + " " : " ";
        }
    }
    return text;
}

}  // namespace

TEST_CASE("one update has the same images and origin in every format") {
    const char* const records[] = {
        R"({"before":{"id":1,"v":"a"},"after":{"id":2,"v":"a"},"op":"u","source":{"db":"s","table":"t","txId":7,"ts_ms":1000}})",
        R"({"schema":null,"payload":{"before":{"id":1,"v":"a"},"after":{"v":"a","id":2},"op":"u","source":{"db":"s","table":"t","ts_us":1000000},"transaction":{"id":"7:99"}}})",
        R"({"xid":7,"timestamp":"1970-01-01 00:00:01+00","change":[{"kind":"update","schema":"s","table":"t","columnnames":["id","v"],"columnvalues":[2,"a"],"oldkeys":{"keynames":["id","v"],"keyvalues":[1,"a"]}}]})",
        R"({"action":"U","xid":7,"timestamp":"1970-01-01 01:00:01+01","schema":"s","table":"t","columns":[{"name":"id","value":2},{"name":"v","value":"a"}],"identity":[{"name":"id","value":1},{"name":"v","value":"a"}]})",
        R"({"database":"s","table":"t","type":"update","ts":1,"xid":7,"data":{"id":2,"v":"a"},"old":{"id":1}})",
        R"({"database":"s","table":"t","type":"UPDATE","es":1000,"gtid":"7","isDdl":false,"data":[{"id":"2","v":"a"}],"old":[{"id":"1"}]})",
        R"({"table":"s.t","op_type":"U","xid":"7","op_ts":"1970-01-01 00:00:01.000000","before":{"id":"1","v":"a"},"after":{"id":2,"v":"a"}})",
    };
    Rig rig("id bigint key; v text");
    for (const std::string record : records) {
        INFO(record);
        rig.run_fresh("\n" + record);
        REQUIRE(rig.changes.size() == 1);
        const rh::Change& change = rig.changes[0];
        CHECK(rig::show(change) == "update(1|a)(2|a)");
        CHECK(change.table->qualified_name() == "s.t");
        CHECK(change.origin.sequence == 1);
        CHECK(change.origin.timestamp == 1'000'000);
        CHECK(std::string(change.origin.commit_id) == "7");
        CHECK(std::string(change.origin.position) == "changes.jsonl:2");
        CHECK(std::string(change.origin.journal) == "changes.jsonl");
    }
}

TEST_CASE("values go to their own columns while the members of records change places") {
    std::mt19937 random(5);
    const auto object = [&](std::vector<std::string> members, bool shuffles) {
        if (shuffles) std::shuffle(members.begin(), members.end(), random);
        std::string text;
        for (const std::string& member : members) text += (text.empty() ? "{" : ",") + member;
        return text + "}";
    };
    std::string file;
    std::string expected;
    for (int id = 1; id <= 2000; ++id) {
        const std::string n = std::to_string(id);
        // Most records come in the one order, so that their skeleton is known.
        const auto is_odd = [&] { return random() % 12 == 0; };
        const auto image = [&](const std::string& mark) {
            return object({R"("id":)" + n, R"("a":"a)" + mark + "\"", R"("b":"b)" + mark + "\""}, is_odd());
        };
        const std::string source =
            object({R"("db":"s")", R"("table":"t")", R"("ts_us":)" + n, R"("txId":7)"}, is_odd());
        const std::string before = image("0");
        const std::string after = image("1");
        file +=
            object({R"("before":)" + before, R"("after":)" + after, R"("op":"u")", R"("source":)" + source}, is_odd()) +
            "\n";
        expected.append("update(").append(n).append("|a0|b0)(").append(n).append("|a1|b1)").append(n).append("\n");
    }
    Rig rig("id bigint key; a text; b text");
    rig.run_fresh(file);
    std::string found;
    for (const rh::Change& change : rig.changes)
        found += rig::show(change) + std::to_string(change.origin.timestamp) + "\n";
    CHECK(found == expected);
}

TEST_CASE("records give changes and transactions") {
    const std::string maxwell = R"({"database":"d","table":"t","type":)";
    const std::string canal = R"({"database":"d","table":"t","isDdl":)";
    const std::string insert_v2 = R"({"action":"I","table":"t","columns":[{"name":"id","value":1}]})";
    const std::pair<std::string, std::string> cases[] = {
        {"null\n"
         R"({"schema":null,"payload":null} {"ts_ms":1} {"databaseName":"d","ddl":"x"} {"op":"m"})",
         ""},
        {debezium("t", "null", "null") + debezium("d", "null", "null"), "clear; delete;"},
        {logged(1, 1, 7) + logged(2, 2, 7) + logged(3, 3, 8), "insert(1) insert(2); insert(3);"},
        {R"({"status":"BEGIN","id":"7:1"})" + logged(1, 1, 7) + R"({"status":"END","id":"7:9"})", "insert(1)!"},
        {logged(1, 1, 7) + "{\"before\":\n" + logged(2, 2, 7), "insert(1) RHPARSE insert(2);"},
        {inserts(1, 1) + "oops\n" + inserts(2, 2), "insert(1); RHPARSE; insert(2);"},
        {debezium("x", "null", R"({"id":1})") + debezium("c", "null", "null") + R"({"id":1})",
         "RHPARSE; RHPARSE; RHPARSE;"},
        {R"({"action":"B"})" + insert_v2 + R"({"action":"T","table":"t"}{"action":"C"})", "insert(1) clear!"},
        {R"({"action":"B"})" + insert_v2, "insert(1) RHPARSE"},
        {R"({"change":[{"kind":"insert","table":"t","columnnames":["id"],"columnvalues":[]}]})", "RHPARSE!"},
        {maxwell + R"("insert","xid":1,"data":{"id":1}})" + maxwell +
             R"("delete","xid":1,"commit":true,"data":{"id":1}})",
         "insert(1) delete(1)!"},
        {maxwell + R"("table-alter","old":{}})", ""},
        {maxwell + R"("bootstrap-start","data":{}})" + maxwell + R"("bootstrap-insert","data":{"id":1}})" + maxwell +
             R"("insert","data":{"id":2}})" + maxwell + R"("bootstrap-complete","data":{}})",
         "begin:t; insert(1); insert(2); end:t;"},
        {canal + R"(true,"type":"ALTER","data":null})" + canal + R"(true,"type":"TRUNCATE","data":null})", "clear;"},
        {canal + R"(false,"type":"DELETE","data":[{"id":"1"},{"id":"x"},{"id":"3"}]})", "delete(1) RHDATA delete(3);"},
        {canal + R"(false,"type":"UPDATE","data":null})", "RHPARSE;"},
        {R"({"table":"c.s.t","op_type":"I","after":{"id":null,"id_isMissing":true}}{"table":"t","op_type":"T"})",
         "insert(~); clear;"},
    };
    Rig rig;
    for (const auto& test : cases) {
        INFO(test.first);
        CHECK(rig.run_fresh(test.first) == test.second);
    }
}

TEST_CASE("JSON is checked in the parts that are not used too") {
    Rig rig;
    for (const std::string junk : {"01", "1.", "-", "tru", "nulls", "[1 2]", "[1,]", R"("a":1)", R"("\q")", "{\"a\"}",
                                   "\"\xff\"", "[1}", "", ","}) {
        INFO(junk);
        CHECK(rig.run_fresh(row("c", 1, R"("unused":)" + junk) + inserts(2, 2)) == "RHPARSE; insert(2);");
    }
    rig.limits.nesting = 3;
    CHECK(rig.run_fresh(row("c", 1, R"("unused":[])") + row("c", 1, R"("unused":[[]])")) == "insert(1); RHLIMIT;");
    CHECK_CONTAINS(rig.failure(1).advice, "nesting");
}

TEST_CASE("a record of another format than the configured one says which it is") {
    Rig rig;
    rig.source_config().format = rh::Format::Maxwell;
    CHECK(rig.run_fresh(inserts(1, 1)) == "RHPARSE;");
    CHECK_CONTAINS(rig.failure().advice, "format: debezium");
}

TEST_CASE("the fillers of a delete under default identity are absent") {
    Rig rig("id bigint key; n integer; s text");
    const std::string zeros = debezium("d", R"({"id":1,"n":0,"s":null})", "null");
    CHECK(rig.run_fresh(zeros) == "delete(1|~|~);");
    CHECK(rig.run_fresh(debezium("d", R"({"id":2,"n":0,"s":"x"})", "null") + zeros) == "delete(2|0|x); delete(1|~|~);");
    CHECK(rig.run_fresh(debezium("u", R"({"id":1,"n":0,"s":"x"})", R"({"id":1,"n":0,"s":null})") + zeros) ==
          "update(1|0|x)(1|0|NULL); delete(1|0|NULL);");
    CHECK(rig.run_fresh(debezium("d", R"({"id":1,"n":0,"s":null})", "null", R"("connector":"mysql")")) ==
          "delete(1|0|NULL);");
}

TEST_CASE("a snapshot begins and ends once, wherever the runs are cut") {
    const std::pair<std::vector<std::string>, std::string> cases[] = {
        {{snapshot(1, "true"), snapshot(2, "true"), snapshot(3, "last"), inserts(4, 4)},
         "1=begin:t 1=insert(1)#1 2=insert(2)#2 3=insert(3)#3 3=end:t 4=insert(4) "},
        {{row("c", 1, R"("snapshot":true)"), row("c", 2, R"("snapshot":"true")"), inserts(3, 3), inserts(4, 4)},
         "1=begin:t 1=insert(1)#1 2=insert(2)#2 3=end:t 3=insert(3) 4=insert(4) "},
        {{snapshot(1, "first"), snapshot(2, "first_in_data_collection", "u"), snapshot(3, "last_in_data_collection"),
          snapshot(4, "last", "u")},
         "1=begin:t 1=insert(1)#1 2=begin:u 2=insert(2)#1 3=insert(3)#2 3=end:t 4=insert(4)#2 4=end:u "},
    };
    Rig rig;
    rig.rule().source = "*";
    for (const auto& test : cases) {
        std::string whole;
        for (const std::string& line : test.first) whole += line;
        CHECK(numbered_runs(rig, test.first) == test.second);
        CHECK(numbered_runs(rig, {whole}) == test.second);
        std::set<std::string> ids;
        for (const rh::Change& change : rig.changes) CHECK(ids.insert(rh::change_id("s", change.origin)).second);
    }
    CHECK(rig.run_fresh(snapshot(1, "incremental") + snapshot(2, "incremental")) ==
          "begin:t insert(1); insert(2) end:t;");
    CHECK(rig.changes[1].delivery == rh::Delivery::Snapshot);
}

TEST_CASE("drop_resent drops what comes again and nothing else") {
    Rig rig;
    rig.source_config().drop_resent = true;
    const std::string shared = logged(1, 10, 1) + logged(2, 20, 2) + logged(3, 20, 2);
    CHECK(numbered_runs(rig, {shared, logged(3, 20, 2), shared, logged(4, 20, 2), logged(5, 30, 3)}) ==
          "1=insert(1) 2=insert(2) 3=insert(3) 8=insert(4) 9=insert(5) ");

    rig.run_fresh(shared + shared);
    REQUIRE(rig.omissions.size() == 3);
    CHECK(rig.omissions[0].reason == rh::Omission::Reason::Resent);

    const std::string late_commit = logged(1, 50, 9, 100) + logged(2, 10, 8, 200) + logged(3, 20, 8, 200);
    CHECK(numbered_runs(rig, {late_commit, late_commit}) == "1=insert(1) 2=insert(2) 3=insert(3) ");

    const std::string same_tick = logged(1, 50, 9, 100) + logged(2, 10, 8, 100) + logged(3, 5, 7, 99);
    const std::string rest = logged(4, 6, 7, 99);
    CHECK(numbered_runs(rig, {same_tick, same_tick + rest, same_tick + rest}) ==
          "1=insert(1) 2=insert(2) 3=insert(3) 7=insert(4) ");

    rig.run_fresh(logged(1, 50, 9) + row("r", 2, R"("lsn":5,"snapshot":"true")") +
                  row("r", 3, R"("lsn":5,"snapshot":"last")"));
    CHECK(rig.omissions.empty());

    Rig keyless("id bigint");
    keyless.source_config().drop_resent = true;
    CHECK(keyless.run_fresh(logged(7, 10, 1) + logged(7, 10, 1)) == "insert(7) insert(7);");
}
