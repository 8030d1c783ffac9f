// The stock exits that write or read tables, on each database.
#include "replica.hpp"

namespace {

const std::string notes =
    "schema: {key: [id], columns: [{name: id, type: bigint}, {name: n, type: integer}, {name: doc, type: text}]}, ";
const std::string unsent = "'doc':'__debezium_unavailable_value'";

}  // namespace

TEST_CASE("soft_delete marks on delete and clear, keeps the first time, and revives") {
    on_every_target([](Replica& replica) {
        replica.entry = notes + "exits: [{stock: soft_delete, params: {column: gone, time_column: gone_at}}]";
        const std::string rows = "SELECT id, n, doc, gone, SECOND(gone_at) FROM t ORDER BY id";
        replica.apply({{'c', "", "{'id':1,'n':5,'doc':'a'}", 1},
                       {'c', "", "{'id':2,'n':6,'doc':'b'}", 2},
                       {'c', "", "{'id':3,'n':7,'doc':'c'}", 3},
                       {'d', "{'id':1,'n':0,'doc':''}", "", 4},
                       {'d', "{'id':1}", "", 5}});
        CHECK(replica.sql(rows) == "1|5|a|1|04; 2|6|b|0|NULL; 3|7|c|0|NULL");
        replica.apply({{'t', "", "", 6}});
        CHECK(replica.sql(rows) == "1|5|a|1|04; 2|6|b|1|06; 3|7|c|1|06");
        replica.apply({{'c', "", "{'id':1,'n':8}", 7},
                       {'r', "", "{'id':2,'n':9,'doc':'y'}", 8},
                       {'u', "{'id':2}", "{'id':3,'n':9," + unsent + "}", 9}});
        CHECK(replica.sql(rows) == "1|8|NULL|0|NULL; 3|9|y|0|NULL");
    });
}

TEST_CASE("in a shared table, soft_delete and history clear only the rows of their own source") {
    on_every_target([](Replica& replica) {
        const auto use_shop = [&](const std::string& shop, const std::string& isolation) {
            replica.entry = notes + "key: [shop, id], add_columns: [{name: shop, type: integer}], " +
                            "columns: {shop: {value: " + shop +
                            "}}, exits: [{stock: soft_delete, isolation: " + isolation +
                            "}, {stock: history, isolation: " + isolation + "}]";
        };
        for (const char* shop : {"1", "2", "3"}) {
            use_shop(shop, "none");
            replica.apply({{'c', "", "{'id':1,'n':5,'doc':'a'}", 1}});
        }
        replica.apply({{'t', "", "", 2}});
        use_shop("1", "process");
        replica.apply({{'t', "", "", 3}});
        CHECK(replica.sql("SELECT shop, SECOND(deleted_at) FROM t ORDER BY shop") == "1|03; 2|NULL; 3|02");
        CHECK(replica.sql("SELECT shop, SECOND(valid_to) FROM t_history ORDER BY shop") == "1|03; 2|NULL; 3|02");
    });
}

TEST_CASE("history follows absent columns, key changes, one instant, a clock that steps back, and a clear") {
    on_every_target([](Replica& replica) {
        replica.entry = notes + "exits: [{stock: history}]";
        replica.apply({{'c', "", "{'id':1,'n':1,'doc':'long'}", 1},
                       {'u', "", "{'id':1,'n':2," + unsent + "}", 2.5},
                       {'u', "", "{'id':1,'n':3," + unsent + "}", 2.5},
                       {'u', "", "{'id':1,'n':3,'doc':'long'}", 3},
                       {'c', "", "{'id':2,'n':0,'doc':null}", 4},
                       {'d', "{'id':2}", "", 6},
                       {'u', "{'id':1}", "{'id':2,'n':3," + unsent + "}", 5},
                       {'c', "", "{'id':1,'n':4,'doc':'new'}", 20},
                       {'t', "", "", 10}});
        CHECK(replica.sql("SELECT id, revision, n, doc, SECOND(valid_from), SECOND(valid_to) FROM t_history "
                          "ORDER BY id, revision") ==
              "1|1|1|long|01|02; 1|2|2|long|02|02; 1|3|3|long|02|06; 1|4|4|new|20|20; 2|1|0|NULL|04|06; "
              "2|2|3|long|06|10");
    });
}

