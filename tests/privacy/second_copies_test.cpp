#include "people.hpp"
#include "sources/postgres/link.hpp"

TEST_CASE_FIXTURE(People, "a second entry may not copy a hidden column in clear") {
    changes(person(1));
    const std::string audit = "{source: t, target: t_log, mapping: audit, ";
    for (const std::string& hiding : {mask(), std::string("exclude: [email]")}) {
        entry(hiding, "", audit + "}");
        CHECK_SAYS(expect(8, "check CONFIG"), "also copied in clear to t_log.email");
        entry(hiding, "", audit + "columns: {mail: email}}");
        CHECK_SAYS(expect(8), "also copied in clear to t_log.mail");
        for (const std::string& way_on : {mask("email: hash"), std::string("exclude: [email]")}) {
            entry(hiding, "", audit + way_on + "}");
            expect(0, "check CONFIG");
        }
    }
    CHECK_FALSE(leaks());
    entry(mask(), "", audit + "clear: [email]}");
    CHECK_SAYS(expect(0, "check CONFIG --json"), R"("target":"t_log","column":"email","treatment":"clear")");
    expect(0);
    CHECK_CONTAINS(sql("SELECT email FROM t_log"), secret);
}

TEST_CASE_FIXTURE(People, "a second entry that comes after the start is stopped at its first change") {
    changes(person(1));
    entry(mask());
    expect(0);
    entry(mask(), "", "{source: public.t, target: t_log}");
    more_changes(person(2));
    CHECK_SAYS(expect_stop(), "also copied in clear");
    CHECK_FALSE(leaks());
}

TEST_CASE_FIXTURE(People, "an excluded column may not be copied in clear under another name") {
    changes(person(1));
    const std::string renamed = "exclude: [email], columns: {mail: email}, ";
    entry(renamed);
    CHECK_SAYS(expect(8), "is excluded, but is also copied in clear to mail");
    entry(renamed + mask("mail: redact"));
    expect(0);
    CHECK_FALSE(leaks());
}

TEST_CASE("a partition and its parent may not copy in clear what the other masks") {
    Link link(
        "CREATE TABLE pt (id int PRIMARY KEY, email text) PARTITION BY RANGE (id);"
        "CREATE TABLE p1 PARTITION OF pt FOR VALUES FROM (0) TO (10); INSERT INTO pt VALUES (1, 'SECRET')");
    link.configure("{source: pt, " + mask() + "}, {source: p1}");
    CHECK_SAYS(link.expect(8), "also copied in clear to p1.email");
    link.configure("{source: pt}, {source: p1, " + mask() + "}");
    CHECK_SAYS(link.expect(8), "also copied in clear to pt.email");
    link.configure("{source: pt, " + mask() + "}, {source: p1, clear: [email]}");
    CHECK_SAYS(link.expect(0, {"check", "--json"}), R"("target":"p1","column":"email","treatment":"clear")");
    link.configure("{source: pt, " + mask() + "}, {source: p1, " + mask() + "}");
    link.expect(0);
    CHECK(link.target("SELECT pt.email, p1.email FROM pt, p1") == "***|***");
}
