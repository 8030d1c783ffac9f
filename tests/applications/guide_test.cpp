#include <regex>

#include "dump.hpp"

TEST_CASE("the guide leads from an empty server to a masked copy that the application runs on") {
    const servers::Database source = servers::shared_postgres().create_database();
    source.query(
        "CREATE TABLE customers(id serial PRIMARY KEY, name text, email text UNIQUE, orders int DEFAULT 0);"
        "CREATE SCHEMA sales; CREATE TABLE sales.orders(id serial PRIMARY KEY, customer int REFERENCES customers ON "
        "DELETE CASCADE);"
        "CREATE FUNCTION count_order() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE customers SET orders = "
        "orders "
        "+ 1 WHERE id = NEW.customer; RETURN NULL; END $$;"
        "CREATE TRIGGER count_order AFTER INSERT ON sales.orders FOR EACH ROW EXECUTE FUNCTION count_order()");
    const char* const an_order =
        "WITH new AS (INSERT INTO customers(name, email) VALUES ('Secret', 'secret' || clock_timestamp()) RETURNING "
        "id) "
        "INSERT INTO sales.orders(customer) SELECT id FROM new";

    const std::unique_ptr<servers::Server> empty = servers::start_postgres();
    const servers::Database first = empty->create_database();
    const servers::Database staging{empty.get(), "staging", first.url.substr(0, first.url.rfind('/')) + "/staging"};

    const harness::Scratch folder;
    const std::string page = harness::read_file(harness::source_path("docs/staging-copy.md"));
    const std::regex block("```(sh|yaml)\n([^`]*)```");
    std::string script;
    int orders = 0;
    for (std::sregex_iterator found(page.begin(), page.end(), block), end; found != end; ++found) {
        const std::string text = (*found)[2];
        // The application runs until the guide says to stop it.
        if (!harness::contains(text, "kill ") && !harness::contains(script, "kill "))
            script += fmt::format("psql -q \"$SOURCE_URL\" -c \"{}\" # {}\n", an_order, ++orders);
        script += (*found)[1] == "yaml" ? "cat >rowhook.yaml <<'END'\n" + text + "END\n" : text;
        if (harness::contains(text, "daemon")) script += "trap 'jobs -p | xargs -r kill' EXIT; sleep 1\n";
    }
    shell(script,
          {folder.folder(), "", {"SOURCE_URL=" + source.url, "SERVER_URL=" + first.url, "TARGET_URL=" + staging.url}});

    REQUIRE(orders >= 4);
    CHECK(staging.query(
              "SELECT count(*), sum(orders), count(*) FILTER (WHERE name || email ILIKE '%secret%') FROM customers") ==
          fmt::format("{0}|{0}|0", orders));
    CHECK(source.query("SELECT count(*) FROM pg_replication_slots WHERE database = current_database()") == "0");
    staging.query(an_order);
    CHECK(staging.query("SELECT max(id), sum(orders) FROM customers") == fmt::format("{0}|{0}", orders + 1));
}