TEST_CASE("history starts from the target's row, and uses the present for a source with no time") {
    on_every_target([](Replica& replica) {
        replica.entry = notes + "exits: []";
        replica.apply({{'c', "", "{'id':1,'n':1,'doc':'long'}"}});
        replica.entry = notes + "exits: [{stock: history}]";
        replica.apply({{'u', "", "{'id':1,'n':2," + unsent + "}"}, {'u', "", "{'id':1,'n':3," + unsent + "}"}});
        CHECK(replica.sql("SELECT a.n, b.n, b.doc FROM t_history a JOIN t_history b ON a.valid_to = b.valid_from "
                          "WHERE b.valid_to IS NULL AND a.valid_from > '2024-06-01'") == "2|3|long");
    });
}

TEST_CASE("history carries every type over, and sees no change where there is none") {
    on_every_target([](Replica& replica) {
        replica.entry =
            "schema: {key: [id], columns: [{name: id, type: bigint}, {name: n, type: integer}, {name: a, type: "
            "boolean},"
            " {name: b, type: real}, {name: c, type: double}, {name: d, type: 'decimal(30,2)'}, {name: e, type: "
            "decimal},"
            " {name: f, type: char(4)}, {name: g, type: json}, {name: h, type: uuid}, {name: i, type: binary, "
            "encoding: "
            "base64}, {name: j, type: date}, {name: k, type: time}, {name: l, type: timestamp}, {name: m, type: "
            "timestamptz}]}, exits: [{stock: history}]";
        const std::string row =
            "{'id':1,'n':1,'a':true,'b':3.14,'c':0.1,'d':'1234567890123456789012.50','e':'1.50','f':'ab','g':'[1, 2]',"
            "'h':'123e4567-e89b-12d3-a456-426614174000','i':'AP8=','j':'2024-02-29','k':'13:05:00.25',"
            "'l':'2024-02-29T13:05:00','m':'2024-02-29T13:05:00.5+02:00'}";
        replica.apply({{'c', "", row, 1}, {'u', "", row, 2}, {'u', "", "{'id':1,'n':2}", 3}});
        const std::string values = "SELECT a, b, c, d, e, f, g, h, i, j, k, l, m FROM ";
        const std::string stored = replica.sql(values + "t");
        CHECK(replica.sql(values + "t_history") == stored + "; " + stored);
    });
}

