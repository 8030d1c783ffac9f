// Avro with a schema registry, and `check` reading a message.

#include <chrono>
#include <csignal>

#include "avro_writer.hpp"
#include "mock_registry.hpp"
#include "project.hpp"

using namespace kafka_test;
using avro_test::envelope;
using avro_test::envelope_schema;

namespace {

const std::string order_fields = R"({"name":"id","type":"long"},{"name":"n","type":["null","long"],"default":null})";
const std::string order_schema = envelope_schema(order_fields);
const std::string key_schema = R"({"type":"record","name":"Key","fields":[{"name":"id","type":"long"}]})";
constexpr int key_id = 1;
constexpr int order_id = 258;

std::string framed(int id, const std::string& schema, const std::string& value) {
    return std::string{0, 0, 0, static_cast<char>(id >> 8), static_cast<char>(id)} + avro_test::encode(schema, value);
}

std::string order_key(int id) {
    return framed(key_id, key_schema, R"({"id":)" + std::to_string(id) + "}");
}

/// Its table has no definition, and whatever is about a row is held.
struct AvroProject : KafkaProject {
    explicit AvroProject(MockRegistry::Tls tls = MockRegistry::Tls::Off) : registry(tls) {
        registry.add(key_id, key_schema);
        registry.add(order_id, order_schema);
        tables = "{source: orders}";
        more = "on_error: error_table\n    patience: 0s";
        use_registry(registry.url());
    }

    void use_registry(const std::string& url, const std::string& others = "",
                      const std::string& password = MockRegistry::password) {
        source = ", registry: {url: '" + url + "', username: reader, password: '" + password + "'" + others + "}";
    }

    void send(const std::string& op, int id, int n) {
        const std::string row = R"({"id":)" + std::to_string(id) + R"(,"n":)" + std::to_string(n) + "}";
        const std::string value = op == "d" ? envelope(op, row, "null") : envelope(op, "null", row);
        cluster.send("orders", 0, framed(order_id, order_schema, value), order_key(id));
    }

    /// The log of a run that stops, which must hold no change and show no password.
    std::string stop(int status) {
        const harness::Finished finished = call("run", status);
        CHECK_LACKS(finished.out + finished.err, "s3same");
        CHECK(query("SELECT count(*) FROM rowhook_errors") == "0");
        return finished.err;
    }

    harness::Finished errors(const std::string& action) const {
        return harness::run(
            {harness::build_path("bin/rowhook"), "errors", action, folder.path("shop.yaml"), "--force"});
    }

    MockRegistry registry;
};

}  // namespace

TEST_CASE("Avro applies over TLS with a password, keyed by its key, beside JSON, with one request for each schema") {
    AvroProject site(MockRegistry::Tls::On);
    site.use_registry(site.registry.url(), ", ca_file: " + site.registry.certificate());
    for (const int id : {1, 2, 3}) site.send("c", id, 1);
    site.send("u", 1, 7);
    site.send("d", 2, 1);
    site.cluster.send("orders", 0, std::nullopt, order_key(2));
    site.cluster.send("orders", 0, change("c", 4, 4), order_key(4));
    site.send("u", 3, 8);
    site.call("run");
    CHECK(site.query("SELECT id, n FROM orders ORDER BY id") == "1|7; 3|8; 4|4");
    CHECK(site.query("SELECT name FROM pragma_table_info('orders') WHERE pk") == "id");
    CHECK(site.registry.requests == 2);
}

TEST_CASE("Avro: a new version with a new column follows new_columns, and its references are fetched") {
    AvroProject site;
    const std::string amount =
        R"({"type":"fixed","name":"Amount","namespace":"m","size":2,"logicalType":"decimal","precision":4,"scale":2})";
    const auto price_of = [](const std::string& type) {
        return R"({"type":"record","name":"Price","namespace":"m","fields":[{"name":"net","type":)" + type + "}]}";
    };
    const auto with_price = [](const std::string& type) {
        return envelope_schema(order_fields + R"(,{"name":"price","type":)" + type + "}");
    };
    const std::string needs_amount = R"({"name":"m.Amount","subject":"an amount?","version":3})";
    site.registry.add_version("an amount?", 3, amount);
    site.registry.add_version("price", 1, price_of(R"("Amount")"), R"(,"references":[)" + needs_amount + "]");
    site.registry.add(9, with_price(R"("m.Price")"),
                      R"(,"references":[{"name":"m.Price","subject":"price","version":1},)" + needs_amount + "]");
    site.send("c", 1, 1);
    site.cluster.send(
        "orders", 0,
        framed(9, with_price(price_of(amount)), envelope("c", "null", R"({"id":2,"n":2,"price":{"net":"04d2"}})")),
        order_key(2));
    CHECK_CONTAINS(site.stop(12), "RHNEWCOL");
    site.tables = "{source: orders, new_columns: add}";
    site.call("run");
    CHECK(site.query("SELECT id, coalesce(price, 'none') FROM orders ORDER BY id") == R"(1|none; 2|{"net":12.34})");
}

