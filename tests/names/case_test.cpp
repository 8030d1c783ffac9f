#include <fmt/core.h>

#include <functional>
#include <string>

#include "fixtures.hpp"
#include "harness/project.hpp"

namespace {

/// A file of changes and a database of a server.
struct Site : harness::Project {
    explicit Site(servers::Server& server) : database(server.create_database()) {}

    [[nodiscard]] bool is_postgres() const { return database.url.starts_with("postgres"); }
    void set(const std::string& tables, const std::string& target_keys = "") const {
        const char* const type = is_postgres() ? "postgres" : "mysql";
        configure(fmt::format("target: {{type: {}, url: '{}', {}}}\ntables: [{}]\n", type, database.url, target_keys,
                              tables));
    }
    std::string sql(const std::string& statements) const {
        return database.query((is_postgres() ? "" : "SET sql_mode = 'ANSI_QUOTES'; ") + statements);
    }
    /// Each of the user's tables with its columns, in the order of their creation.
    [[nodiscard]] std::string columns(const std::string& table_pattern = "%") const {
        return sql(
            fmt::format("SELECT concat(table_name, '.', column_name) FROM information_schema.columns "
                        "WHERE table_schema = {} AND table_name NOT LIKE 'rowhook%' AND table_name LIKE '{}' "
                        "ORDER BY ordinal_position",
                        is_postgres() ? "current_schema()" : "database()", table_pattern));
    }
    std::string expect(int status, const std::string& command = "run") const {
        const harness::Finished finished = rowhook(command + " CONFIG");
        CHECK_STATUS(finished, status);
        return finished.out + finished.err;
    }

    servers::Database database;
};

void on_every_server(const std::function<void(Site&)>& body){SUBCASE("postgres"){Site site(servers::shared_postgres());
body(site);
}  // namespace
#ifdef ROWHOOK_WITH_MARIADB
SUBCASE("mariadb") {
    Site site(servers::shared_mariadb());
    body(site);
}
#endif
}

/// As GoldenGate tells of Oracle's tables: with no types, and in an update only some of the columns.
std::string oracle(const std::string& table, char operation, const std::string& images) {
    return fmt::format(R"({{"table":"HR.{}","op_type":"{}","op_ts":"2024-01-01 00:00:00.000000",{}}})"
                       "\n",
                       table, operation, images);
}

std::string new_policy(int id, const std::string& table = "POLICY") {
    return oracle(table, 'I', fmt::format(R"("after":{{"ID":{},"HOLDER":"ann","PREMIUM":5}})", id));
}

constexpr const char* policy = "CREATE TABLE policy (id int PRIMARY KEY, holder varchar(9), premium int);";
constexpr const char* defined =
    "schema: {key: [ID], columns: [{name: ID, type: int}, {name: HOLDER, type: text}, {name: PREMIUM, type: int}]}";

}  // namespace

TEST_CASE("a table and its columns find those that the target has in another case") {
    on_every_server([](Site& site) {
        site.sql(std::string(policy) + "INSERT INTO policy VALUES (1, 'old', 1)");
        site.set("{source: '*', new_columns: add}");
        site.changes(oracle("POLICY", 'U', R"("before":{"ID":1},"after":{"ID":1,"PREMIUM":2})") + new_policy(2));
        site.expect(0, "check");
        site.expect(0);
        site.more_changes(oracle("POLICY", 'D', R"("before":{"ID":2})") + new_policy(3));
        site.expect(0);
        CHECK(site.sql("SELECT * FROM policy ORDER BY id") == "1|old|2; 3|ann|5");
        CHECK(site.columns() == "policy.id; policy.holder; policy.premium");
    });
}

