#include "throttled.hpp"

TEST_CASE("an exit is told that a load is partial, and gets the stream's transactions whole") {
    Link link("CREATE TABLE t(id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)");
    link.configure(
        "{source: t, columns: {at: {journal: source_position}, ours: {journal: position}}, exits: [{library: '" +
            harness::exit_library("pipeline_auditor") + "', protects: false}]}",
        "", ", on_error: skip");
    link.expect(0);
    const std::string ends = "SELECT line FROM noted WHERE line LIKE 'CM%' ORDER BY rowid";
    CHECK(link.target(ends) == "CM part =3");

    link.source.query("INSERT INTO t VALUES (3, 6), (4, 7)");
    const std::string xid = link.source.query("INSERT INTO t VALUES (5, 1), (6, 4) RETURNING txid_current()");
    link.expect(4);
    CHECK(link.target(ends) == "CM part =3; CM " + xid.substr(0, xid.find(';')) + "=5");
    CHECK(link.target("SELECT id FROM t WHERE at = ours AND at LIKE '%/%' ORDER BY id") == "5; 6");
}
