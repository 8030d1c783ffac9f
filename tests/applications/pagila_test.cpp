#include "dump.hpp"

TEST_CASE("Pagila goes into its own dump with default settings, and stays equal through kills") {
    const auto folder = harness::public_data("pagila");
    if (!folder) return;
    Link link("");
    load_pagila(link, *folder);
    link.expect(0, {"check"});

    for (int round = 1; round <= 6; ++round) {
        kill_daemon_after(link, [&] {
            for (const char* change :
                 {"UPDATE film SET title = title || ' {0}', rental_rate = rental_rate + 1 WHERE film_id % 40 = {0}",
                  "UPDATE actor SET actor_id = actor_id + 1000 WHERE actor_id % 20 = {0}",
                  "UPDATE film SET film_id = film_id + 2000 WHERE film_id % 100 = {0}",
                  "UPDATE address SET address_id = address_id + 1000 WHERE address_id % 10 = {0}",
                  "UPDATE payment SET payment_date = payment_date - interval '31 days' WHERE payment_id % 200 = {0} "
                  "AND payment_date > '2022-03-01'",
                  "DELETE FROM payment WHERE rental_id % 90 = {0}; DELETE FROM rental WHERE rental_id % 90 = {0}",
                  "INSERT INTO customer (store_id, first_name, last_name, address_id) SELECT 1, 'Ada', 'No. {0}', "
                  "max(address_id) FROM address"}) {
                link.source.query(fmt::format(fmt::runtime(change), round) +
                                  fmt::format("; SELECT pg_sleep({})", 0.02 * round));
            }
        });
    }
    link.expect(0);
    CHECK(contents(link.server_target) == contents(link.source));
    CHECK(link.target("SELECT count(*) > 14000, (SELECT count(*) FROM actor WHERE actor_id > 1000) FROM rental") ==
          "1|60");
    link.expect(0, {"verify"});
    CHECK(link.target("INSERT INTO actor (first_name, last_name) VALUES ('A', 'B') RETURNING actor_id > 1186") == "1");
}

TEST_CASE("Pagila is masked with all its constraints in place, and its joins give the source's counts") {
    const auto folder = harness::public_data("pagila");
    if (!folder) return;
    Link link("");
    load_pagila(link, *folder);
    const std::string person = "first_name: name, last_name: name, email: email";
    const std::pair<const char*, std::string> masks[] = {
        {"customer", person + ", customer_id: hash, create_date: date_shift"},
        {"staff", person + ", username: hash, password: redact, picture: null"},
        {"address", "address: hash, address2: hash, postal_code: digits, phone: phone"},
        {"rental", "customer_id: hash, rental_date: {date_shift: customer_id}, return_date: {date_shift: customer_id}"},
        {"payment", "customer_id: hash, amount: digits"}};
    std::string tables;
    for (const auto& mask : masks) {
        tables += fmt::format("{{source: {}, exits: [{{stock: mask, params: {{key: k, columns: {{{}}}}}}}]}}, ",
                              mask.first, mask.second);
    }
    link.configure(tables + "{source: '*'}");
    link.expect(0);
    link.source.query(
        "UPDATE customer SET email = 'new@sakilacustomer.org' WHERE customer_id = 1;"
        "UPDATE rental SET customer_id = 2 WHERE rental_id = 2; DELETE FROM payment WHERE rental_id = 3");
    link.expect(0);
    link.expect(0, {"verify"});

    const std::string joins =
        "SELECT count(*), count(DISTINCT email), count(DISTINCT phone), sum(return_date - rental_date), "
        "sum(rental_date::date - create_date) FROM payment JOIN rental r USING (rental_id) "
        "JOIN customer c ON c.customer_id = r.customer_id JOIN address USING (address_id)";
    CHECK(link.target(joins) == link.source.query(joins));
    CHECK(link.target("SELECT count(*) FROM customer WHERE email !~ '^[0-9a-f]{20}@example.com$' "
                      "OR first_name = upper(first_name) OR create_date = '2022-02-14'") == "0");
}
