#include <algorithm>
#include <csignal>
#include <sstream>
#include <string>
#include <utility>

#include "fixtures.hpp"
#include "harness/project.hpp"

namespace {

using servers::shared_postgres;

constexpr const char* typo = "exits: [{stock: mask, params: {columns: {emial: redact}}}]";

bool logs(const harness::Process& daemon, const std::string& text) {
    return harness::eventually([&] { return harness::contains(daemon.err_so_far(), text); });
}

}  // namespace

TEST_CASE("what check refuses, the others refuse before they make a slot or a table") {
    Link link("CREATE TABLE a(id int PRIMARY KEY); CREATE TABLE t(id int PRIMARY KEY, email text)");
    link.into(shared_postgres());
    const std::pair<std::string, const char*> cases[] = {{typo, "emial"}, {"key: [email]", "finding a row by email"}};
    for (const auto& one : cases) {
        link.configure("{source: a}, {source: t, " + one.first + "}");
        for (const char* command : {"check", "run", "daemon", "refresh"}) {
            CAPTURE(command);
            CHECK_CONTAINS(link.expect(8, {command}), one.second);
        }
    }
    CHECK(link.of_slot("slot_name").empty());
    CHECK(tables_of(link.server_target, true).empty());
}

TEST_CASE("check tells of rows that are in the way of a load, which a refresh replaces") {
    Link link(public_users);
    link.into(shared_postgres()).query(public_users + "INSERT INTO users VALUES (1, 'old')");
    for (const char* command : {"check", "run"}) CHECK_CONTAINS(link.expect(8, {command}), "already has rows");
    CHECK(tables_of(link.server_target, true) == "public/users");
    link.expect(0, {"refresh"});
    link.expect(0, {"check"});
}

TEST_CASE("a first run from a file is refused before it makes a table") {
    harness::Project project;
    project.configure(std::string("tables: [{source: '*', ") + typo + "}]\n");
    project.changes(
        R"({"action":"I","schema":"public","table":"t","columns":[{"name":"email","type":"text","value":"a"}]})"
        "\n");
    CHECK_STATUS(project.rowhook("check CONFIG"), 8);
    CHECK_STATUS(project.run(), 8);
    CHECK(project.query("SELECT name FROM sqlite_master").empty());
}

TEST_CASE("a published table with no key is a warning to check, a start and a reload") {
    Link link("CREATE TABLE log(n int); CREATE TABLE t(id int PRIMARY KEY, email text)");
    CHECK_CONTAINS(link.expect(0, {"check"}), "public.log has no key");
    const auto daemon = link.start({"daemon"});
    REQUIRE(logs(*daemon, "following its source"));
    CHECK_CONTAINS(daemon->err_so_far(), "public.log has no key");
    link.configure("{source: '*'}", "", ", patience: 30s");
    daemon->signal(SIGHUP);
    REQUIRE(logs(*daemon, "has taken over"));

    link.configure("{source: '*'}, {source: t, key: [email]}");
    daemon->signal(SIGHUP);
    REQUIRE(logs(*daemon, "the reload is refused"));
    link.source.query("INSERT INTO log VALUES (1)");
    CHECK(link.reaches("SELECT n FROM log", "1"));
    stop(*daemon);
}

TEST_CASE("a right that only a finished load needed is a warning") {
    Link link("CREATE TABLE t(id int PRIMARY KEY); CREATE TABLE quiet(id int PRIMARY KEY)");
    link.url = url_for_new_role(link.source, "loader");
    link.source.query("ALTER ROLE loader REPLICATION");
    link.configure("{source: '*'}");
    CHECK_CONTAINS(link.expect(8), "GRANT SELECT ON public.quiet, public.t TO loader;");
    CHECK(link.of_slot("slot_name").empty());
    link.source.query("GRANT SELECT ON quiet, t TO loader");
    link.expect(0);

    link.source.query("REVOKE SELECT ON t FROM loader; INSERT INTO t VALUES (1)");
    for (const char* command : {"check", "run"}) CHECK_CONTAINS(link.expect(0, {command}), "may not read");
    CHECK(link.target("SELECT id FROM t") == "1");
}

TEST_CASE("on 140 tables check prints a few lines and the exceptions") {
    Link link(
        "DO $$ BEGIN FOR n IN 1..139 LOOP EXECUTE format('CREATE TABLE t%s(id int PRIMARY KEY)', n); END LOOP; END $$;"
        "CREATE TABLE odd(n int)");
    const auto lines = [](const std::string& text) { return std::count(text.begin(), text.end(), '\n'); };
    const std::string printed = link.expect(0, {"check"});
    CHECK(lines(printed) < 10);
    CHECK_CONTAINS(printed, "139 tables");
    CHECK_CONTAINS(printed, "public.odd");
    CHECK(lines(link.expect(0, {"check", "--all"})) > 140);
    link.configure(std::string("{source: '*', ") + typo + "}");
    CHECK(lines(link.expect(8, {"check"})) < 15);
}

TEST_CASE("Pagila passes into its own dump") {
    const auto path = harness::public_data("pagila/pagila-schema.sql");
    if (!path) return;
    std::istringstream dump(harness::read_file(*path));
    std::string schema;
    for (std::string line; std::getline(dump, line);) {
        if (!harness::contains(line, "OWNER TO")) schema += line + "\n";
    }
    Link link(schema);
    link.into(shared_postgres()).query(schema);
    const std::string printed = link.expect(0, {"check"});
    CHECK_LACKS(printed, "(new)");
    link.expect(0);
}

TEST_CASE("under `test --target` an exit is told of that database") {
    harness::Project project;
    const auto passes_as = [&](const std::string& type, const std::string& option) {
        project.write("cases.yaml",
                      "source: t\nschema: {key: [id], columns: [{name: id, type: integer}, {name: v, type: text}]}\n"
                      "exit: {library: '" +
                          harness::exit_library("names_target_type") +
                          "'}\n"
                          "cases:\n  - {insert: {id: 1}, expect: {final: {v: " +
                          type + "}}}\n");
        CHECK_STATUS(project.rowhook("test " + project.path("cases.yaml") + option), 0);
    };
    passes_as("sqlite", "");
    passes_as("postgres", " --target " + shared_postgres().create_database().url);
#ifdef ROWHOOK_WITH_MARIADB
    passes_as("mariadb", " --target " + servers::shared_mariadb().create_database().url);
#endif
}
