#include "replica.hpp"

namespace {

const std::string people =
    "schema: {key: [id], columns: [{name: id, type: varchar(30)}, {name: email, type: varchar(60)}, "
    "{name: name, type: text, nullable: false}, {name: born, type: date}, {name: amount, type: 'decimal(30,2)'}, "
    "{name: tags, type: 'text[]'}]}, ";

}  // namespace

TEST_CASE("wrong params stop the run before a change is applied, and say how to mend them") {
    const struct {
        const char* exit;
        const char* params;
        const char* message;
        const char* table = "";
    } cases[] = {
        {"mask", "colums: {email: redact}", "params.colums is not known; did you mean columns?"},
        {"mask", "", "params.columns is missing"},
        {"mask", "columns: {emial: redact}", "did you mean email?"},
        {"mask", "columns: {email: redcat}", "did you mean redact?"},
        {"mask", "columns: {email: keep_last 2}", "{keep_last: 4}"},
        {"mask", "columns: {email: hash}", "params.key is needed"},
        {"mask", "columns: {id: redact}", "would merge rows"},
        {"mask", "columns: {id: null}", "would merge rows"},
        {"mask", "columns: {id: keep_last}", "would merge rows"},
        {"mask", "key: k, hash_length: 8, columns: {id: hash}", "could merge rows"},
        {"mask", "columns: {name: null}", "NOT NULL"},
        {"mask", "columns: {born: keep_last}", "keep_last is for text"},
        {"mask", "key: k, columns: {amount: hash}", "hash is for"},
        {"mask", "columns: {tags: redact}", "{redact: VALUE}"},
        {"mask", "columns: {email: email}", "params.key is needed for email"},
        {"mask", "key: k, columns: {born: email}", "email is for text"},
        {"mask", "key: k, columns: {email: {name: first}}", "has no options"},
        {"mask", "key: k, columns: {id: name}", "would merge rows"},
        {"mask", "key: k, columns: {id: {email: {domain: a.long.domain.test}}}", "could merge rows"},
        {"mask", "key: k, columns: {born: {date_shift: di}}", "did you mean id?"},
        {"mask", "key: k, columns: {born: {date_shift: {days: 0}}}", "must be 1 to"},
        {"mask", "key: k, columns: {born: date_shift}", "needs a subject", "key: [id, name], "},
        {"mask", "key: k, columns: {name: {json: {'$..mail': email}}}", "cannot be read at character 3"},
        {"mask", "key: k, columns: {name: {json: {/mail: email}}}", "cannot be read at character 1"},
        {"mask", "key: k, columns: {email: {json: {mail: email}}}", "text with no limit"},
        {"filter", "were: amount > 0", "did you mean where?"},
        {"filter", "", "params.where is missing"},
        {"filter", "where: amuont > 0", "did you mean amount?"},
        {"filter", "where: {nmae: x}", "did you mean name?"},
        {"filter", "where: {amount: {gtt: 1}}", "did you mean gt?"},
        {"filter", "where: name = Ann", "single quotes"},
        {"filter", "where: name = null", "is null"},
        {"filter", "where: amount > 'ten'", "not of that type"},
        {"filter", "where: born > '2023-02-29'", "not of that type"},
        {"filter", "where: born > amount", "differ in type"},
        {"filter", "where: (amount > 0", "needs `)` at its end"},
        {"filter", "where: amount > 0 name", "at `name`"},
        {"filter", "where: name = 'Ann", "never closed"},
        {"require", "condition: amount > 0, cdoe: X", "did you mean code?"},
        {"require", "rules: [{condition: amount > 0, mesage: x}]", "did you mean message?"},
        {"soft_delete", "colum: gone", "did you mean column?"},
        {"soft_delete", "column: id", "is in the key"},
        {"soft_delete", "", "has none", "key: [], "},
        {"history", "columns: [amuont]", "did you mean amount?"},
        {"history", "from: born", "params.from must name another column"},
        {"history", "", "standard or adaptive", "mapping: audit, "},
        {"outbox", "tabel: x", "did you mean table?"},
        {"lookup", "table: x, on: {id: emial}, columns: [city]", "did you mean email?"},
        {"lookup", "table: x, on: id, columns: [ctiy]", "did you mean city?",
         "add_columns: [{name: city, type: text}], "},
        {"lookup", "table: x, on: id, columns: [city], if_missing: fial", "did you mean fail?"},
    };
    for (const auto& wrong : cases) {
        Replica replica;
        replica.entry = people + wrong.table + "exits: [{stock: " + wrong.exit + ", params: {" + wrong.params + "}}]";
        const harness::Finished finished = replica.run({{'c', "", "{'id':'a','name':'Ann'}"}});
        CHECK_MESSAGE(finished.status == 8, std::string(wrong.params));
        CHECK_CONTAINS(finished.err, wrong.message);
    }
}

