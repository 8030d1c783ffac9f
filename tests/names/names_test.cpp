#include <string>

#include "fixtures.hpp"
#include "harness/project.hpp"

namespace {

using servers::shared_postgres;

/// Leaves the target's books as a release that kept no placements wrote them.
void forget_placements(const servers::Database& target) {
    target.query("DELETE FROM rowhook_state WHERE name LIKE 'placement%'");
}

std::string wal2json(const std::string& schema, const std::string& table, int id) {
    return R"({"action":"I","schema":")" + schema + R"(","table":")" + table +
           R"(","columns":[{"name":"id","type":"integer","value":)" + std::to_string(id) + "}]}\n";
}

std::string canal(const std::string& database, int id) {
    return R"({"database":")" + database + R"(","table":"t","type":"INSERT","mysqlType":{"id":"int"},"data":[{"id":")" +
           std::to_string(id) + "\"}]}\n";
}

std::string into(const servers::Database& target, const std::string& tables) {
    return "target: {type: postgres, url: '" + target.url + "'}\ntables: [" + tables + "]\n";
}

}  // namespace

TEST_CASE("a table goes into its own schema of a dump, however it is listed") {
    for (const char* entry : {"{source: '*'}", "{source: auth.users}", "{source: users}"}) {
        CAPTURE(entry);
        Link link(auth_users + "INSERT INTO auth.users VALUES (1, 'a')");
        link.into(shared_postgres()).query(auth_users);
        link.configure(entry);
        link.expect(0);
        link.source.query("UPDATE auth.users SET v = 'b'");
        link.expect(0);
        CHECK(link.target("SELECT * FROM auth.users") == "1|b");
        CHECK(tables_of(link.server_target) == "auth/users");
    }
}

TEST_CASE("namesakes of two schemas are both copied, verified and refreshed") {
    for (const char* entries : {"{source: '*'}", "{source: auth.users}, {source: public.users}"}) {
        CAPTURE(entries);
        Link link(auth_users + public_users +
                  "INSERT INTO auth.users VALUES (1, 'a'); INSERT INTO users VALUES (1, 'p')");
        link.into(shared_postgres());
        link.configure(entries);
        link.expect(0);
        CHECK_CONTAINS(link.target("SELECT part FROM rowhook_bookmarks"), "public.users into main.users");
        link.target("DELETE FROM auth.users; INSERT INTO users VALUES (2, 'extra')");
        link.expect(4, {"verify"});
        link.expect(0, {"refresh", "--table", "public.users"});
        link.rowhook({"verify", "--repair"});
        CHECK(link.target("SELECT * FROM auth.users UNION ALL SELECT * FROM public.users") == "1|a; 1|p");
    }
}

TEST_CASE("the cascades of a table in another schema do not act twice") {
    const std::string schema =
        auth_users + public_users +
        "CREATE TABLE auth.keys(id int PRIMARY KEY, owner int REFERENCES auth.users ON DELETE CASCADE);";
    Link link(schema + "INSERT INTO auth.users VALUES (1, 'a'), (2, 'b'); INSERT INTO auth.keys VALUES (1, 1), (2, 2)");
    link.into(shared_postgres()).query(schema);
    link.expect(0);
    link.source.query("DELETE FROM auth.users WHERE id = 1");
    link.expect(0);
    CHECK(link.target("SELECT * FROM auth.keys") == "2|2");
}

TEST_CASE("target takes a pattern") {
    Link link("CREATE TABLE a(id int PRIMARY KEY); CREATE TABLE b(id int PRIMARY KEY); INSERT INTO a VALUES (1)");
    link.into(shared_postgres());
    link.configure("{source: '*', target: 'auth.*'}, {source: '*', target: 'raw_*.old_*'}");
    link.expect(0);
    CHECK(tables_of(link.server_target) == "auth/a; auth/b; raw_public/old_a; raw_public/old_b");
    link.target("INSERT INTO auth.a VALUES (2)");
    link.expect(4, {"verify", "--table", "auth.a"});

    link.target("CREATE TABLE auth.\"*\"(id int)");
    CHECK_CONTAINS(link.expect(8), "a table named auth.*");
}