TEST_CASE("odd names and keys that a double or a zone would blur find their rows") {
    on_every_target([](Replica& replica) {
        replica.entry =
            "target: 'or\"der`s?', schema: {key: [select, Mixed.Case, a-b, 'x?'], columns: [{name: select, type: "
            "bigint}, "
            "{name: Mixed.Case, type: timestamptz}, {name: a-b, type: 'decimal(30,1)'}, {name: 'x?', type: "
            "varchar(9)}, "
            "{name: n, type: integer}]}, exits: [{stock: soft_delete, params: {column: 'is \"gone\"'}}, "
            "{stock: history, params: {table: no.schema, from: from, to: to}}]";
        const auto key = [](const char* integer, const char* decimal, const char* text) {
            return std::string("{'select':900719925474099") + integer + ",'Mixed.Case':'2024-02-29T13:05:00.5Z'," +
                   "'a-b':'12345678901234567890123." + decimal + "','x?':'" + text + "'";
        };
        replica.apply({{'c', "", key("3", "1", "a") + ",'n':1}", 1},
                       {'c', "", key("2", "1", "a") + ",'n':2}", 1},
                       {'c', "", key("3", "2", "a") + ",'n':3}", 1},
                       {'c', "", key("3", "1", "A\\u0027 --") + ",'n':4}", 1},
                       {'d', key("3", "1", "a") + "}", "", 2}});
        CHECK(replica.sql(R"(SELECT n, "is ""gone""" FROM "or""der`s?" ORDER BY n)") == "1|1; 2|0; 3|0; 4|0");
        CHECK(replica.sql(R"(SELECT n, revision, SECOND("to") FROM "no.schema" ORDER BY n)") ==
              "1|1|02; 2|1|NULL; 3|1|NULL; 4|1|NULL");
    });
}

TEST_CASE("lookup fills found, missing, NULL and unsent keys, also from another schema") {
    on_every_target([](Replica& replica) {
        const std::string table = replica.is_sqlite() ? "names" : "reference.names";
        if (!replica.is_sqlite()) replica.sql("CREATE SCHEMA reference");
        replica.sql("CREATE TABLE " + table + R"( ("order" integer, "Name" varchar(20)))");
        replica.sql("INSERT INTO " + table + " VALUES (1, 'it''s'), (2, 'two'), (7, 'a'), (7, 'b')");
        const auto use = [&](const std::string& column) {
            replica.entry = notes + "exits: [{stock: lookup, params: {table: " + table +
                            ", on: {order: n}, columns: {label: " + column + "}}}]";
        };
        use("Name");
        replica.apply({{'c', "", "{'id':1,'n':1}"},
                       {'c', "", "{'id':2,'n':2}"},
                       {'c', "", "{'id':3,'n':2}"},
                       {'u', "", "{'id':1,'doc':'x'}"},
                       {'u', "", "{'id':2,'n':9}"},
                       {'u', "", "{'id':3,'n':null}"}});
        CHECK(replica.sql("SELECT id, label FROM t ORDER BY id") == "1|it's; 2|NULL; 3|NULL");
        CHECK_CONTAINS(replica.run({{'c', "", "{'id':4,'n':7}"}}).err, "RHLOOKUP");
        use("Nmae");
        CHECK_CONTAINS(replica.run({}).err, "Nmae");
    });
}

TEST_CASE("a hashed key finds its row through a whole chain, and the address is stored nowhere") {
    on_every_target([](Replica& replica) {
        replica.entry =
            "schema: {key: [email], columns: [{name: email, type: varchar(60)}, {name: n, type: 'decimal(30,2)'}]}, "
            "exits: [{stock: filter, params: {where: n > 0}}, {stock: mask, params: {key: k, columns: {email: hash}}}, "
            "{stock: soft_delete}, {stock: history}, {stock: outbox}]";
        replica.apply({{'c', "", "{'email':'ann@example.com','n':'1234567890123456789012.50'}", 1},
                       {'u', "", "{'email':'ann@example.com','n':'-1.00'}", 2},
                       {'u', "", "{'email':'ann@example.com','n':'2.00'}", 3},
                       {'d', "{'email':'ann@example.com'}", "", 4},
                       {'d', "{'email':'never@example.com'}", "", 5}});
        CHECK(replica.sql("SELECT email, n, SECOND(deleted_at) FROM t") == "812b5e65283998e47b49|2.00|04");
        CHECK(replica.sql("SELECT email, count(*), count(valid_to) FROM t_history GROUP BY email") ==
              "812b5e65283998e47b49|3|3");
        const std::string payloads = replica.sql("SELECT payload FROM outbox ORDER BY sequence");
        CHECK_CONTAINS(payloads, R"("after":{"email":"812b5e65283998e47b49","n":1234567890123456789012.50,)");
        CHECK_LACKS(payloads, "example.com");
    });
}

TEST_CASE("a reload revives the rows that it has, leaves the others marked, and starts new versions") {
    on_every_target([](Replica& replica) {
        replica.entry = notes + "refresh: {csv: rows.csv}, exits: [{stock: soft_delete, params: {column: gone}}, " +
                        "{stock: history}, {stock: outbox}]";
        replica.apply({{'c', "", "{'id':1,'n':1,'doc':'a'}", 1},
                       {'c', "", "{'id':2,'n':2,'doc':'b'}", 2},
                       {'d', "{'id':2}", "", 3}});
        replica.refresh("id,n,doc\n2,5,x\n3,6,y\n");
        CHECK(replica.sql("SELECT id, n, gone FROM t ORDER BY id") == "1|1|1; 2|5|0; 3|6|0");
        CHECK(replica.sql("SELECT id, revision FROM t_history WHERE valid_to IS NULL ORDER BY id") == "2|2; 3|1");
        CHECK(replica.sql("SELECT operation, count(DISTINCT change_id) FROM outbox GROUP BY operation ORDER BY 1") ==
              "clear|1; delete|1; insert|4");
    });
}

TEST_CASE("outbox writes every kind of value as JSON, and leaves absent ones out") {
    on_every_target([](Replica& replica) {
        replica.entry =
            "suppress: [insert], schema: {columns: [{name: s, type: text}, {name: b, type: boolean}, {name: r, type: "
            "double}, {name: x, type: binary, encoding: base64}, {name: j, type: json}, {name: left_out, type: "
            "text}]}, "
            "exits: [{stock: outbox}]";
        replica.apply({{'c', "", R"({'s':'\"\\\né','b':false,'r':'NaN','x':'AP8=','j':'[1]'})", 1}});
        CHECK(replica.sql("SELECT payload FROM outbox") ==
              R"({"change_id":")" + replica.sql("SELECT change_id FROM outbox") +
                  R"(","table":"t","operation":"insert","before":null,)" +
                  R"("after":{"s":"\"\\\u000aé","b":false,"r":"NaN","x":"\\x00ff","j":"[1]"}})");
    });
}
