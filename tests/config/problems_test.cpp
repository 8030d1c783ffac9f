#include <cstdlib>

#include "loaded.hpp"

namespace {

struct Case {
    std::string yaml;
    std::string place;
    std::string message;
};

const std::string schema = "schema: {columns: [{name: id, type: int}, {name: email, type: text}]}, ";
const std::string classic = "exits: [{library: c.so, kind: classic, function: f, points: all}]";

void check_one_error(const std::vector<Case>& cases) {
    for (const Case& item : cases) {
        const Loaded loaded(item.yaml);
        INFO(item.yaml.substr(0, 600), "\n", loaded.errors);
        CHECK(loaded.problems.errors.size() == 1);
        CHECK_CONTAINS(loaded.errors, "shop.yaml" + item.place + ": ");
        CHECK_CONTAINS(loaded.errors, item.message);
    }
}

}  // namespace

TEST_CASE("YAML that is broken gets one message with its cause") {
    std::string laughs = "x-0: &a0 [ha, ha, ha, ha, ha, ha, ha, ha]\n";
    for (int i = 1; i < 40; ++i) {
        const std::string alias = "*a" + std::to_string(i - 1);
        laughs += "x-" + std::to_string(i) + ": &a" + std::to_string(i) + " [" + alias + ", " + alias + "]\n";
    }
    check_one_error({
        {"", "", "empty"},
        {"# nothing\n---\n", "", "empty"},
        {",", "", "stray comma"},
        {"a: 1\n---\nb: 2\n", ":3", "second YAML document"},
        {"subscriptions:\n\t- name: a\n", ":2", "tab"},
        {"subscriptions:\n\u00A0\u00A0- name: a\n", ":2", "no-break"},
        {"a: 1\nb:\u00A0c\n", ":2", "no-break"},
        {"```yaml\na: 1\n", ":1", "Markdown"},
        {"a: 1\nb: caf\xE9\n", ":2", "UTF-8"},
        {with_subscription("name: “shop”"), ":6", "curly quote"},
        {with_subscription("name: \"shop"), ":6", "close the quote"},
        {with_subscription("name: \"C:\\data\""), ":6", "single quotes"},
        {with_subscription("name: *"), ":6", "in quotes"},
        {with_subscription("name: a\n    name: b"), ":7", "twice, first on line 6"},
        {"a: &a [*a]", ":1", "alias"},
        {"a: {<<: 1}", ":1", "merge only maps"},
        {laughs, ":18", "limits.config_size"},
        {"a: " + std::string(300, '[') + std::string(300, ']'), ":1", "limits.nesting"},
        {with_subscription("") + "limits:\n  nesting: 4\n", ":3", "limits.nesting"},
        {with_subscription("") + "limits: {config_size: 100}\n", "", "limits.config_size"},
        {"- a\n", ":1", "must be a map"},
    });
}

TEST_CASE("a wrong key or value gets one message with the next step") {
    unsetenv("RH_TEST_UNSET");
    check_one_error({
        {"version: 2\n" + with_subscription(""), ":1", "later rowhook"},
        {with_subscription("on_eror: skip"), ":6", "did you mean `on_error`?"},
        {with_subscription("on_error: skipp"), ":6", "`skip`? the choices are: stop, skip, error_table, retry"},
        {with_subscription("source: {type: file, pth: a}"), ":6", "did you mean `path`?"},
        {with_subscription("source: {type: file}"), ":6", "needs `path`"},
        {with_subscription("source: {path: a}"), ":6", "needs `type`"},
        {with_subscription("source_id: a${RH_TEST_UNSET}"), ":6", "RH_TEST_UNSET is not set"},
        {with_subscription("source_id: ${A:-b}"), ":6", "`$${`"},
        {with_subscription("source_id:"), ":6", "is empty"},
        {with_subscription("burst: {latency: 200}"), ":6", "200ms"},
        {with_subscription("burst: {fetch_unit: 10.000}"), ":6", "whole number"},
        {with_subscription("burst: {fetch_unit: 0}"), ":6", "1 or more"},
        {with_subscription("retry: {then: retry}"), ":6", "stop, skip, error_table\n"},
        {with_subscription("tables: []"), ":6", "`tables` is empty"},
        {with_subscription("tables: {source: a}"), ":6", "must be a list"},
        {with_table("schema: gone.yaml"), ":6", "gone.yaml"},
        {with_table("add_columns: [{name: a, type: decimal(2,x)}]"), ":6", "right arguments"},
        {with_table("refresh: {csv: a, encoding: klingon}"), ":6", "iconv -l"},
        {with_table("refresh: {url: a.db, query: q}"), ":6", "sqlite:"},
        {with_exit("stock: mask, isolation: process, memory: lots"), ":6", "64MiB"},
        {with_exit("stock: mask, points: [11]"), ":6", "1 to 10"},
    });
}

