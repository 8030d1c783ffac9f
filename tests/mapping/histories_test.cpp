#include <fmt/core.h>

#include <map>
#include <random>

#include "harness/sanitizers.hpp"
#include "project.hpp"

namespace {

/// Random changes to a table with the key `id`, and the rows that they leave.
class History {
public:
    using MakeRest = std::function<std::string(History&)>;

    History(unsigned seed, MakeRest make_rest) : random_(seed), make_rest_(std::move(make_rest)) {}

    std::string pick(std::string_view choices) {
        const std::vector<std::string> all = script::split(choices, ",");
        return all[random_() % all.size()];
    }

    std::string changes(int count, const std::string& table = "t") {
        std::string all;
        for (int i = 0; i < count; ++i) all += (i == 0 ? "" : "; ") + table + ":" + next();
        return all;
    }

    [[nodiscard]] std::string rows() const {
        std::string all;
        for (const auto& [id, row] : rows_) all += (all.empty() ? "" : "; ") + row;
        return all;
    }

private:
    std::string next() {
        const unsigned id = any_id();
        if (!rows_.contains(id)) return "I " + make(id);
        const std::string before = rows_.extract(id).mapped();
        if (random_() % 4 == 0) return "D " + before;
        const unsigned other = any_id();
        return "U " + before + " > " + make(rows_.contains(other) ? id : other);
    }

    unsigned any_id() { return 1 + random_() % 12; }
    std::string make(unsigned id) { return rows_[id] = fmt::format("{}|{}", id, make_rest_(*this)); }

    std::mt19937 random_;
    MakeRest make_rest_;
    std::map<unsigned, std::string> rows_;
};

}  // namespace

TEST_CASE("one history gives the same rows, images and journal fields in every format") {
    const std::string columns = "id bigint, n bigint, price decimal(20,2), note text, day date";
    const std::string schema = script::definition(columns);
    for (int seed = 1; seed <= harness::rounds(3); ++seed) {
        History history(seed, [](History& random) {
            std::string row = random.pick("1,-7,9007199254740993");
            for (const char* choices :
                 {"NULL,0.00,-0.50,123456789012345678.91", "NULL,,null,a\"b\\c,é\n陿,12", "NULL,2024-02-29"})
                row += "|" + random.pick(choices);
            return row;
        });
        const std::string changes = history.changes(120);
        std::string first_trail;
        for (const script::Format format : script::all_formats) {
            INFO("seed ", seed, ", ", script::name_of(format));
            StreamProject site;
            site.tables(
                fmt::format("{{source: t, schema: {0}}}, {{source: t, target: trail, mapping: audit, schema: {0}, "
                            "columns: {{c: {{journal: code}}, l: {{journal: library}}, o: {{journal: object}}, "
                            "x: {{journal: commit_id}}}}}}",
                            schema),
                "before_images: whole");
            CHECK_STATUS(site.play(columns, changes, format), 0);
            CHECK(site.rows() == history.rows());
            const std::string trail = site.sql("SELECT * FROM trail ORDER BY rowid");
            if (first_trail.empty()) first_trail = trail;
            CHECK(trail == first_trail);
        }
        CHECK_CONTAINS(first_trail, "|R|shop|t|1|PT|2023-11-14 22:13:21+00:00|NULL|1;");
    }
}

TEST_CASE("summarize equals GROUP BY over the source") {
    const std::string columns = "id bigint, shelf bigint, n bigint, price decimal(12,2)";
    unsigned seed = 0;
    on_every_engine([&](StreamProject& site) {
        History history(++seed, [](History& random) {
            const std::string shelf = random.pick("1,2,3");
            const std::string n = random.pick("NULL,-3,0,8");
            return shelf + "|" + n + "|" + random.pick("NULL,0.10,-19.99,1000000.01");
        });
        site.tables(
            fmt::format("{{source: t, schema: {0}}}, {{source: t, target: sums, schema: {0}, mapping: summarize, "
                        "key: [shelf], accumulate: {{worth: price}}, deduct: {{room: n}}, count: seen}}",
                        script::definition(columns)));
        for (int round = 0; round < harness::rounds(3); ++round) {
            CHECK_STATUS(site.play(columns, history.changes(60), script::Format::Maxwell), 0);
            CHECK(site.sql("SELECT shelf, round(worth * 100), room, seen FROM sums "
                           "WHERE seen <> 0 OR room <> 0 OR worth * 1 <> 0 ORDER BY 1") ==
                  site.sql("SELECT shelf, round(sum(coalesce(price, 0.0)) * 100), -sum(coalesce(n, 0)), count(*) "
                           "FROM t GROUP BY 1 ORDER BY 1"));
        }
    });
}

