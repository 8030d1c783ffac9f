#include <cstdlib>

#include "config/read/definition.hpp"
#include "config/words.hpp"
#include "loaded.hpp"
#include "sources/file/driver.hpp"
#include "sources/kafka/driver.hpp"
#include "sources/postgres/driver.hpp"

using namespace rh;
using namespace std::chrono_literals;

TEST_CASE("defaults are filled in and paths start at the file") {
    const Loaded loaded(with_table("exits: [{library: lib/history.so}, {stock: mask}]"));
    REQUIRE(loaded.errors == "");
    const std::string& folder = loaded.config.folder;
    CHECK(harness::read_file(folder + "/shop.yaml") == loaded.scratch.read("shop.yaml"));
    CHECK(loaded.map().source_id == "shop");
    CHECK(file_settings(*loaded.map().source).path == folder + "/changes.jsonl");
    CHECK(loaded.map().source->scope == Scope::Map);
    CHECK(loaded.map().targets.at(0).path == folder + "/shop.db");
    CHECK(loaded.table().place == loaded.scratch.path("shop.yaml:6"));
    CHECK(!loaded.table().key);
    CHECK(loaded.table().exits.at(0).library == folder + "/lib/history.so");
    CHECK(loaded.table().exits.at(0).name == "history");
    CHECK(loaded.table().exits.at(1).name == "mask");
}

