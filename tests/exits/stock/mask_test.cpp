#include <string>

#include "replica.hpp"
#include "stock/masking/ff1.hpp"

namespace {

std::string with_mask(const std::string& columns, const std::string& methods) {
    return "schema: {key: [id], columns: [{name: id, type: bigint}, " + columns +
           "]}, exits: [{stock: mask, params: {key: k, columns: {" + methods + "}}}]";
}

}  // namespace

TEST_CASE("FF1 gives NIST's samples for AES-256") {
    stock::Ff1 cipher({0x2B, 0x7E, 0x15, 0x16, 0x28, 0xAE, 0xD2, 0xA6, 0xAB, 0xF7, 0x15, 0x88, 0x09, 0xCF, 0x4F, 0x3C,
                       0xEF, 0x43, 0x59, 0xD8, 0xD5, 0x80, 0xAA, 0x4F, 0x7F, 0x03, 0x6D, 0x6F, 0x04, 0xFC, 0x6A, 0x94});
    const auto encrypt = [&](std::string text, unsigned radix, std::string_view tweak) {
        constexpr std::string_view alphabet = "0123456789abcdefghijklmnopqrstuvwxyz";
        for (char& c : text) c = static_cast<char>(alphabet.find(c));
        cipher.encrypt(reinterpret_cast<std::uint8_t*>(text.data()), text.size(), radix, tweak);
        for (char& c : text) c = alphabet.at(static_cast<unsigned char>(c));
        return text;
    };
    CHECK(encrypt("0123456789", 10, "") == "6657667009");
    CHECK(encrypt("0123456789", 10, "9876543210") == "1001623463");
    CHECK(encrypt("0123456789abcdefghi", 36, "7777pqrs777") == "xs8a0azh2avyalyzuwd");
}

TEST_CASE("digits and phone keep distinct values distinct, and within their type and format") {
    Replica replica;
    replica.entry = with_mask(
        "{name: a, type: smallint}, {name: b, type: bigint}, {name: d, type: 'decimal(5,2)'}, {name: p, type: text}, "
        "{name: l, type: text}",
        "a: digits, b: digits, d: digits, p: phone, l: digits");
    std::vector<Event> events;
    for (int number = -32768; number < 32768; number += std::abs(number) < 1100 ? 1 : 97) {
        const std::string n = std::to_string(number), size = std::to_string(std::abs(number));
        const std::string cents = std::to_string(100 + std::abs(number) % 100).substr(1);
        events.push_back({'c', "",
                          "{'id':" + n + ",'a':" + n + ",'b':" + n + ",'d':'" + (number < 0 ? "-" : "") +
                              std::to_string(std::abs(number) / 100) + "." + cents + "','p':'+" + size + "','l':'" +
                              std::string(80, '7') + size + "'}"});
    }
    replica.apply(events);
    const std::string all = std::to_string(events.size());
    for (const char* count : {"count(DISTINCT a)", "count(DISTINCT d)", "sum(a = b)", "sum(length(a) = length(id))",
                              "sum(length(p) = length(abs(id)) + 1)", "sum(length(l) = length(abs(id)) + 80)"})
        CHECK_MESSAGE(replica.sql(std::string("SELECT ") + count + " FROM t") == all, std::string(count));
    CHECK(
        replica.sql("SELECT count(DISTINCT p) = count(DISTINCT abs(id)), count(DISTINCT l) = count(DISTINCT abs(id)), "
                    "sum(a = id) < 20, sum(l LIKE '%777777777%') FROM t") == "1|1|1|0");
}

TEST_CASE("a method that could collide is refused under any kind of unique index") {
    on_every_target([](Replica& replica) {
        replica.sql(
            "CREATE TABLE t (id bigint PRIMARY KEY, a varchar(40), b varchar(40), c varchar(40), d varchar(10), "
            "gone date, born date, owner bigint, UNIQUE (a), UNIQUE (d), UNIQUE (born, owner), UNIQUE (id, gone))");
        replica.sql(replica.is_mariadb() ? "CREATE UNIQUE INDEX x ON t (b)"
                                         : "CREATE UNIQUE INDEX x ON t (b) WHERE b <> '' AND gone IS NULL");
        replica.sql(replica.is_mariadb() ? "CREATE UNIQUE INDEX y ON t (c)"
                                         : "CREATE UNIQUE INDEX y ON t (lower(\"c\")) WHERE gone IS NULL");
        const std::string columns =
            "{name: a, type: text}, {name: b, type: text}, {name: c, type: text}, {name: d, type: varchar(10)}, "
            "{name: gone, type: date}, {name: born, type: date}, {name: owner, type: bigint}";
        for (const std::string methods : {"a: redact", "b: name", "c: keep_last", "d: hash", "born: date_shift"}) {
            replica.entry = with_mask(columns, methods);
            const harness::Finished finished = replica.run({});
            CHECK_MESSAGE(finished.status == 8, methods);
            CHECK_CONTAINS(finished.err, "is under a unique index");
        }
        replica.entry =
            with_mask(columns, "a: email, b: hash, c: phone, d: null, gone: redact, born: {date_shift: owner}");
        replica.apply({{'c', "",
                        "{'id':1,'a':'ann@example.com','b':'','c':'2079460958','d':'x','owner':1,"
                        "'born':'1990-05-17'}"},
                       {'c', "", replica.is_mariadb() ? "{'id':2,'d':'y'}" : "{'id':2,'b':'','d':'y'}"}});
        CHECK(replica.sql("SELECT a, c, born FROM t WHERE id = 1") ==
              "812b5e65283998e47b49@example.com|4183655166|1990-08-16");
    });
}