TEST_CASE("conditions keep the rows that a typed comparison says") {
    const std::string schema =
        "schema: {key: [id], columns: [{name: id, type: bigint}, {name: d, type: decimal}, {name: r, type: double}, "
        "{name: s, type: text}, {name: c, type: char(3)}, {name: b, type: boolean}, {name: at, type: timestamptz}, "
        "{name: t, type: time}, {name: u, type: uuid}]}, ";
    const std::vector<Event> rows = {
        {'c', "",
         "{'id':1,'d':'9007199254740993.10','r':0.1,'s':'it\\u0027s','c':'a  ','b':true,'at':'2024-03-01T09:00:00Z',"
         "'t':'09:00:00','u':'123e4567-e89b-12d3-a456-426614174000'}"},
        {'c', "",
         "{'id':2,'d':'9.50','r':'NaN','s':'né%','c':'b','b':false,'at':'2024-03-01T09:00:00.5Z','t':'10:00:00.5',"
         "'u':null}"},
        {'c', "", "{'id':3,'d':'-10.0','r':-1e300,'s':'','c':'','b':false,'at':'-infinity','t':null,'u':null}"},
        {'c', "", "{'id':4,'d':null,'r':null,'s':null,'c':null,'b':null,'at':null,'t':null,'u':null}"}};
    const std::pair<std::string, std::string> cases[] = {
        {"d > 9007199254740993.09", "1"},
        {"d = 9007199254740993.11 or d = 9.5", "2"},
        {"d < 10", "2; 3"},
        {"d between -10 and 9.49", "3"},
        {"id > 2.5", "3; 4"},
        {"d>id", "1; 2"},
        {"r = 0.1", "1"},
        {"r > 1e308", "2"},
        {"s = 'it''s' OR s = ''", "1; 3"},
        {"s <> ''", "1; 2"},
        {"not s = ''", "1; 2"},
        {"s like 'n_\\%'", "2"},
        {"s not like '%t%s'", "2; 3"},
        {"c in ('a', 'b ')", "1; 2"},
        {"c not in ('a')", "2; 3"},
        {"b", "1"},
        {"not b and id != 2", "3"},
        {"b is not true", "2; 3; 4"},
        {"id = 1 or id = 2 and b = false or \"s\" is null", "1; 2; 4"},
        {"(id = 1 or id = 2) and b = false", "2"},
        {"at > '2024-03-01T11:00+02:00'", "2"},
        {"at < '0044-03-15 BC'", "3"},
        {"t >= '9:30'", "2"},
        {"u = '123E4567E89B12D3A456426614174000'", "1"},
        {"{id: [1, 2, 4], u: null}", "2; 4"},
        {"{d: {gte: -10, lt: 10}, s: {not_in: ['']}}", "2"},
        {"[id > 1, {s: {ne: null}}]", "2; 3"},
    };
    for (const auto& test : cases) {
        std::string where = test.first;
        if (where[0] != '{' && where[0] != '[') {
            for (std::size_t at = 0; (at = where.find('\'', at)) != std::string::npos; at += 2) where.insert(at, "'");
            where = "'" + where + "'";
        }
        Replica replica;
        replica.entry = schema + "exits: [{stock: filter, params: {where: " + where + "}}]";
        replica.apply(rows);
        CHECK_MESSAGE(replica.sql("SELECT id FROM t ORDER BY id") == test.second, test.first);
    }
}

TEST_CASE("hashed integers stay distinct, fit their type, and are the same in a wider column") {
    Replica replica;
    replica.entry =
        "schema: {key: [a], columns: [{name: a, type: smallint}, {name: b, type: bigint}]}, "
        "exits: [{stock: mask, params: {key: k, columns: {a: hash, b: hash}}}]";
    std::vector<Event> events;
    for (int number = -32768; number < 32768; number += 32) {
        events.push_back({'c', "", "{'a':" + std::to_string(number) + ",'b':" + std::to_string(number) + "}"});
    }
    replica.apply(events);
    CHECK(replica.sql("SELECT count(*), sum(a = b), sum(a < 0), sum(a % 32 = 0) < 128 FROM t") == "2048|2048|1024|1");
}

TEST_CASE("a hashed key is nowhere in an audit table") {
    Replica replica;
    replica.entry =
        "mapping: audit, schema: {key: [email], columns: [{name: email, type: text}, {name: n, type: integer}]}, "
        "exits: [{stock: mask, params: {key: k, columns: {email: hash}}}]";
    replica.apply({{'c', "", "{'email':'ann@example.com','n':1}"},
                   {'u', "", "{'email':'ann@example.com','n':2}"},
                   {'d', "{'email':'ann@example.com'}", ""}});
    CHECK(replica.sql("SELECT email, count(*) FROM t GROUP BY email") == "812b5e65283998e47b49|4");
}
