#include <sstream>
#include <string>
#include <vector>

#include "fixtures.hpp"

namespace {

using servers::shared_postgres;

struct Folder : harness::Scratch {
    std::string expect(int status, std::vector<std::string> words) const {
        words.insert(words.begin(), harness::build_path("bin/rowhook"));
        const harness::Finished finished = harness::run(words, {folder(), "", environment});
        const std::string printed = finished.out + finished.err;
        REQUIRE_MESSAGE(finished.status == status, printed);
        CHECK_LACKS(printed, servers::Server::password);
        return printed;
    }

    std::vector<std::string> environment;
};

void run_printed_sql(const servers::Database& source, const std::string& printed) {
    std::istringstream lines(printed);
    for (std::string line; std::getline(lines, line);) {
        if (line.ends_with(';')) source.query(line);
    }
}

}  // namespace

TEST_CASE("what init writes from a database runs, once its SQL has been run") {
    Link link(auth_users + public_users + R"(CREATE PUBLICATION unrelated;
        CREATE TABLE "Users"(n int); INSERT INTO "Users" VALUES (1); CREATE UNLOGGED TABLE cache(n int);
        CREATE TABLE log(n int) PARTITION BY RANGE (n); CREATE TABLE log_1 PARTITION OF log DEFAULT;
        ALTER TABLE auth.users ENABLE ROW LEVEL SECURITY)");
    const std::string url = url_for_new_role(link.source, "newcomer");
    Folder folder;
    const std::string printed = folder.expect(0, {"init", url});
    CHECK_CONTAINS(printed, "4 tables");
    CHECK_CONTAINS(printed, "public.cache is left out");
    CHECK_CONTAINS(printed, "export SOURCE_URL");
    CHECK_LACKS(folder.read("rowhook.yaml"), servers::Server::password);
    CHECK(link.source.query("SELECT pubname FROM pg_publication") == "unrelated");

    folder.environment = {"SOURCE_URL=" + url};
    folder.expect(8, {"check", "rowhook.yaml"});
    run_printed_sql(link.source, printed);
    folder.expect(0, {"check", "rowhook.yaml"});
    folder.expect(0, {"run", "rowhook.yaml"});
    link.source.query("UPDATE \"Users\" SET n = 2; INSERT INTO log VALUES (1); DELETE FROM log");
    folder.expect(0, {"run", "rowhook.yaml"});
    folder.expect(0, {"verify", "rowhook.yaml"});

    // A second copy needs nothing more of the source, but a slot of its own.
    const servers::Database target = shared_postgres().create_database();
    folder.environment.push_back("TARGET_URL=" + target.url);
    CHECK_LACKS(folder.expect(0, {"init", url, "--dir", "second", "--target", target.url}), "Run this");
    CHECK_LACKS(folder.read("second/rowhook.yaml"), servers::Server::password);
    folder.expect(0, {"run", "second/rowhook.yaml"});
    CHECK(tables_of(target) == "auth/users; public/Users; public/log; public/users");
    CHECK(link.source.query("SELECT count(*) FROM pg_replication_slots WHERE database = current_database()") == "2");
}

TEST_CASE("init writes a URL only where it has no password, and nothing where it fails") {
    const Link link(public_users);
    const std::string password = servers::Server::password;
    std::string bare = link.url;
    bare.erase(bare.find(":" + password), password.size() + 1);
    Folder folder;
    folder.expect(0, {"init", bare + "?password=" + password, "--dir", "a"});
    CHECK_LACKS(folder.read("a/rowhook.yaml"), password);
    CHECK_CONTAINS(folder.expect(8, {"init", "oracle://me:" + password + "@127.0.0.1/db"}), "postgres://");
    CHECK_CONTAINS(folder.expect(8, {"init", shared_postgres().create_database().url}), "no table");
    CHECK_FALSE(folder.exists("rowhook.yaml"));

    folder.environment = {"PGPASSWORD=" + password};
    CHECK_CONTAINS(folder.expect(0, {"init", bare, "--json"}),
                   "CREATE PUBLICATION rowhook_main FOR TABLE public.users;");
    CHECK_CONTAINS(folder.read("rowhook.yaml"), bare);
}
