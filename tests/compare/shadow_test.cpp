#include "entries.hpp"

namespace {

/// Writes the two configurations, and changes that are yet to be applied.
void set_up(StreamProject& site, const std::string& present, const std::string& candidate) {
    site.tables(candidate);
    site.write("other.yaml", site.read("rowhook.yaml"));
    site.tables(present);
    site.changes(script::write(script::Format::Debezium, people, "I 1|10|ann@x; I 2|20|; U 1|10|ann@x > 1|30|bo@x"));
}

std::string shadow(const StreamProject& site, int status, const std::string& flags = {}) {
    return output_of(site, "shadow CONFIG --with other.yaml " + flags, status);
}

}  // namespace

TEST_CASE("shadow reports the coming changes that differ by column, and changes nothing") {
    on_every_engine([](StreamProject& site) {
        set_up(site, entry(), entry(masked + ", add_columns: [{name: extra, type: text}]"));
        const std::string report = shadow(site, 4);
        CHECK_CONTAINS(report, "shop: 3 changes compared, 3 with another result");
        CHECK_CONTAINS(report, "t: email differs in 3 changes\n  t: changes.jsonl:1 insert: email\n");
        CHECK_LACKS(report + shadow(site, 4, "--json"), "ann@x");
        CHECK_CONTAINS(shadow(site, 4, "--log-values"), "email \"ann@x\" -> \"***\"");
        shadow(site, 0, "--ignore email");
        CHECK_FALSE(site.exists("target.db"));
        if (site.engine != Engine::Sqlite) CHECK_THROWS(site.sql("SELECT * FROM rowhook_state"));

        CHECK_CONTAINS(site.run().out, "3 changes read");
        const std::string rows = site.rows();
        CHECK_CONTAINS(shadow(site, 0), "nothing compared");
        CHECK_CONTAINS(shadow(site, 4, "--changes changes.jsonl --json"), R"("changes":3,"differing":3)");
        site.more_changes(script::write(script::Format::Debezium, people, "I 5|5|e", 4));
        CHECK_CONTAINS(shadow(site, 4), "1 change compared");
        CHECK(site.rows() == rows);
        CHECK_CONTAINS(site.run().out, "1 change read");
    });
}

TEST_CASE("shadow compares how each change ends, and how it is written") {
    StreamProject site;
    const auto check = [&](const std::string& candidate, const char* part) {
        set_up(site, entry(), candidate);
        CHECK_CONTAINS(shadow(site, 4), part);
    };
    check(entry("exits: [{stock: filter, params: {where: n < 20}}]"), R"(:2 insert: result "ok" -> "skip")");
    check(entry("exits: [{stock: filter, params: {where: n < 20}}]"), R"(-> "standard delete by id")");
    check(entry("exits: [{stock: require, params: {condition: n < 30}}]"), R"x("ok" -> "REQUIRE (stop)")x");
    check(entry("suppress: [update]"), R"(:3 update: result "ok" -> "handled")");
    check(entry("mapping: adaptive"), "write differs in 3 changes");
    check(entry("", "id bigint, n bigint, email varchar(4)"), "RHDATA");
    check(entry("", "id bigint, n bigint"), "RHNEWCOL");
    check(entry() + "," + entry("target: copy"), R"(copy: changes.jsonl:1 insert: result "not listed" -> "ok")");
    CHECK_CONTAINS(shadow(site, 4, "--table copy --subscription shop"), "3 changes compared, 3 with");
    set_up(site, entry(), entry("", "email text, id bigint, n bigint"));
    CHECK_CONTAINS(shadow(site, 0), "3 changes compared, none with another result");
}

TEST_CASE("shadow compares what exits ask for, carries none of it out, and says what it cannot judge") {
    on_every_engine([](StreamProject& site) {
        site.sql("CREATE TABLE side (id bigint, n bigint)");
        set_up(site, entry(busy("do: [clock, emit, sql, put]")), entry(busy("do: [clock, emit, sql, put], factor: 2")));
        const std::string report = shadow(site, 4);
        for (const char* part :
             {"emit side.n differs in 2 changes", "sql.parameter 2 differs in 2 changes",
              "put put.txt.bytes differs in 2 changes", "seen not judged", "the after points of", "`sql` that writes"})
            CHECK_CONTAINS(report, part);
        CHECK_LACKS(report, "seen differs");
        CHECK(site.rows("side").empty());
        CHECK_FALSE(site.exists("put.txt"));
        CHECK_FALSE(site.exists("told.txt"));
    });
}

TEST_CASE("an exit's queries read the real target under shadow") {
    on_every_engine([](StreamProject& site) {
        site.sql(
            "CREATE TABLE names (id bigint, a text, b text); INSERT INTO names VALUES (1, 'x', 'x'), (2, 'x', 'y')");
        const auto looking_up = [](const std::string& column) {
            return entry("exits: [{stock: lookup, params: {table: names, on: [id], columns: {who: " + column + "}}}]");
        };
        set_up(site, looking_up("a"), looking_up("b"));
        CHECK_CONTAINS(shadow(site, 4), "who differs in 1 change\n  t: changes.jsonl:2 insert: who\n");
    });
}

TEST_CASE("shadow leaves a spool's files, and refuses what it cannot do") {
    StreamProject site;
    set_up(site, entry(), entry(masked));
    site.configure("source: {type: spool, path: inbox, on_success: delete}\ntables: [" + entry() + "]");
    site.write("inbox/1.jsonl", site.read("changes.jsonl"));
    CHECK_CONTAINS(shadow(site, 4), "3 changes compared");
    CHECK(site.exists("inbox/1.jsonl"));

    CHECK_REFUSED(site.rowhook("shadow CONFIG"), 8, "--with OTHER");
    CHECK_REFUSED(site.rowhook("shadow CONFIG --with none.yaml"), 8, "none.yaml");
    CHECK_REFUSED(site.rowhook("shadow CONFIG --with other.yaml --changes none.jsonl"), 8, "--changes");
    CHECK_REFUSED(site.rowhook("shadow CONFIG --with other.yaml --changes -"), 8, "pipe");
    CHECK_REFUSED(site.rowhook("shadow CONFIG --with other.yaml --table none"), 8, "no table none");
    set_up(site, entry(), entry("exits: [{stock: mask, params: {columns: {mail: redact}}}]"));
    CHECK_REFUSED(site.rowhook("shadow CONFIG --with other.yaml"), 8, "mail");
}
