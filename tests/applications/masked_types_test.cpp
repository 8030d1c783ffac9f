#include "dump.hpp"

TEST_CASE("citext, inet and jsonb are masked into the source's own schema, and verify agrees") {
    Link link(
        "CREATE EXTENSION citext; CREATE TABLE t (mail citext PRIMARY KEY, login text, ip inet UNIQUE, doc jsonb);"
        "CREATE UNIQUE INDEX ON t (login) WHERE login <> '';"
        "INSERT INTO t VALUES ('Ann@example.com', '', '192.0.2.1', '{\"to\": [{\"phone\": \"207\\t946 0958\"}]}'),"
        "('bo@example.com', '', '2001:db8::1/64', NULL)");
    into_own_dump(link);
    link.configure(
        "{source: t, exits: [{stock: mask, params: {key: k, columns: {mail: hash, login: hash, ip: hash, "
        "doc: {json: {'$.to[*].phone': phone}}}}}]}");
    link.expect(0);
    link.source.query("UPDATE t SET mail = 'ANN@example.com' WHERE ip = '192.0.2.1'");
    link.expect(0);
    link.expect(0, {"verify"});
    CHECK(link.target("SELECT mail, login, ip, doc #>> '{to,0,phone}' FROM t WHERE doc IS NOT NULL") ==
          "812b5e65283998e47b49||139.253.47.163|418\t365 5166");
}