TEST_CASE("subscriptions, cards and limits are read") {
    setenv("RH_TEST_SECRET", "s3: {cret}, #", 1);
    const Loaded loaded(R"(version: 1
subscriptions:
  - name: My-Shop
    source_id: SHOP01
    source: {type: postgres, url: ${RH_TEST_SECRET}, publication: all, existing: keep, initial_refresh: no}
    targets:
      main: {type: mariadb, url: "mariadb://h/$${x}", lock_timeout: 1.5s}
      audit: {type: sqlite, path: ":memory:", scope: card, on_failure: commit}
    burst: {fetch_unit: 10_000, latency: 2m, rate: 0.5}
    error_unit: transaction
    error_limit: 0
    error_key: none
    lock_timeout: 0
    notify: {library: /w.so, method: exit_eon, level: off, string: nightly, on_error: stop, isolation: process}
    tables: [{source: "*", into: audit, on_absent: fetch}]
  - name: bus
    source: {type: kafka, brokers: ["a:1", "b:2"], topics: t, start: latest, format: canal, options: {a.b: 1}}
    target: {type: postgres, url: host=h}
    burst: all
    tables: [{source: t}]
maps:
  journal:
    source: {type: spool, path: /in, pattern: "*.json", on_success: move, to: /done, drop_resent: true}
    target: {type: sqlite, path: journal.db, scope: map}
    tables: [{source: entries}]
limits: {record_size: 1.5MiB, read_ahead: 2MB, run_depth: 3}
)");
    REQUIRE(loaded.errors == "");
    const PipelineConfig& shop = loaded.map();
    CHECK(shop.source_id == "SHOP01");
    const postgres::SourceSettings& server = postgres::settings_of(shop);
    CHECK(server.url == "s3: {cret}, #");
    CHECK(server.slot == "rowhook_my_shop");
    CHECK(shop.source->scope == Scope::Burst);
    CHECK((server.existing == rh::Existing::Keep && !server.initial_refresh));
    CHECK(shop.targets.at(0).url == "mariadb://h/${x}");
    CHECK(shop.targets.at(0).lock_timeout == 1500ms);
    CHECK(shop.targets.at(1).path == ":memory:");
    CHECK((shop.targets.at(1).scope == Scope::Card && shop.targets.at(1).commit_on_failure));
    CHECK((shop.burst.fetch_unit == 10'000 && shop.burst.latency == 2min && shop.burst.rate == 0.5));
    CHECK((shop.whole_transactions && shop.error_limit == 0 && shop.error_key == ""));
    CHECK(shop.stream_lock_timeout == 0ms);
    CHECK(name_of(shop.notify->method) == "exit_eon");
    CHECK((shop.notify->level == NotifyConfig::Level::Off && shop.notify->stop_on_error));
    CHECK(shop.tables.at(0).into == 1);
    const PipelineConfig& bus = loaded.config.subscriptions.at(1);
    const kafka::SourceSettings& cluster = kafka::settings_of(bus);
    CHECK((cluster.brokers == "a:1,b:2" && cluster.topics.at(0) == "t" && cluster.group == "rowhook_bus"));
    CHECK((cluster.start_at_latest && bus.source->format == Format::Canal));
    CHECK(cluster.options.at(0).second == "1");
    CHECK(bus.burst.unit == BurstConfig::Unit::All);
    const PipelineConfig& journal = loaded.config.maps.at(0);
    CHECK((journal.name == "journal" && file_settings(*journal.source).move_to == "/done" &&
           journal.source->drop_resent));
    CHECK(loaded.config.limits.record_size == 1'572'864);
    CHECK(loaded.config.limits.read_ahead == 2'000'000);
}

TEST_CASE("tables and exits are read, over what the subscription hands down") {
    const Loaded loaded(with_subscription(R"(on_error: retry
    retry: {attempts: 9, then: skip}
    zero_dates: null
    new_columns: add
    tables:
      - source: public.orders
        schema:
          key: [id]
          columns: [{name: id, type: int8}, {name: amount, type: decimal(12, 2), max_bytes: 40}, {name: s, type: text}]
        columns: {total: amount, region: {value: EU}, none: {value: null}, at: {journal: commit_id}}
        suppress: [delete, clear]
        conflict: {smallest: total}
        retry: {delay: 1s}
        nul_in_text: strip
        refresh: {csv: /o.csv, separator: tab, decimal_mark: ",", null_text: NULL}
        exits:
          - {stock: mask, params: {columns: {a: null, b: "null"}, list: [1, 2]}, retry: {attempts: 2}}
          - {library: c.so, kind: classic, function: f, points: [before_insert, 10], on_code: {C1: skip},
             isolation: process, memory: 1GiB, on_refresh: bypass}
      - source: sales
        mapping: summarize
        key: region
        deduct: {balance: amount}
        count: n
        on_error: stop
        zero_dates: keep
        refresh: {url: "sqlite:old.db", query: SELECT 1})"));
    REQUIRE(loaded.errors == "");
    const TableRule& orders = loaded.table();
    CHECK((orders.schema->schema == "public" && orders.schema->name == "orders"));
    CHECK(to_string(orders.schema->columns.at(1).type) == "decimal(12,2)");
    CHECK(orders.schema->columns.at(1).max_bytes == 40);
    CHECK((!orders.schema->columns.at(0).nullable && orders.schema->columns.at(1).nullable));
    CHECK((orders.columns.at(0).source == "amount" && orders.columns.at(1).constant == "EU"));
    CHECK((orders.columns.at(2).kind == ColumnRule::Kind::Constant && !orders.columns.at(2).constant));
    CHECK(orders.columns.at(3).journal == JournalField::CommitId);
    CHECK((orders.suppress.remove && orders.suppress.clear && !orders.suppress.insert));
    CHECK((orders.conflict.kind == ConflictRule::Kind::Smallest && orders.conflict.column == "total"));
    CHECK((orders.on_error == OnError::Retry && orders.retry.attempts == 9 && orders.retry.delay == 1s));
    CHECK((orders.zero_dates_to_null && orders.strip_nul && orders.new_columns == NewColumns::Add));
    CHECK((orders.refresh->dialect.separator == '\t' && orders.refresh->dialect.decimal_mark == ','));
    CHECK(orders.refresh->dialect.null_text == "NULL");

    const ExitConfig& mask = orders.exits.at(0);
    CHECK(mask.params.items.at(0).items.at(0).kind == Param::Kind::Null);
    CHECK(mask.params.items.at(0).items.at(1).text == "null");
    CHECK(mask.params.items.at(1).kind == Param::Kind::List);
    CHECK((!mask.on_error && mask.retry->attempts == 2 && mask.retry->then == OnError::Skip));
    const ExitConfig& classic = orders.exits.at(1);
    CHECK(classic.points == (bit_of(Point::BeforeInsert) | bit_of(Point::AfterRefresh)));
    CHECK((classic.name == "f" && classic.on_code.at("C1") == OnError::Skip && classic.bypass_refresh));
    CHECK((classic.isolation.process && classic.isolation.memory == 1U << 30));

    const TableRule& sales = loaded.map().tables.at(1);
    CHECK((sales.sums.at(0).deduct && sales.count == "n" && sales.key->at(0) == "region"));
    CHECK((sales.on_error == OnError::Stop && !sales.zero_dates_to_null));
    CHECK(sales.refresh->url == "sqlite:" + loaded.config.folder + "/old.db");
}

TEST_CASE("a file reads the same however it was saved") {
    const std::string clean =
        "x-name: &name café\n" + with_subscription("name: *name\n    source_id: |\n      a\n      b");
    const auto with_ends = [&](std::string_view end) {
        std::string text;
        for (const char c : clean) text += c == '\n' ? std::string(end) : std::string(1, c);
        return text;
    };
    const auto as_utf16 = [&](bool big) {
        std::string text;
        const std::string latin1 = std::string(clean).replace(clean.find("é"), 2, "\xE9");
        for (const char c : latin1) {
            text += big ? std::string{'\0', c} : std::string{c, '\0'};
        }
        return text;
    };
    for (const std::string& text :
         {clean, "\xEF\xBB\xBF" + with_ends("\r\n"), with_ends("\r"), "\xFF\xFE" + as_utf16(false),
          "\xFE\xFF" + as_utf16(true), "---\n" + clean + "---\n", clean + "...\n"}) {
        const Loaded loaded(text);
        REQUIRE(loaded.errors == "");
        CHECK(loaded.map().name == "café");
        CHECK(loaded.map().source_id == "a\nb\n");
    }
    for (const bool big : {false, true}) {
        const Loaded unmarked(as_utf16(big));
        CHECK_CONTAINS(unmarked.errors, "shop.yaml");
        CHECK_CONTAINS(unmarked.errors, "UTF-16 with no byte order mark; save it as UTF-8");
    }
}

TEST_CASE("a written definition reads back equal") {
    Table table{.name = "orders", .key = {"null", "a, b"}};
    for (const char* name : {"null", "a, b", "q\"x", "${HOME}", "$${x", "1", " ä: #\n", "“q”", "\\", "on"}) {
        table.columns.push_back({name, *parse_type("decimal(12,2)")});
    }
    table.columns.at(0).nullable = false;
    table.columns.push_back({"when", *parse_type("timestamptz(3)"), false, 40, Encoding::Millis});
    table.columns.push_back({"tags", *parse_type("text[]")});
    Loaded loaded("");
    loaded.scratch.write("tables/orders.yaml", definition_as_yaml(table));
    for (const std::string& schema :
         {std::string(" tables/orders.yaml"), "\n" + definition_as_yaml(table, "        ")}) {
        loaded.load(with_subscription("tables:\n    - source: orders\n      schema:" + schema));
        REQUIRE(loaded.errors == "");
        CHECK(loaded.table().schema == table);
    }
}
