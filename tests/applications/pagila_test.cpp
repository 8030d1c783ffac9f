#include "dump.hpp"

TEST_CASE("Pagila goes into its own dump with default settings, and stays equal through kills") {
    const auto folder = harness::public_data("pagila");
    if (!folder) return;
    Link link("");
    shell(
        fmt::format("(grep -v 'OWNER TO\\|^GRANT\\|^REVOKE' '{0}/pagila-schema.sql'; zcat '{0}/pagila-data.sql.gz') | "
                    "psql -q -v ON_ERROR_STOP=1 '{1}'",
                    *folder, link.source.url));
    into_own_dump(link);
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
