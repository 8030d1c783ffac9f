#include <regex>

#include "applications/dump.hpp"
#include "people.hpp"

TEST_CASE_FIXTURE(People, "under privacy: strict every column is declared, and check shows how") {
    changes(person(1, {"email", "ssn", "note"}));
    const std::string hidden = mask("email: hash") + ", exclude: [ssn], ";
    entry(hidden + "clear: [id]", "privacy: strict");
    CHECK_SAYS(expect(8), "public.t has undeclared columns: note");
    CHECK_SAYS(expect(8, "check CONFIG --json"), R"("column":"note","treatment":"undeclared")");

    entry(hidden + "clear: [id, note]", "privacy: strict\nnew_columns: ignore", "{source: u, clear: [id]}");
    const std::string table = std::regex_replace(expect(0, "check CONFIG"), std::regex(" +"), " ");
    for (const char* line : {"id clear", "email masked: hash", "ssn excluded", "note clear"})
        CHECK_CONTAINS(table, fmt::format("shop public.t t {}\n", line));
    CHECK_CONTAINS(
        expect(0, "check CONFIG --json"),
        R"({"subscription":"shop","source":"public.t","target":"t","column":"email","treatment":"masked","detail":"hash"})");
    expect(0);

    // Also in a table that hides nothing.
    more_changes(person(1, {"email"}, "u"));
    CHECK_SAYS(expect_stop(), "public.u has undeclared columns: email");
    CHECK_FALSE(leaks());
}

TEST_CASE("init proposes masks as guesses, which work once they are uncommented") {
    Link link(R"(CREATE TABLE users (id int PRIMARY KEY, name text, "homeEmail" varchar(80) UNIQUE, email_status text,
                 phone_number text, date_of_birth date, last_ip inet, password_hash text, card_number text);
                 CREATE TABLE products (id int PRIMARY KEY, name text, email_count int);
                 CREATE SCHEMA old; CREATE TABLE old.users (id int PRIMARY KEY, email text);
                 INSERT INTO users VALUES (1, 'SECRET', 'SECRET@x', 'ok', '555 0100 200', '1990-01-02', '10.0.0.1', 'SECRET',
                 '4111111111111111'); INSERT INTO old.users VALUES (1, 'SECRET@x'); INSERT INTO products VALUES (1, 'pen', 0))");
    People site;
    site.environment = {"SOURCE_URL=" + link.url, "MASK_KEY=one"};
    const std::string init = "init " + link.url + " --subscription " + link.slot;
    const std::string unpublished = site.expect(0, init + " --json --dir first");
    for (const char* guess : {R"("name","method":"name")", R"("homeEmail","method":"email")",
                              R"("phone_number","method":"phone")", R"("date_of_birth","method":"date_shift")",
                              R"("last_ip","method":"hash")", R"("card_number","method":"card")"})
        CHECK_CONTAINS(unpublished, fmt::format(R"({{"table":"public.users","column":{}}})", guess));
    CHECK(occurrences(unpublished, "\"method\"") == 8);

    link.source.query("CREATE PUBLICATION rowhook_" + link.slot + " FOR ALL TABLES");
    CHECK_SAYS(site.expect(0, init), "masks for 8 columns, as guesses");
    const std::string proposed = site.read("rowhook.yaml");
    CHECK(proposed == site.read("first/rowhook.yaml"));
    CHECK(occurrences(proposed, "# a guess") == 8);
    site.expect(0, "check CONFIG");
    site.write("rowhook.yaml", std::regex_replace(proposed, std::regex("\n#"), "\n"));
    site.expect(0);
    CHECK(site.sql("SELECT email_status, (SELECT name FROM products) FROM public_users") == "ok|pen");
    CHECK_FALSE(site.leaks());
}

TEST_CASE("Pagila is masked under privacy: strict into its own dump, and its joins give the source's counts") {
    const auto folder = harness::public_data("pagila");
    if (!folder) return;
    Link link("");
    load_pagila(link, *folder);
    const auto entry = [](const char* table, const char* columns, const char* clear, const char* more = "") {
        return fmt::format("{{source: public.{}, {}, clear: [last_update, {}], {}}}, ", table, mask(columns), clear,
                           more);
    };
    const std::string tables =
        entry("customer",
              "customer_id: hash, address_id: hash, first_name: name, last_name: name, email: email, "
              "create_date: {date_shift: {subject: customer_id}}",
              "store_id, activebool, active") +
        entry("staff",
              "address_id: hash, first_name: name, last_name: name, email: email, username: hash, password: null",
              "staff_id, store_id, active", "exclude: [picture]") +
        entry("address", "address_id: hash, address: redact, address2: null, postal_code: digits, phone: phone",
              "district, city_id") +
        entry("store", "address_id: hash", "store_id, manager_staff_id") +
        entry("rental", "customer_id: hash", "rental_id, rental_date, return_date, inventory_id, staff_id");
    const std::string films =
        "{source: '*', clear: ['*_id', last_update, first_name, last_name, name, city, country, title, "
        "description, release_year, 'rental_*', length, replacement_cost, rating, special_features, fulltext]}";
    link.configure(tables + films, "", ", privacy: strict");
    const std::string problems = link.expect(8, {"check"});
    CHECK_CONTAINS(problems, "public.payment has undeclared columns: amount, payment_date");
    CHECK_CONTAINS(problems, "public.payment.customer_id refers to public.customer.customer_id");

    link.configure(
        tables + entry("payment", "customer_id: hash", "payment_id, staff_id, rental_id, amount, payment_date") + films,
        "", ", privacy: strict");
    CHECK_OMITS(link.expect(0, {"check"}), "undeclared");
    link.expect(0);
    link.source.query(
        "UPDATE customer SET email = 'new.' || email, address_id = address_id + 1 WHERE customer_id % 50 = 0; "
        "DELETE FROM payment WHERE customer_id = 7; DELETE FROM rental WHERE customer_id = 7 AND rental_id NOT IN "
        "(SELECT rental_id FROM payment)");
    link.expect(0);

    for (const char* query :
         {"SELECT count(*) FROM pg_constraint WHERE convalidated AND conrelid::regclass::text NOT LIKE 'rowhook%' AND "
          "connamespace = 'public'::regnamespace",
          "SELECT country, count(*), sum(amount) FROM payment JOIN customer USING (customer_id) JOIN address USING "
          "(address_id) "
          "JOIN city USING (city_id) JOIN country USING (country_id) GROUP BY 1 ORDER BY 1",
          "SELECT c.store_id, count(*), count(DISTINCT c.email) FROM payment JOIN rental USING (rental_id, "
          "customer_id) JOIN customer c "
          "USING (customer_id) GROUP BY 1 ORDER BY 1",
          "SELECT count(*) FROM staff JOIN store USING (store_id) JOIN address a ON a.address_id = store.address_id "
          "JOIN address b ON b.address_id = staff.address_id",
          "SELECT * FROM sales_by_film_category ORDER BY 1"}) {
        INFO(query);
        CHECK(link.target(query) == link.source.query(query));
    }
    CHECK(link.target("SELECT count(*), count(*) FILTER (WHERE email LIKE '%@example.com') FROM customer") ==
          "599|599");
    CHECK(link.target("SELECT count(*) FROM customer WHERE customer_id = 1 AND last_name = 'SMITH'") == "0");
    CHECK(link.target("SELECT count(*) > 15000 FROM payment JOIN customer USING (customer_id)") == "1");
}
