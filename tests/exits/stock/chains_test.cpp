// Stock exits beside each other, and under other mappings.
#include "replica.hpp"

namespace {

const std::string pairs =
    "schema: {key: [id], columns: [{name: id, type: bigint}, {name: a, type: integer}, {name: b, type: integer}]}, ";

std::string row(int id, int a, int b) {
    return "{'id':" + std::to_string(id) + ",'a':" + std::to_string(a) + ",'b':" + std::to_string(b) + "}";
}

}  // namespace

TEST_CASE("two filters act as one, for every move of a row, with and without a before image") {
    std::vector<Event> events;
    std::string inside;
    // The bits of an id are a and b before, a and b after, and whether the before image is sent.
    for (int id = 0; id < 32; ++id) {
        const std::string before = row(id, id & 1, id & 2);
        events.push_back({'c', "", before});
        events.push_back({'u', (id & 16) != 0 ? before : "", row(id, id & 4, id & 8)});
        if ((id & 12) == 12) inside += (inside.empty() ? "" : "; ") + std::to_string(id) + "|4|8";
    }
    const std::string filters = "{stock: filter, params: {where: a > 0}}, {stock: filter, params: {where: b > 0}}";
    Replica plain;
    plain.entry = pairs + "exits: [" + filters + "]";
    plain.apply(events);
    CHECK(plain.sql("SELECT * FROM t ORDER BY id") == inside);

    Replica marking;
    marking.entry = pairs + "exits: [" + filters + ", {stock: soft_delete}]";
    marking.apply(events);
    CHECK(marking.sql("SELECT id, a, b FROM t WHERE deleted_at IS NULL ORDER BY id") == inside);
    CHECK(marking.sql("SELECT count(*), sum(a = 1 AND b = 2) FROM t WHERE deleted_at IS NOT NULL") == "6|6");
}

TEST_CASE("sums follow rows across a filter, and are not guessed") {
    Replica replica;
    replica.entry =
        pairs +
        "mapping: summarize, key: [b], accumulate: {total: a}, exits: [{stock: filter, params: {where: a < 10}}]";
    replica.apply({{'c', "", row(1, 1, 7)},
                   {'c', "", row(2, 2, 7)},
                   {'c', "", row(3, 30, 7)},
                   {'u', row(1, 1, 7), row(1, 10, 7)},
                   {'u', row(3, 30, 7), row(3, 3, 7)}});
    CHECK(replica.sql("SELECT b, total FROM t") == "7|5");
    CHECK_CONTAINS(replica.run({{'u', "", row(1, 11, 7)}}).err, "RHABSENT");
}

TEST_CASE("soft_delete makes no row of a delete that finds none") {
    Replica replica;
    replica.entry = pairs + "mapping: adaptive, exits: [{stock: soft_delete}]";
    replica.apply({{'d', row(1, 1, 1), ""}});
    CHECK(replica.sql("SELECT count(*) FROM t") == "0");
}

TEST_CASE("soft_delete refuses to stand before an exit that rewrites the key") {
    Replica replica;
    replica.entry = pairs + "exits: [{stock: soft_delete}, {stock: mask, params: {key: k, columns: {id: hash}}}]";
    CHECK_CONTAINS(replica.run({{'c', "", row(1, 1, 1)}}).err, "list `soft_delete` after that exit");
}