TEST_CASE("keys that disagree are refused") {
    check_one_error({
        {with_subscription("") + with_subscription("").substr(15), ":7", "already used"},
        {with_table("into: mian"), ":6", "did you mean `main`?"},
        {with_table(schema + "key: [idd]"), ":6", "did you mean `id`?"},
        {with_table(schema + "key: [id], exclude: [id]"), ":6", "out of `exclude`"},
        {with_table(schema + "exclude: [emial]"), ":6", "did you mean `email`?"},
        {with_table(schema + "columns: {a: b}"), ":6", "`schema` lacks"},
        {with_table(schema + "mapping: summarize, key: id, accumulate: {t: email}"), ":6", "no number"},
        {with_table("schema: {key: b, columns: [{name: a, type: int}]}"), ":6", "not among the columns"},
        {with_table(classic), ":6", "needs its table's `schema`"},
        {with_table(schema + "exits: [{library: c.so, kind: classic, points: all}]"), ":6", "needs `function`"},
        {with_table(schema + "exits: [{library: c.so, kind: classic, function: f}]"), ":6", "needs `points`"},
        {with_exit("library: c.so, function: f"), ":6", "kind: classic"},
        {with_exit("library: c.so, timeout: 1s"), ":6", "isolation: process"},
        {with_table("mapping: audit, conflict: source_wins"), ":6", "mapping: standard"},
        {with_table("conflict: exit"), ":6", "native exit"},
        {with_table("mapping: summarize, count: n"), ":6", "needs `key`"},
        {with_table("mapping: summarize, key: a"), ":6", "nothing to sum"},
        {with_table("mapping: adaptive, key: []"), ":6", "`key` is empty"},
        {with_table("on_absent: fetch"), ":6", "postgres source"},
        {with_table("exclude: ssn, clear: [id, ssn]"), ":6", "also hidden"},
        {with_table("exits: [{stock: mask, protects: false}]"), ":6", "with `library`"},
        {with_subscription("source: {type: spool, path: in, scope: burst}"), ":6", "half a file"},
        {with_subscription("source: {type: spool, path: in, on_success: move}"), ":6", "needs `to`"},
        {with_subscription("source: {type: file, path: '-', on_success: delete}"), ":6", "standard input"},
        {"subscriptions:\n- {name: a, source: {type: file, path: f}, tables: [{source: t}], targets: {\n"
         "   a: {type: sqlite, path: a.db},\n   b: {type: sqlite, path: ./x/../a.db}}}",
         ":4", "one SQLite file"},
        {with_subscription("") + "maps: {j: {target: {type: sqlite, path: shop.db}, tables: [{source: t}]}}", ":7",
         "caller's lock"},
    });
}

TEST_CASE("what is allowed but risky is a warning") {
    for (const Case& item : std::vector<Case>{
             {with_subscription("source: {type: kafka, brokers: b, topics: t, scope: card}"), ":6", "can lose it"},
             {with_table(schema + "mapping: adaptive, " + classic), ":6", "image of defaults"},
             {with_table("add_columns: [{name: a, type: varchr(3)}]"), ":6", "did you mean `varchar`?"}}) {
        const Loaded loaded(item.yaml);
        CHECK(loaded.errors == "");
        CHECK_CONTAINS(loaded.warnings, "shop.yaml" + item.place);
        CHECK_CONTAINS(loaded.warnings, item.message);
    }
}

TEST_CASE("all problems are listed in order, each in its own file") {
    Loaded loaded("");
    loaded.scratch.write("t.yaml", "columns:\n  - {name: a, typ: int}\n");
    loaded.load(
        with_subscription("error_limit: many\n    tables: [{source: a, schema: t.yaml, mapping: x}, "
                          "{source: b, schema: t.yaml}]\n    on_error: y"));
    std::string places;
    for (const rh::Failure& error : loaded.problems.errors) places += error.place.substr(error.place.rfind('/'));
    CHECK(places == "/shop.yaml:6/shop.yaml:7/shop.yaml:8/t.yaml:2");
}

TEST_CASE("no message holds a password") {
    setenv("RH_TEST_PASSWORD", "hunter2", 1);
    for (const char* keys :
         {"target: postgresql://u:hunter2@h/d", "target: {type: postgres, url postgresql://u:hunter2@h/d}",
          "target: {type: postgres, url: postgresql://u:a,hunter2}", "target: {type: 'postgresql://u:hunter2@h'}",
          "target: {type: postgres, url: ['password=hunter2']}", "on_error: ${RH_TEST_PASSWORD}",
          "error_limit: ${RH_TEST_PASSWORD}", "error_key: [hunter2]", "error_key: !hunter2 x", "error_key: *hunter2",
          "tables: [{source: a, refresh: {url: 'oracle://u:hunter2@h', query: q}}]"}) {
        const Loaded loaded(with_subscription(keys));
        CHECK(loaded.errors != "");
        CHECK_LACKS(loaded.errors, "hunter2");
    }
}