TEST_CASE("the consolidations equal a join") {
    const std::string columns = "id bigint, n bigint";
    unsigned seed = 0;
    on_every_engine([&](StreamProject& site) {
        site.sql("CREATE TABLE items (item bigint PRIMARY KEY, id bigint, x bigint)");
        for (int item = 0; item < 20; ++item)
            site.sql(fmt::format("INSERT INTO items VALUES ({}, {}, NULL)", item, item % 9));
        site.tables(
            fmt::format("{{source: a, schema: {0}}}, {{source: b, schema: {0}}}, "
                        "{{source: a, target: one, schema: {0}, mapping: consolidate_one, columns: {{x: n}}}}, "
                        "{{source: b, target: one, schema: {0}, mapping: consolidate_one, columns: {{y: n}}}}, "
                        "{{source: a, target: items, schema: {0}, mapping: consolidate_many, columns: {{x: n}}}}",
                        script::definition(columns)));
        const auto any_number = [](History& random) { return random.pick("1,2,3,4,5"); };
        History a(++seed, any_number);
        History b(++seed, any_number);
        for (int round = 0; round < harness::rounds(3); ++round) {
            CHECK_STATUS(site.play(columns, a.changes(40, "a") + "; " + b.changes(40, "b"), script::Format::Wal2json2),
                         0);
            CHECK(site.sql("SELECT id, x, y FROM one WHERE coalesce(x, y) IS NOT NULL ORDER BY 1") ==
                  site.sql("SELECT k.id, a.n, b.n FROM (SELECT id FROM a UNION SELECT id FROM b) k "
                           "LEFT JOIN a ON a.id = k.id LEFT JOIN b ON b.id = k.id ORDER BY 1"));
            CHECK(site.sql("SELECT item, x FROM items ORDER BY 1") ==
                  site.sql("SELECT item, n FROM items LEFT JOIN a ON a.id = items.id ORDER BY 1"));
        }
    });
}

#ifdef ROWHOOK_WITH_POSTGRES
TEST_CASE("real output of wal2json makes the target equal to its source") {
    // Newer servers load only the plugins that are listed.
    const servers::Database admin = servers::shared_postgres().create_database();
    const std::string unlisted =
        "SELECT count(*) FROM pg_settings WHERE name = 'output_plugin_libraries' AND setting NOT LIKE '%wal2json%'";
    if (admin.query(unlisted) != "0") {
        admin.query("ALTER SYSTEM SET output_plugin_libraries = pgoutput, wal2json");
        admin.query("SELECT pg_reload_conf()");
        REQUIRE(harness::eventually([&] { return admin.query(unlisted) == "0"; }));
    }
    for (const int version : {1, 2}) {
        INFO("version ", version);
        const servers::Database source = servers::shared_postgres().create_database();
        source.query(
            "CREATE TABLE t (id bigint PRIMARY KEY, d numeric(38,4), f float8, r real, b boolean, c char(5), doc text, "
            "raw bytea, j jsonb, u uuid, day date, at timestamptz, span interval, list int[], bits varbit); "
            "ALTER TABLE t ALTER doc SET STORAGE EXTERNAL; "
            "CREATE TABLE loose (n int, j json, r real); ALTER TABLE loose REPLICA IDENTITY FULL");
        source.query("SELECT pg_create_logical_replication_slot('w', 'wal2json')");
        for (const char* statement :
             {"INSERT INTO t SELECT i + 9007199254740990, i * -1234567890123456789012345678.0123, i / 3.0, i / 7.0, i "
              "% 2 = 0, "
              "'é', repeat(md5(i::text), 200), '\\x00ff', '{\"a\": [1, null]}', gen_random_uuid(), '0044-03-15 BC', "
              "now(), '1 mon 2 days 00:00:03', '{1,NULL}', '0101' FROM generate_series(1, 9) i",
              "INSERT INTO t (id, at, j) VALUES (1, '-infinity', 'null')", "UPDATE t SET b = NOT b",
              "UPDATE t SET id = -id WHERE b", "DELETE FROM t WHERE id % 3 = 0",
              "INSERT INTO loose VALUES (1, '{ }', 0.1), (1, '{ }', 0.1), (2, NULL, NULL)",
              "UPDATE loose SET n = 3 WHERE n = 2", "DELETE FROM loose WHERE ctid = '(0,1)'",
              "ALTER TABLE t ADD later text", "UPDATE t SET later = E'a\\n\"b' WHERE id < 0"}) {
            source.query(statement);
        }
        const std::string output = source.query(fmt::format(
            "SELECT string_agg(data, E'\\n') FROM pg_logical_slot_get_changes('w', NULL, NULL, 'format-version', '{}', "
            "'pretty-print', '{}', 'include-pk', '1', 'include-lsn', '1', 'include-xids', '1', 'include-timestamp', "
            "'1')",
            version, version == 1));
        source.query("SELECT pg_drop_replication_slot('w')");

        StreamProject site(Engine::Postgres);
        site.tables("{source: '*', new_columns: add}", "source: {type: file, path: changes.jsonl, drop_resent: true}");
        site.changes(output + "\n" + output);
        CHECK_STATUS(site.run(), 0);
        for (const std::string table : {"t", "loose"}) {
            CHECK(site.rows(table) == source.query("SELECT * FROM " + table + " ORDER BY 1"));
        }
    }
}
#endif