TEST_CASE("a column that the first change leaves out is matched when it comes") {
    on_every_server([](Site& site) {
        site.sql(std::string(policy) + "INSERT INTO policy VALUES (1, 'old', 1)");
        site.set("{source: Policy}");
        site.changes(oracle("Policy", 'U', R"("before":{"Id":1},"after":{"Id":1,"Premium":2})") +
                     oracle("Policy", 'I', R"("after":{"Id":2,"Holder":"ann","Premium":5})"));
        site.expect(0);
        CHECK(site.sql("SELECT * FROM policy ORDER BY id") == "1|old|2; 2|ann|5");
    });
}

TEST_CASE("masks and exits that run SQL work on a table in another case") {
    on_every_server([](Site& site) {
        site.sql("CREATE TABLE policy (id int PRIMARY KEY, holder varchar(9), premium int, deleted_at timestamp NULL)");
        site.set("{source: POLICY, exits: [{stock: mask, params: {columns: {HOLDER: redact}}}, {stock: soft_delete}]}");
        site.changes(new_policy(1));
        site.expect(0);
        site.more_changes(oracle("POLICY", 'D', R"("before":{"ID":1})") + new_policy(2));
        site.expect(0);
        CHECK(site.sql("SELECT id, holder FROM policy WHERE deleted_at IS NOT NULL") == "1|***");

        site.set("{source: POLICY, exclude: [PREMIUM], exits: [{stock: mask, params: {columns: {HOLDER: redact}}}]}");
        site.more_changes(new_policy(3));
        CHECK(site.run().status >= 8);
        CHECK(site.sql("SELECT count(*) FROM policy") == "2");
    });
}

TEST_CASE("two tables that a name could mean are a stop, until the entry chooses") {
    on_every_server([](Site& site) {
        site.sql(std::string(policy) + R"(CREATE TABLE "Policy" (id int PRIMARY KEY, holder text, premium int))");
        site.set("{source: '*'}");
        site.changes(new_policy(1));
        for (const char* command : {"check", "run"})
            CHECK_CONTAINS(site.expect(8, command), "could go into any of the target's tables Policy, policy");
        site.set("{source: POLICY, target: Policy}");
        site.expect(0);
        CHECK(site.sql(R"(SELECT count(*) FROM policy; SELECT count(*) FROM "Policy")") == "0; 1");
    });
}

TEST_CASE("two columns that a name could mean are a stop, and so are two names for one column") {
    Site site(servers::shared_postgres());
    site.sql(R"(CREATE TABLE policy (id int PRIMARY KEY, holder text, "Holder" text, premium int))");
    site.set(fmt::format("{{source: POLICY, {}}}", defined));
    site.changes(new_policy(1));
    CHECK_CONTAINS(site.expect(8), "the column HOLDER could be any of holder, Holder");
    site.set(fmt::format("{{source: POLICY, columns: {{Holder: HOLDER}}, {}}}", defined));
    site.expect(0);
    CHECK(site.sql("SELECT * FROM policy") == "1|NULL|ann|5");

    site.sql("CREATE TABLE t (id int, a int)");
    site.set("{source: t, new_columns: add}");
    site.more_changes(oracle("t", 'I', R"("after":{"id":1,"a":1,"A":2})"));
    CHECK_CONTAINS(site.run().err, "the target takes a and A for one column");
    CHECK(site.sql("SELECT * FROM t").empty());
}

TEST_CASE("a matched table is neither shared with its namesake nor left for a new one") {
    on_every_server([](Site& site) {
        site.sql(policy);
        site.set("{source: '*'}");
        site.changes(new_policy(1));
        site.expect(0);
        SUBCASE("a second source table") {
            site.more_changes(new_policy(2, "policy"));
            CHECK_CONTAINS(site.run().err, "HR.POLICY and HR.policy would share one target table");
        }
        SUBCASE("a second target table") {
            site.sql(R"(CREATE TABLE "POLICY" (id int PRIMARY KEY, holder text, premium int))");
            site.more_changes(new_policy(2));
            CHECK_CONTAINS(site.run().err, "`target: policy` to keep it there");
            CHECK(site.sql(R"(SELECT * FROM "POLICY")").empty());
        }
        CHECK(site.sql("SELECT id FROM policy") == "1");
    });
}