TEST_CASE("names keep their dots, quotes and capitals") {
    Link link(R"(CREATE SCHEMA "My.App"; CREATE SCHEMA "a"; CREATE SCHEMA """q";
        CREATE TABLE "My.App"."T ""1"(id int PRIMARY KEY); CREATE TABLE a."b.c"(id int PRIMARY KEY);
        CREATE TABLE public."a.d"(id int PRIMARY KEY); CREATE TABLE """q".t(id int PRIMARY KEY);
        INSERT INTO "My.App"."T ""1" VALUES (1); INSERT INTO a."b.c" VALUES (2); INSERT INTO "a.d" VALUES (3))");
    link.into(shared_postgres());
    link.expect(0);
    CHECK(tables_of(link.server_target) == tables_of(link.source));
    link.expect(0, {"verify"});
}

TEST_CASE("the target's search_path says where bare names go, and they stay bare") {
    Link link(auth_users + "CREATE TABLE t(id int PRIMARY KEY)");
    const servers::Database& target = link.into(shared_postgres());
    target.query("CREATE SCHEMA auth; ALTER DATABASE " + target.name + " SET search_path = auth");
    link.expect(0);
    CHECK(tables_of(target) == "auth/t; auth/users");
    CHECK_CONTAINS(link.target("SELECT part FROM rowhook_bookmarks"), "auth.users into main.users");
}

TEST_CASE("a schema that may not be created is refused before the slot") {
    Link link(auth_users);
    const servers::Database& target = link.into(shared_postgres());
    link.targets = "target: {type: postgres, url: '" + url_for_new_role(target, "modest") + "'}";
    target.query("GRANT ALL ON SCHEMA public TO modest");
    link.configure("{source: '*'}");
    CHECK_CONTAINS(link.expect(8, {"check"}), "has no schema auth");
    link.expect(8);
    CHECK(link.of_slot("slot_name").empty());
}

TEST_CASE("in the source's own database no table is written into itself, and no copy is copied") {
    Link link(auth_users + "INSERT INTO auth.users VALUES (1, 'a')");
    link.targets = "target: {type: postgres, url: '" + link.url + "'}";
    link.configure("{source: '*'}");
    CHECK_CONTAINS(link.expect(8), "into itself");
    link.configure("{source: '*', target: 'copy.*'}");
    CHECK_CONTAINS(link.expect(8), "would take the copy copy.users");
    link.configure("{source: '*', except: ['copy.*'], target: 'copy.*'}");
    link.expect(0);
    link.expect(0);
    CHECK(link.source.query("SELECT * FROM copy.users") == "1|a");
}

TEST_CASE("except leaves tables out of a glob, with their partitions") {
    Link link(auth_users + public_users +
              "CREATE TABLE log(id int PRIMARY KEY) PARTITION BY RANGE (id);"
              "CREATE TABLE log_1 PARTITION OF log DEFAULT; INSERT INTO log VALUES (1)");
    link.into(shared_postgres());
    link.configure("{source: '*', except: [log_1]}");
    CHECK_CONTAINS(link.expect(8), "a partition of public.log");
    link.configure("{source: users, except: [log]}");
    CHECK_CONTAINS(link.expect(8), "`except` leaves tables out of a glob");
    link.configure("{source: '*', except: [logs, 'auth.*']}");
    CHECK_CONTAINS(link.expect(8), "did you mean log?");
    link.configure("{source: '*', except: [log, 'auth.*', lgo]}");
    CHECK_CONTAINS(link.expect(0), "`except` names lgo");
    link.source.query("INSERT INTO log VALUES (2); INSERT INTO auth.users VALUES (1, 'a')");
    link.expect(0);
    CHECK(tables_of(link.server_target) == "public/users");
}

TEST_CASE("a table is cleared, written and verified without the tables that inherit from it") {
    const std::string schema =
        "CREATE TABLE t(id int PRIMARY KEY, v text); CREATE TABLE kid(PRIMARY KEY (id)) INHERITS (t);";
    Link link(schema +
              "INSERT INTO t SELECT n, 't' FROM generate_series(1, 200) n;"
              "INSERT INTO kid SELECT n, 'kid' FROM generate_series(1, 201) n");
    link.into(shared_postgres()).query(schema);
    const auto require_equal = [&] {
        const std::string rows = "SELECT tableoid::regclass::text, v, count(*) FROM t GROUP BY 1, 2 ORDER BY 1, 2";
        CHECK(link.target(rows) == link.source.query(rows));
    };
    link.expect(0);
    require_equal();
    link.source.query("UPDATE ONLY t SET v = 'new'; DELETE FROM ONLY t WHERE id > 100");
    link.expect(0);
    require_equal();
    link.expect(0, {"verify"});
    link.target("INSERT INTO t VALUES (201, 'extra')");
    link.rowhook({"verify", "--repair"});
    require_equal();
    link.expect(0, {"refresh", "--table", "t"});
    require_equal();
    link.source.query("TRUNCATE ONLY t");
    link.expect(0);
    CHECK(link.target("SELECT v, count(*) FROM t GROUP BY 1") == "kid|201");
}

TEST_CASE("two source tables that the target takes for one are refused, unless they are merged by name") {
    Link link(auth_users + public_users + R"(CREATE TABLE "Users"(id int PRIMARY KEY, v text);
        INSERT INTO auth.users VALUES (1, 'a'); INSERT INTO users VALUES (2, 'p'))");
    for (const char* entries :
         {"{source: 'public.*'}", "{source: auth.users}, {source: public.users}", "{source: 'auth.*'}, {source: Users}",
          "{source: auth.users, target: one}, {source: public.users, target: One}"}) {
        CAPTURE(entries);
        link.configure(entries);
        for (const char* command : {"check", "run"})
            CHECK_CONTAINS(link.expect(8, {command}), "would share one target");
    }
    CHECK(link.of_slot("slot_name").empty());
    link.configure("{source: '*.users', target: users}");
    link.expect(0);
    CHECK(link.target("SELECT id FROM users ORDER BY 1") == "1; 2");
}

TEST_CASE("a namesake in a file is refused in a later run too") {
    harness::Project project;
    project.configure("tables: [{source: '*'}]\n");
    project.changes(wal2json("public", "t", 1));
    CHECK_STATUS(project.run(), 0);
    project.more_changes(wal2json("public", "T", 2));
    const harness::Finished refused = project.run();
    CHECK(refused.status >= 8);
    CHECK_CONTAINS(refused.err, "public.t and public.T");
    CHECK(project.query("SELECT id FROM t") == "1");
}

TEST_CASE("a subscription that has been loading elsewhere stops, and names the setting") {
    Link link(auth_users + "INSERT INTO auth.users VALUES (1, 'a')");
    link.into(shared_postgres()).query(auth_users);
    link.configure("{source: auth.users, target: users}");
    link.expect(0);
    forget_placements(link.server_target);
    link.source.query("INSERT INTO auth.users VALUES (2, 'b')");

    link.configure("{source: auth.users}");
    for (const char* command : {"check", "run", "refresh"})
        CHECK_CONTAINS(link.expect(8, {command}), "`target: users` on this entry to keep it there");
    CHECK(link.rowhook({"verify", "--repair"}).status >= 8);
    link.configure("{source: '*'}");
    CHECK_CONTAINS(link.expect(8), "`target: \"*\"` on this entry to keep it there");
    link.configure("{source: '*', target: '*'}");
    link.expect(0);
    CHECK(link.target("SELECT count(*) FROM auth.users UNION ALL SELECT count(*) FROM users") == "0; 2");
}

TEST_CASE("an older subscription takes a new namesake of a table that it has loaded") {
    Link link(public_users);
    link.into(shared_postgres());
    link.expect(0);
    forget_placements(link.server_target);
    link.source.query(auth_users);
    link.expect(0);
    CHECK(tables_of(link.server_target) == "auth/users; public/users");
}

TEST_CASE("events from PostgreSQL keep their schema, unless they have been written elsewhere") {
    const servers::Database target = shared_postgres().create_database();
    harness::Project project;
    project.configure(into(target, "{source: '*'}"));
    project.changes(wal2json("public", "t", 1) + wal2json("auth", "t", 2));
    CHECK_STATUS(project.run(), 0);
    CHECK(tables_of(target) == "auth/t; public/t");

    const servers::Database older = shared_postgres().create_database();
    project.configure(into(older, "{source: '*', target: t}"));
    project.changes(wal2json("auth", "t", 1));
    CHECK_STATUS(project.run(), 0);
    forget_placements(older);
    project.configure(into(older, "{source: '*'}"));
    project.more_changes(wal2json("auth", "t", 2));
    const harness::Finished stopped = project.run();
    CHECK(stopped.status >= 8);
    CHECK_CONTAINS(stopped.err, "to keep it there");
    CHECK(tables_of(older) == "public/t");
}

TEST_CASE("a MySQL database becomes no schema, and a schema that appears later starts no second copy") {
    const servers::Database target = shared_postgres().create_database();
    target.query("CREATE SCHEMA crm");
    harness::Project project;
    project.configure(into(target, "{source: '*'}"));
    project.changes(canal("shop", 1) + canal("crm", 2));
    CHECK_STATUS(project.run(), 0);
    CHECK(tables_of(target) == "crm/t; public/t");

    target.query("CREATE SCHEMA shop");
    project.more_changes(canal("shop", 3));
    const harness::Finished stopped = project.run();
    CHECK(stopped.status >= 8);
    CHECK_CONTAINS(stopped.err, "second copy in shop.t");
    CHECK(tables_of(target) == "crm/t; public/t");
}