TEST_CASE("Avro: a name that the connector has adjusted can be given back") {
    AvroProject site;
    const std::string schema = envelope_schema(R"({"name":"id","type":"long"},{"name":"a_u002db","type":"int"})");
    site.registry.add(9, schema);
    site.tables = "{source: orders, columns: {a-b: a_u002db}}";
    site.cluster.send("orders", 0, framed(9, schema, envelope("c", "null", R"({"id":1,"a_u002db":5})")), order_key(1));
    site.call("run");
    CHECK(site.query("SELECT [a-b] FROM orders") == "5");
}

TEST_CASE("Avro: a held change replays without the registry") {
    AvroProject site;
    site.tables =
        "{source: orders, schema: {key: [id], columns: [{name: id, type: bigint}, {name: n, type: smallint}]}}";
    site.query("CREATE TABLE orders (id INTEGER PRIMARY KEY, n INTEGER); CREATE UNIQUE INDEX once ON orders (n)");
    site.send("c", 1, 1);
    site.send("c", 2, 100'000);
    site.send("c", 3, 1);
    site.cluster.send("orders", 0, framed(order_id, order_schema, envelope("c", "null", R"({"id":4,"n":4})")) + "x");
    site.call("run", 4);
    CHECK(site.ids() == "1");

    site.query("DROP INDEX once");
    site.tables = "{source: orders, schema: {key: [id], " + columns + "}}";
    site.call("run");
    site.registry.set_up(false);
    const harness::Finished replay = site.errors("replay");
    CHECK_CONTAINS(replay.out, "2 changes replayed, 1 held");
    CHECK_CONTAINS(replay.err, "goes on after the end of its record");
    CHECK(site.query("SELECT id, n FROM orders ORDER BY id") == "1|1; 2|100000; 3|1");
}

TEST_CASE("Avro: a run waits for a registry that is down or failing") {
    AvroProject site;
    site.send("c", 1, 1);
    site.cluster.flush();
    site.more = "on_error: error_table";
    site.registry.set_up(false);
    const auto process = site.launch("run");
    CHECK(harness::eventually([&] { return harness::contains(process->err_so_far(), "cannot be reached"); }));
    site.registry.forced_status = 503;
    site.registry.set_up(true);
    CHECK(harness::eventually([&] { return site.registry.requests > 0; }));
    site.registry.forced_status = 0;
    const harness::Finished finished = process->wait();
    CHECK_MESSAGE(finished.status == 0, finished.err);
    CHECK_CONTAINS(finished.err, "RHCONN");
    CHECK(site.ids() == "1");
}

TEST_CASE("Avro: what is wrong with the registry stops the run and holds nothing") {
    AvroProject site;
    site.send("c", 1, 1);
    site.source = "";
    CHECK_CONTAINS(site.stop(8), "the source has no `registry`");
    site.use_registry(site.registry.url(), "", "wrong s3same");
    CHECK_CONTAINS(site.stop(12), "refuses the login");
    site.use_registry(site.registry.url() + "other");
    CHECK_CONTAINS(site.stop(12), "has no schema 1");
    site.use_registry(site.registry.url());
    for (const int status : {200, 302, 500}) {
        site.registry.forced_status = status;
        CHECK_CONTAINS(site.stop(12), status == 500 ? "RHCONN" : "RHSOURCE");
    }
    site.registry.forced_status = 0;
    site.registry.add(order_id, "syntax = \"proto3\";", R"(,"schemaType":"PROTOBUF")");
    CHECK_CONTAINS(site.stop(12), "schema 258 is Protobuf");
    site.registry.add(order_id, "{}", R"(,"schemaType":"JSON")");
    CHECK_CONTAINS(site.stop(12), "schema 258 is JSON Schema");
    site.registry.add(order_id, R"("Nothing")");
    CHECK_CONTAINS(site.stop(12), "the type Nothing is not defined");
    site.registry.add(order_id, order_schema, R"(,"schemaType":"AVRO")");
    site.call("run");
    CHECK(site.ids() == "1");
}

TEST_CASE("Avro: the registry's certificate is checked before the password is sent, and it can ask for one") {
    AvroProject site(MockRegistry::Tls::WantsCertificate);
    site.send("c", 1, 1);
    const std::string trust = ", ca_file: " + site.registry.certificate();
    const std::string identity = ", cert_file: " + site.registry.certificate() + ", key_file: " + site.registry.key();
    site.use_registry(site.registry.url(), identity);
    CHECK_CONTAINS(site.stop(12), "is not trusted: self-signed");
    site.use_registry(site.registry.url("localhost"), trust + identity);
    CHECK_CONTAINS(site.stop(12), "it is for another host");
    site.use_registry(site.registry.url(), trust);
    CHECK_CONTAINS(site.stop(12), "`cert_file`");
    site.use_registry(site.registry.url(), ", ca_file: missing.pem" + identity);
    CHECK_CONTAINS(site.stop(8), "`ca_file` cannot be loaded");
    CHECK(site.registry.requests == 0);
    site.use_registry(site.registry.url(), trust + identity);
    site.call("run");
    CHECK(site.ids() == "1");
}

TEST_CASE("Avro: the registry's settings are checked, and its URL is not shown") {
    AvroProject site;
    const auto complaint = [&](const std::string& url, const std::string& others = "") {
        site.use_registry(url, others);
        const std::string err = site.call("check", 8).err;
        CHECK_LACKS(err, "s3same");
        return err;
    };
    CHECK_CONTAINS(complaint("http://reader:s3same@127.0.0.1"), "holds a user or a password");
    for (const char* url : {"127.0.0.1:8081", "http://", "http://127.0.0.1:s3same", "http://127.0.0.1:99999999999",
                            "http://127.0.0.1/?s3same", "http://127.0.0.1:1/,http://127.0.0.1:2"})
        CHECK_CONTAINS(complaint(url), "is not one http or https URL");
    CHECK_CONTAINS(complaint(site.registry.url(), ", ca_file: ca.pem"), "starts with https://");
    CHECK_CONTAINS(complaint("https://127.0.0.1", ", cert_file: me.pem"), "needs `key_file`");
}

TEST_CASE("a binary key beside JSON needs no registry") {
    KafkaProject site;
    site.cluster.send("orders", 0, change("c", 1, 1), std::string("\0\0\0\x01\0\0\0\x01", 8));
    site.call("run");
    CHECK(site.ids() == "1");
}

TEST_CASE("check decodes a message of each topic, and shows no value") {
    AvroProject site;
    site.more = "";
    site.cluster.create("notes", 2);
    site.topics = "orders, notes";
    site.cluster.send("orders", 0, std::nullopt, order_key(1));
    site.send("c", 1, 1);
    CHECK_LACKS(site.call("check").err, "decoded");
    CHECK(site.registry.requests == 2);
    CHECK(site.cluster.group_offset("rowhook_shop", "orders", 0) < 0);
    site.call("run");

    // With nothing left to apply, it reads the last message.
    site.use_registry(site.registry.url(), "", "wrong");
    CHECK_CONTAINS(site.call("check", 8).err, "orders/0:1 cannot be decoded: the schema registry");
    site.source = "";
    CHECK_CONTAINS(site.call("check", 8).err, "has no `registry`");
    site.use_registry(site.registry.url());

    site.cluster.send("notes", 1, R"({"card":"4111-private")");
    const harness::Finished text = site.call("check", 8);
    CHECK_CONTAINS(text.err, "RHPARSE: the message at notes/1:0 cannot be decoded");
    CHECK_LACKS(text.out + text.err, "private");
    CHECK_LACKS(site.call("check", 8, "--json").out, "private");
    site.more = "on_error: error_table";
    CHECK_CONTAINS(site.call("check").err, "notes/1:0 cannot be decoded");

    site.more = "";
    site.cluster.send("orders", 0, framed(order_id, key_schema, R"({"id":1})"));
    CHECK_CONTAINS(site.call("check", 8).err, "orders/0:2 cannot be decoded: the Avro message");
}

TEST_CASE("check asks the registry where only tombstones are pending") {
    AvroProject site;
    site.send("c", 1, 1);
    site.call("run");
    site.cluster.send("orders", 0, std::nullopt, order_key(1));
    site.call("check");
    site.use_registry(site.registry.url(), "", "wrong");
    CHECK_CONTAINS(site.call("check", 8).err, "orders/0:1 cannot be decoded: the schema registry");
}

TEST_CASE("Avro: SIGTERM ends the wait for a registry that stalls") {
    AvroProject site;
    site.more = "";
    site.registry.stalls = true;
    site.send("c", 1, 1);
    site.cluster.flush();
    const auto process = site.launch("run");
    REQUIRE(harness::eventually([&] { return site.registry.requests > 0; }));
    const auto began = std::chrono::steady_clock::now();
    process->signal(SIGTERM);
    const harness::Finished finished = process->wait();
    CHECK(std::chrono::steady_clock::now() - began < std::chrono::seconds(10));
    CHECK_MESSAGE(finished.status < 128, finished.err);
}