TEST_CASE("an owner's table is found in the schema of that name") {
    for (const char* source : {"'*'", "POLICY", "HR.POLICY"}) {
        CAPTURE(source);
        Site site(servers::shared_postgres());
        site.sql(std::string("CREATE SCHEMA hr; SET search_path = hr;") + policy);
        site.set(fmt::format("{{source: {}}}", source));
        site.changes(new_policy(1));
        site.expect(0);
        CHECK(site.sql("SELECT * FROM hr.policy") == "1|ann|5");
        CHECK(tables_of(site.database) == "hr/policy");
    }
}

TEST_CASE("name_case folds the names of what is created, and moves nothing that is there") {
    on_every_server([](Site& site) {
        const std::string entry = fmt::format("{{source: POLICY, columns: {{Fee: PREMIUM}}, {}}}", defined);
        site.set(entry, "name_case: lower");
        site.changes(new_policy(1));
        site.expect(0);
        for (const char* setting : {"name_case: upper", ""}) {
            site.set(entry, setting);
            site.more_changes(new_policy(*setting == 0 ? 3 : 2));
            site.expect(0);
        }
        CHECK(site.columns() == "policy.id; policy.holder; policy.Fee");
        CHECK(site.sql("SELECT count(holder) FROM policy") == "3");
    });
}

TEST_CASE("a PostgreSQL source is loaded, migrated and verified under other cases") {
    Link link(R"(CREATE TABLE "Policy" ("Id" int PRIMARY KEY, "Holder" varchar(9) NOT NULL, "Old" int, "Gone" int);
                 INSERT INTO "Policy" VALUES (1, 'ann', 1, 1))");
    link.into(servers::shared_postgres());
    SUBCASE("that the target has") {
        link.target("CREATE TABLE policy (id int PRIMARY KEY, holder varchar(9) NOT NULL, old int, gone int)");
    }
    SUBCASE("that name_case gives") {}
    const bool folds = tables_of(link.server_target).empty();
    link.targets = fmt::format("target: {{type: postgres, url: '{}', name_case: {}}}", link.server_target.url,
                               folds ? "lower" : "keep");
    link.configure("{source: '*', schema_changes: follow}");
    link.expect(0);
    link.source.query(R"(ALTER TABLE "Policy" ALTER "Holder" TYPE varchar(20), ALTER "Holder" DROP NOT NULL,
                             DROP "Gone", ADD "Extra" int DEFAULT 7;
                         ALTER TABLE "Policy" RENAME "Old" TO "New"; ALTER TABLE "Policy" RENAME TO "Cover";
                         INSERT INTO "Cover" VALUES (2, NULL, 2, 2), (3, 'a longer holder', 3, 3))");
    link.expect(0);
    CHECK(tables_of(link.server_target) == (folds ? "public/cover" : "public/Cover"));
    CHECK(link.target(folds ? "SELECT to_json(c) FROM cover c WHERE id = 1"
                            : R"(SELECT to_json(c) FROM "Cover" c WHERE id = 1)") ==
          (folds ? R"({"id":1,"holder":"ann","new":1,"extra":7})" : R"({"id":1,"holder":"ann","New":1,"Extra":7})"));
    link.expect(0, {"verify"});
}

TEST_CASE("a table that the target gains under a daemon is matched too") {
    on_every_server([](Site& site) {
        site.sql(policy);
        site.set(std::string("{source: '*', ") + defined + "}");
        site.changes(new_policy(1));
        const auto daemon = site.start("daemon CONFIG");
        REQUIRE(harness::eventually([&] { return site.sql("SELECT id FROM policy") == "1"; }));
        site.sql("CREATE TABLE claim (id int PRIMARY KEY, holder varchar(9), premium int)");
        site.more_changes(new_policy(2, "CLAIM"));
        CHECK(harness::eventually([&] { return site.sql("SELECT id FROM claim") == "2"; }));
        CHECK_LACKS(site.columns(), "CLAIM");
    });
}
