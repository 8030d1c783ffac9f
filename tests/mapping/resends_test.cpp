#include <fmt/core.h>

#include <string>

#include "project.hpp"

namespace resends_test {
namespace {

const std::string columns = "id bigint, shelf bigint, n bigint";

std::string sums(const std::string& more = "") {
    return "{source: t, mapping: summarize, key: [shelf], accumulate: {total: n}, schema: " +
           script::definition(columns) + more + "}";
}

std::string insert(int id, const std::string& source, const char* op = "c") {
    return fmt::format(R"({{"after":{{"id":{0},"shelf":1,"n":{0}}},"source":{{"table":"t",{1}}},"op":"{2}"}})"
                       "\n",
                       id, source, op);
}

std::string snapshot_row(int id, int lsn, const char* mark) {
    return insert(id, fmt::format(R"("connector":"postgresql","lsn":{},"snapshot":"{}")", lsn, mark), "r");
}

}  // namespace

TEST_CASE("by default a resend counts once in sums and in an audit") {
    const std::string changes = "I 2|1|7; U 2|1|7 > 2|1|8; D 1|1|5";
    for (const script::Format format : script::all_formats) {
        if (format == script::Format::Canal) continue;
        INFO(script::name_of(format));
        StreamProject site;
        site.tables(sums() + ", {source: t, target: trail, mapping: audit, schema: " + script::definition(columns) +
                    "}");
        CHECK_STATUS(site.play(columns, "I 1|1|5; " + changes, format), 0);
        site.more_changes(script::write(format, columns, changes, 2));
        CHECK_STATUS(site.play(columns, "I 3|1|100", format), 0);
        CHECK(site.rows() == "1|108");
        CHECK(site.sql("SELECT count(*) FROM trail") == "6");
    }
}

TEST_CASE("a resend from Oracle, SQL Server or Db2 counts once") {
    for (const char* source : {R"("connector":"oracle","scn":"90{0}","commit_scn":"91{0}","txId":"0a{0}")",
                               R"("connector":"sqlserver","commit_lsn":"00000031:00000a1{0}:0003",)"
                               R"("change_lsn":"00000031:00000a1{0}:0002")",
                               R"("connector":"db2","commit_lsn":"00000000:0000150f:0000000000048fc{0}",)"
                               R"("change_lsn":"00000000:00000000:0000000000048fc{0}")"}) {
        INFO(std::string(source));
        StreamProject site;
        site.tables(sums(), "source: {type: file, path: changes.jsonl, drop_resent: true}");
        for (const int id : {1, 2, 4, 2, 4, 8}) {
            site.more_changes(insert(id, fmt::format(fmt::runtime(source), id)));
            if (id >= 4) CHECK_STATUS(site.run(), 0);
        }
        CHECK(site.rows() == "1|15");
    }
}

TEST_CASE("a snapshot that starts again in a file replaces its sums") {
    StreamProject site;
    site.tables(sums() + ", {source: t, target: copy, schema: " + script::definition(columns) + "}");
    site.changes(snapshot_row(1, 50, "first") + snapshot_row(2, 50, "true"));
    CHECK_STATUS(site.run(), 0);
    site.more_changes(snapshot_row(2, 60, "first") + snapshot_row(4, 60, "last"));
    CHECK_STATUS(site.run(), 0);
    CHECK(site.rows() == "1|6");
    site.more_changes(snapshot_row(2, 60, "first") + snapshot_row(4, 60, "last"));
    CHECK_STATUS(site.run(), 0);
    CHECK(site.rows() == "1|6");
}

TEST_CASE("a subscription with no bookmark does not add to sums that are there") {
    on_every_engine([](StreamProject& site) {
        site.tables(sums(", refresh: {csv: t.csv}"));
        CHECK_STATUS(site.play(columns, "I 1|1|5"), 0);
        CHECK_STATUS(site.rowhook("reset CONFIG --yes"), 0);
        CHECK_REFUSED(site.run(), 8, "already has sums");
        CHECK(site.rows() == "1|5");

        site.write("t.csv", "id,shelf,n\n9,1,100\n");
        CHECK_STATUS(site.rowhook("refresh CONFIG"), 0);
        CHECK_STATUS(site.run(), 0);
        CHECK(site.rows() == "1|105");

        std::string renamed = site.read("rowhook.yaml");
        site.write("rowhook.yaml", renamed.replace(renamed.find("shop"), 4, "mall"));
        CHECK_REFUSED(site.run(), 8, "already has sums");
        site.sql("DELETE FROM t");
        CHECK_STATUS(site.run(), 0);
        CHECK(site.rows() == "1|5");
    });
}

TEST_CASE("a truncate of a shared table takes only its source's rows, or stops") {
    const std::string row = "id bigint";
    const std::string schema = ", target: t, schema: " + script::definition(row) + "}";
    StreamProject site;
    SUBCASE("with constants") {
        site.tables("{source: a, key: [id, site], columns: {site: {value: a}}" + schema +
                    ", {source: b, key: [id, site], columns: {site: {value: b}}" + schema);
        CHECK_STATUS(site.play(row, "a:I 1; b:I 2; a:T"), 0);
        CHECK(site.sql("SELECT id FROM t") == "2");
        return;
    }
    SUBCASE("with two entries") {
        site.tables("{source: a" + schema + ", {source: b" + schema);
    }
    SUBCASE("with a glob") {
        site.tables("{source: '*'" + schema);
    }
    CHECK_STATUS(site.play(row, "a:I 1; b:I 2"), 0);
    CHECK_REFUSED(site.play(row, "a:T"), 12, "nothing tells its rows in t");
    CHECK(site.rows() == "1; 2");
}

TEST_CASE("verify --repair leaves the rows that the stream has changed since the CSV file") {
    const std::string row = "id bigint, n bigint";
    const std::string csv = "id,n\n1,10\n2,20\n3,30\n";
    StreamProject site;
    const std::string entry = "{source: t, refresh: {csv: t.csv}, schema: " + script::definition(row) + "}";
    site.tables(entry);
    site.write("t.csv", csv);
    CHECK_STATUS(site.rowhook("refresh CONFIG"), 0);
    CHECK_STATUS(site.play(row, "U 1|10 > 1|11; D 2|20; I 4|40"), 0);
    site.sql("UPDATE t SET n = 0 WHERE id = 3");

    std::string expected = "1|11; 3|30; 4|40";
    SUBCASE("as it is") {}
    SUBCASE("with a new date") {
        site.write("t.csv", csv);
    }
    SUBCASE("when the stream is gone") {
        site.changes("");
        expected = "1|11; 3|0; 4|40";
    }
    const harness::Finished repair = site.rowhook("verify CONFIG --repair");
    CHECK_STATUS(repair, 4);
    CHECK_CONTAINS(repair.out, "is older than the stream");
    CHECK(site.rows() == expected);
}

}  // namespace resends_test
