#include "checkout.hpp"

TEST_CASE("the shop hides addresses and skips the order that is over the limit") {
    const Checkout checkout;
    CHECK_CONTAINS(checkout.run("shop", 4).err, "CRD0001");
    CHECK(checkout.rows("shop", "SELECT email FROM customers ORDER BY id") ==
          "a***@example.com; s***@example.com; c***@example.net");
    CHECK(checkout.rows("shop", "SELECT id, amount, status FROM orders ORDER BY id") ==
          "101|49.90|shipped; 102|1249.00|placed; 105|89.50|placed");

    const auto order = [](const std::string& id, const std::string& customer, const std::string& amount) {
        return harness::event("orders", 'c', "null",
                              R"({"id":)" + id + R"(,"customer_id":)" + customer +
                                  R"(,"item":"x","status":null,"amount":")" + amount + "\"}");
    };
    checkout.append("config/changes/shop.jsonl", order("106", "1", "450.11") + order("107", "1", "450.10"));
    checkout.run("shop", 4);
    CHECK(checkout.rows("shop", "SELECT id FROM orders WHERE id > 105") == "107");
    checkout.append("config/changes/shop.jsonl", order("108", "99", "1.00"));
    CHECK_CONTAINS(checkout.run("shop", 12).err, "CRD0002");
}

TEST_CASE("the masked copy has the customers of three countries, masked") {
    const Checkout checkout;
    checkout.run("masked_copy");
    // The hashes are those of `openssl dgst -sha256 -hmac not-a-secret`.
    CHECK(checkout.rows("masked_copy", "SELECT * FROM customers ORDER BY id") ==
          "1|***|50205c3f646ba74def30|*****101|DE|750.00; 2|***|373c34daeeb0fb01059a|*****102|FR|1500.00");
}

TEST_CASE("the price history has each price, and deleted products stay") {
    const Checkout checkout;
    checkout.run("price_history");
    CHECK(checkout.rows("price_history", "SELECT * FROM products ORDER BY id") ==
          "1|steel kettle|44.90|NULL; 2|toaster|35.00|2024-03-06 09:00:00+00:00; 3|balloon whisk|7.20|NULL");
    CHECK(checkout.rows("price_history",
                        "SELECT id, revision, price, substr(valid_from, 6, 5), substr(valid_to, 6, 5) FROM prices "
                        "ORDER BY id, revision") ==
          "1|1|49.90|03-01|03-04; 1|2|44.90|03-04|NULL; 2|1|35.00|03-02|03-06; 3|1|6.50|03-03|03-07; "
          "3|2|7.20|03-08|NULL");
}

TEST_CASE("the ledger keeps exact balances and an outbox") {
    const Checkout checkout;
    const std::string balances = "SELECT * FROM balances ORDER BY account";
    const std::string expected = "bank|90071992546609.73|3; capital|-90071992547409.93|1; fees|0.20|1; rent|800.00|1";
    checkout.run("ledger");
    CHECK(checkout.rows("ledger", balances) == expected);
    CHECK(checkout.rows("ledger", "SELECT operation, count(DISTINCT change_id) FROM outbox GROUP BY 1 ORDER BY 1") ==
          "delete|2; insert|8; update|1");
    CHECK_CONTAINS(checkout.rows("ledger", "SELECT payload FROM outbox ORDER BY sequence LIMIT 1"),
                   R"("after":{"id":1,"account":"capital","amount":-90071992547409.93,"memo":"opening"})");

    checkout.append(
        "config/changes/entries.jsonl",
        harness::event("entries", 'r', "null", R"({"id":8,"account":"fees","amount":"0.20","memo":"fee"})"));
    checkout.run("ledger");
    CHECK(checkout.rows("ledger", balances) == expected);
    checkout.append("config/changes/entries.jsonl", harness::event("entries", 't', "null", "null", 9001));
    checkout.run("ledger");
    CHECK(checkout.rows("ledger", balances).empty());
}

TEST_CASE("the classic exit retires deleted products and audits each delete") {
    const Checkout checkout;
    checkout.run("audit");
    CHECK(checkout.rows("audit", "SELECT * FROM products ORDER BY id") ==
          "1|steel kettle|44.90|active; 2|toaster|35.00|retired; 3|balloon whisk|7.20|active");
    CHECK(checkout.rows("audit", "SELECT * FROM product_audit ORDER BY product_id") ==
          "2|DL|SHOP01|706|2024-03-06 09:00:00+00:00; 3|DL|SHOP01|707|2024-03-07 09:00:00+00:00");
}

TEST_CASE("the C exit stamps orders, and the notify exit reports the run") {
    const Checkout checkout;
    const std::string log = checkout.run("watch", 4).err;
    CHECK(checkout.rows("watch", "SELECT id, origin FROM orders ORDER BY id") == "101|SHOP01; 103|SHOP01; 105|SHOP01");
    CHECK(checkout.rows("watch", "SELECT code, state FROM rowhook_errors") == "ORD0001|held");
    for (const char* line : {"watch starts (nightly)", "record 5 is held with ORD0001", "read 11, sent 6, rejected 1",
                             "orders I 4", "ends with status 4"}) {
        CHECK_CONTAINS(log, std::string("report: ") + line);
    }
}

TEST_CASE("the classic examples' headers are what `rowhook header` prints") {
    const Checkout checkout;
    for (const std::string example : {"shop", "audit"}) {
        const std::string header = "exits/examples/generated/" + example + ".h";
        CHECK_MESSAGE(
            harness::run(checkout.command("header", example)).out == harness::read_file(harness::source_path(header)),
            "run: rowhook header config/", example, ".yaml > ", header);
    }
}

TEST_CASE("the demo shows the refusal and the rows, and leaves nothing behind") {
    const harness::Scratch temporary;
    const auto demo = harness::run({harness::source_path("tools/demo"), harness::build_path(".")},
                                   {.environment = {"TMPDIR=" + temporary.folder()}});
    REQUIRE_MESSAGE(demo.status == 0, demo.out, demo.err);
    for (const char* part : {"CRD0001", "a***@example.com", "coffee grinder", "The rows are as they were."}) {
        CHECK_CONTAINS(demo.out, part);
    }
    CHECK(harness::run({"ls", "-A", temporary.folder()}).out.empty());
}
