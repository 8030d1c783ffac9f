// Reading the rows of many keys at once, and telling which tables a statement uses.
#include <fmt/core.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "bench.hpp"
#include "model/types/conform.hpp"
#include "support/text.hpp"

namespace {

/// The first value of each row that is found, by the number of its key.
std::multimap<std::size_t, std::string> first_values(rh::KeyedReader& reader, const Values& keys) {
    std::multimap<std::size_t, std::string> found;
    reader.read(keys, [&](std::size_t key, rh::Row row) {
        found.emplace(key, row[0].is_string() ? std::string(row[0].as_string()) : std::to_string(row[0].as_integer()));
    });
    return found;
}

std::string tables_of(const Bench& b, const std::string& statement) {
    const rh::StatementTables tables = b.target->tables_of(statement);
    if (!tables.is_plain) return "any";
    return fmt::format("writes {}, reads {}", tables.written, tables.read ? rh::join(*tables.read) : "any");
}

}  // namespace

TEST_CASE("the rows of many keys are read as each would be alone") {
    on_every_target([](Bench& b) {
        const rh::Table definition = table_of("t",
                                              {"id bigint", "name varchar(20)", "price decimal(8,2)", "day date",
                                               "at timestamp(6)", "ratio double", "ok boolean"},
                                              {"id"});
        const auto table = b.create(definition);
        for (int id = 0; id < 100; id += 2) {
            b.sql(
                fmt::format("INSERT INTO t VALUES ({0}, 'a \"{0}\"', {0}.50, '2024-02-29', "
                            "'2024-02-29 01:02:03.000004', 0.1, {1})",
                            id, id % 4 == 0 ? "true" : "NULL"));
        }
        Values keys;
        for (int id = 0; id < 75; ++id) keys.push_back(number(id));
        for (const bool is_for_exit : {false, true}) {
            b.target->begin();
            const auto reader = table->open_reader({.on = {0},
                                                    .columns = {1, 2, 3, 4, 5, 6},
                                                    .is_for_exit = is_for_exit,
                                                    .lock = is_for_exit ? rh::RowLock::None : rh::RowLock::Exclusive});
            rh::Arena arena;
            std::map<std::size_t, Values> together;
            reader->read(keys, [&](std::size_t key, rh::Row row) {
                for (const Value value : row) together[key].push_back(rh::copy_into(arena, value));
            });
            CHECK(together.size() == 38);
            CHECK(together[74][0] == text("a \"74\""));
            for (std::size_t key = 0; key < keys.size(); key += 2) {
                Values alone;
                reader->read({&keys[key], 1}, [&](std::size_t /*key*/, rh::Row row) {
                    for (const Value value : row) alone.push_back(rh::copy_into(arena, value));
                });
                CHECK(alone == together[key]);
            }
            b.target->rollback();
        }
    });
}

TEST_CASE("a key of text stays text in a read of many, and can pick its last row") {
    on_every_target([](Bench& b) {
        const auto table = b.create(table_of("t", {"name varchar(20)", "n bigint"}, {"name", "n"}));
        const Values keys = {text("a\\"), text("\"},{"), text("NULL"), text(""), text("it's"), text("missing")};
        b.target->begin();
        for (std::int64_t at = 0; at < 5; ++at) {
            for (const std::int64_t n : {at, at + 10}) table->insert(Values{keys[at], number(n)});
        }
        const auto reader = table->open_reader({.on = {0}, .columns = {1}, .takes_last = true, .is_for_exit = true});
        const std::multimap<std::size_t, std::string> last = {{0, "10"}, {1, "11"}, {2, "12"}, {3, "13"}, {4, "14"}};
        CHECK(first_values(*reader, keys) == last);
    });
}

TEST_CASE("a key of several integers picks its last row, whatever the order of its parts") {
    on_every_target([](Bench& b) {
        const auto table =
            b.create(table_of("t", {"shop integer", "id bigint", "n bigint", "note varchar(9)"}, {"shop", "id", "n"}));
        b.target->begin();
        for (const std::int64_t id : {INT64_MIN, std::int64_t{0}, INT64_MAX}) {
            for (const int n : {2, 10, -1}) {
                table->insert(Values{number(1), number(id), number(n), text(n == 10 ? "last" : "earlier")});
                table->insert(Values{number(2), number(id), number(-n), text(n == -1 ? "highest" : "lower")});
            }
        }
        const auto reader =
            table->open_reader({.on = {1, 0}, .columns = {3, 2}, .takes_last = true, .is_for_exit = true});
        const Values keys = {number(INT64_MAX), number(1),         number(INT64_MAX - 1),
                             number(1),         number(INT64_MIN), number(2),
                             number(0),         number(3)};
        const std::multimap<std::size_t, std::string> last = {{0, "last"}, {2, "highest"}};
        CHECK(first_values(*reader, keys) == last);
    });
}

TEST_CASE("a statement is taken to use any table unless its text shows which") {
    on_every_target([](Bench& b) {
        const std::vector<std::pair<std::string, std::string>> cases = {
            {"UPDATE a SET n = n + ? WHERE id = ?", "writes a, reads "},
            {"INSERT INTO a (id, n) VALUES (?, coalesce(?, 0))", "writes a, reads "},
            {"DELETE FROM s.a WHERE id IN (SELECT id FROM b WHERE n = 'FROM c')", "writes s.a, reads b"},
            {"UPDATE a SET n = (SELECT max(n) FROM b)", "writes a, reads b"},
            {"SELECT n FROM a x WHERE id = ?", "writes , reads a"},
            {"SELECT n FROM a, b", "writes , reads any"},
            {"SELECT n FROM a JOIN b USING (id)", "writes , reads any"},
            {"UPDATE a SET n = mine(n)", "any"},
            {"UPDATE a SET n = s.count(n)", "any"},
            {"UPDATE a, b SET a.n = 1, b.n = 2", "any"},
            {"WITH gone AS (DELETE FROM a RETURNING id) SELECT * FROM gone", "any"},
            {"SELECT n INTO b FROM a", "any"},
            {"CALL mine()", "any"}};
        for (const auto& statement_and_tables : cases) {
            CAPTURE(statement_and_tables.first);
            CHECK(tables_of(b, statement_and_tables.first) == statement_and_tables.second);
        }
    });
}
