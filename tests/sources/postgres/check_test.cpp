#include "link.hpp"

namespace {

constexpr const char* orders = "CREATE TABLE orders(id int PRIMARY KEY, code int NOT NULL, amount int);";

/// Runs each statement that the findings offer.
void follow_advice(const Link& link, const std::string& printed) {
    for (std::size_t end = printed.find(";`"); end != std::string::npos; end = printed.find(";`", end + 1)) {
        const std::size_t start = printed.rfind('`', end) + 1;
        link.source.query(printed.substr(start, end - start));
    }
}

}  // namespace

TEST_CASE("check prints the SQL that mends what it finds") {
    struct Case {
        std::string setup;
        std::string tables;
        const char* finding;
        int status = 8;
    };
    const std::string classic =
        "{source: orders, schema: {key: [id], columns: [{name: id, type: integer}, {name: code, type: integer}, {name: "
        "amount, type: integer}]}, "
        "exits: [{kind: classic, function: accept_all, points: all, library: '" +
        harness::exit_library("postgres_classic") + "'}]}";
    const Case cases[] = {
        {"CREATE PUBLICATION another", "{source: orders}", "CREATE PUBLICATION pub FOR TABLE public.orders;"},
        {"CREATE PUBLICATION pub", "{source: public.orders}", "ALTER PUBLICATION pub ADD TABLE public.orders;"},
        {"CREATE TABLE \"Log\"(n int)", "{source: '*'}", "public.Log has no key", 0},
        {"", "{source: orders, key: [code]}", "finding a row by code"},
        {"", "{source: orders, mapping: summarize, key: [code], accumulate: {total: amount}}", "summarize"},
        {"", classic, "classic exit accept_all"},
    };
    for (const Case& one : cases) {
        Link link(orders + one.setup);
        link.configure(one.tables);
        const std::string printed = link.expect(one.status, {"check"});
        CHECK_CONTAINS(printed, one.finding);
        follow_advice(link, printed);
        CHECK_LACKS(link.expect(0, {"check"}), "on the source");
        CHECK(link.of_slot("slot_name").empty());
    }
}

TEST_CASE("check lists every right that the user lacks, and with just those a run works") {
    Link link("CREATE SCHEMA shop; SET search_path = shop;" + std::string(orders) +
              "INSERT INTO orders VALUES (1, 1, 1); ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE ROLE reader "
              "LOGIN PASSWORD '" +
              servers::Server::password + "'");
    link.url.replace(link.url.find(servers::Server::user), std::string_view(servers::Server::user).size(), "reader");
    link.configure("{source: orders}");
    CHECK_CONTAINS(link.expect(8), "ALTER ROLE reader REPLICATION");
    const std::string printed = link.expect(8, {"check"});
    for (const char* sql : {"REPLICATION", "GRANT USAGE ON SCHEMA shop", "GRANT SELECT ON shop.orders", "BYPASSRLS"})
        CHECK_CONTAINS(printed, sql);
    follow_advice(link, printed);
    link.expect(0, {"check"});
    link.expect(0);
    CHECK(link.target("SELECT id FROM orders") == "1");

    link.source.query("ALTER ROLE reader NOBYPASSRLS");
    link.expect(12, {"refresh"});
    CHECK(link.target("SELECT id FROM orders") == "1");
}

TEST_CASE("check finds a server that is not set up for logical replication") {
    const auto server = servers::start_postgres({"max_replication_slots=0"});
    const Link link(orders, *server);
    const std::string printed = link.expect(8, {"check"});
    CHECK_CONTAINS(printed, "ALTER SYSTEM SET wal_level = logical;");
    CHECK_CONTAINS(printed, "ALTER SYSTEM SET max_replication_slots = 10;");
    CHECK_CONTAINS(link.expect(8), "wal_level");
}

TEST_CASE("check compares the source's types with the target's, and tells what the publication leaves out") {
    Link link(std::string(orders) + "CREATE PUBLICATION pub FOR ALL TABLES WITH (publish = 'insert, update')");
    link.into(servers::shared_postgres()).query("CREATE TABLE orders(id int PRIMARY KEY, code int, amount smallint)");
    const std::string printed = link.expect(0, {"check"});
    CHECK_CONTAINS(printed, "orders.amount is smallint");
    CHECK_CONTAINS(printed, "leaves out deletes, truncates");
}

TEST_CASE("a wrong password is not shown") {
    Link link(orders);
    link.url.insert(link.url.find('@'), "-wrong");
    link.configure("{source: orders}");
    for (const char* command : {"run", "check", "refresh"}) CHECK_CONTAINS(link.expect(8, {command}), "cannot connect");
}

TEST_CASE("check names a full identity under which the source refuses updates") {
    const bool has_18 = std::stoi(Link("").source.query("SHOW server_version_num")) >= 180000;
    const std::string generated = "ALTER TABLE orders ADD twice int GENERATED ALWAYS AS (amount * 2) STORED;";
    std::vector<std::pair<std::string, bool>> cases = {{"CREATE PUBLICATION pub FOR TABLE orders (id, code)", true},
                                                       {generated, has_18}};
    if (has_18)
        cases.emplace_back(
            generated + "CREATE PUBLICATION pub FOR TABLE orders WITH (publish_generated_columns = stored)", false);
    for (const auto& one : cases) {
        CAPTURE(one.first);
        Link link(std::string(orders) +
                  "ALTER TABLE orders REPLICA IDENTITY FULL; INSERT INTO orders VALUES (1, 1, 1);" + one.first);
        link.configure("{source: orders}");
        const std::string printed = link.expect(0, {"check"});
        if (one.second) {
            CHECK_CONTAINS(printed, "the publication leaves out");
            CHECK_THROWS(link.source.query("UPDATE orders SET amount = 2"));
            continue;
        }
        link.expect(0);
        link.source.query("UPDATE orders SET amount = 2");
        link.expect(0);
        CHECK(link.target("SELECT * FROM orders") == (has_18 ? "1|1|2|4" : "1|1|2"));
    }
}
