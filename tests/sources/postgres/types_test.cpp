#include "link.hpp"

namespace {

struct Sample {
    const char* type;
    std::vector<const char*> values;
};

const Sample samples[] = {
    {"bool", {"t", "f"}},
    {"int2", {"-32768", "32767"}},
    {"int4", {"-2147483648", "2147483647"}},
    {"int8", {"-9223372036854775808", "9223372036854775807"}},
    {"float4", {"1e-45", "3.4028235e38", "NaN", "-Infinity", "-0", "0.1"}},
    {"float8", {"5e-324", "1.7976931348623157e308", "NaN", "Infinity", "-0", "0.30000000000000004"}},
    {"numeric", {"NaN", "Infinity", "-Infinity", "1e300", "-0.000000000000000000000000000001", "1.500"}},
    {"numeric(12,2)", {"-0.5", "9999999999.99", "NaN", "0"}},
    {"numeric(3,-2)", {"99900", "0"}},
    {"numeric(2,5)", {"0.00099"}},
    {"money", {"-92233720368547758.08", "0.01"}},
    {"text", {"", "tab\t line\n return\r slash\\ quote\" \b\f\v\x01", "\\N", "\\.", "žluťoučký 🐘", "NULL"}},
    {"varchar(3)", {"🐘🐘🐘", "a  ", ""}},
    {"char(4)", {"a", "", " é  "}},
    {"bpchar", {"a  "}},
    {"\"char\"", {"a", ""}},
    {"name", {"a name"}},
    {"bytea", {"\\x", "\\x00ff5c0a", "\\x5c7834"}},
    {"date", {"4713-01-01 BC", "5874897-12-31", "infinity", "-infinity", "2024-02-29", "0001-01-01"}},
    {"time", {"00:00:00", "24:00:00", "23:59:59.999999"}},
    {"timetz", {"24:00:00-15:59", "01:02:03.5+05:30"}},
    {"timestamp",
     {"4713-01-01 00:00:00 BC", "294276-12-31 23:59:59.999999", "infinity", "-infinity", "2024-03-04 05:06:07.25"}},
    {"timestamp(0)", {"1969-12-31 23:59:59"}},
    {"timestamptz",
     {"0044-03-15 12:00:00+00 BC", "294276-12-31 23:59:59.999999+00", "-infinity", "1880-01-01 00:00:00+05:53:28",
      "2024-03-04 05:06:07+02"}},
    {"interval", {"-178000000 years", "1 mon -2 days 03:04:05.000006", "-1 days -00:00:01", "0"}},
    {"uuid", {"00000000-0000-0000-0000-000000000000", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"}},
    {"json", {"null", " {\"b\": 1,\n \"b\": 1e400} ", "\"\\u0000\""}},
    {"jsonb", {"null", "{\"n\": 123456789012345678901234567890.10}", "\"\\\\\""}},
    {"jsonpath", {"$.a[*] ? (@ > 1)"}},
    {"xml", {"<a b=\"1\">&amp;</a>", "text <b/>"}},
    {"bit(1)", {"1", "0"}},
    {"bit(9)", {"100000001"}},
    {"varbit", {"", "0010"}},
    {"inet", {"192.0.2.1/24", "2001:db8::1"}},
    {"cidr", {"192.0.2.0/24"}},
    {"macaddr", {"08:00:2b:01:02:03"}},
    {"macaddr8", {"08:00:2b:01:02:03:04:05"}},
    {"point", {"(0.30000000000000004,NaN)"}},
    {"line", {"{1,-1,0}"}},
    {"lseg", {"[(0,0),(1,1)]"}},
    {"box", {"(1,1),(0,0)"}},
    {"path", {"[(0,0),(1,1)]", "((0,0),(1,1),(2,0))"}},
    {"polygon", {"((0,0),(1,1),(2,0))"}},
    {"circle", {"<(0,0),1e-300>"}},
    {"tsvector", {"a:1A fat:2", ""}},
    {"tsquery", {"fat & !rat"}},
    {"int4range", {"empty", "[1,5)", "(,)"}},
    {"int8range", {"[9007199254740993,)"}},
    {"numrange", {"(0.10,1.500]"}},
    {"daterange", {"[2024-03-04,infinity)"}},
    {"tsrange", {"[2024-03-04 05:06:07,)"}},
    {"tstzrange", {"[2024-03-04 05:06:07+02,)"}},
    {"int4multirange", {"{}", "{[1,2),[5,7)}"}},
    {"int8multirange", {"{[1,2)}"}},
    {"nummultirange", {"{[1.0,2)}"}},
    {"datemultirange", {"{[2024-03-04,)}"}},
    {"tsmultirange", {"{[2024-03-04,)}"}},
    {"tstzmultirange", {"{[2024-03-04 00:00+02,)}"}},
    {"oid", {"4294967295"}},
    {"xid", {"4294967295"}},
    {"xid8", {"18446744073709551615"}},
    {"cid", {"7"}},
    {"tid", {"(4294967295,65535)"}},
    {"pg_lsn", {"FFFFFFFF/FFFFFFFF"}},
    {"pg_snapshot", {"10:20:10,14"}},
    {"txid_snapshot", {"10:20:"}},
    {"regclass", {"pg_class"}},
    {"regtype", {"integer"}},
    {"regconfig", {"english"}},
    {"regcollation", {"\"C\""}},
    {"regdictionary", {"simple"}},
    {"regnamespace", {"public"}},
    {"regoper", {"||/"}},
    {"regoperator", {"+(integer,integer)"}},
    {"regproc", {"now"}},
    {"regprocedure", {"abs(integer)"}},
    {"regrole", {"tester"}},
    {"aclitem", {"tester=r/tester"}},
    {"int2vector", {"1 2"}},
    {"oidvector", {"1 2"}},
    {"refcursor", {"name"}},
    {"int4[]", {"{}", "{1,NULL}", "[0:1][2:2]={{1},{2}}"}},
    {"text[]", {"{\"\",\"NULL\",NULL,\"a,\\\"b\\\\\"}"}},
    {"bytea[]", {"{\"\\\\x00ff\"}"}},
    {"timestamptz[]", {"{\"2024-03-04 05:06:07+02\"}"}},
    {"box[]", {"{(1,1),(0,0);(2,2),(1,1)}"}},
    {"money[]", {"{1234.5}"}},
    {"interval(0)[]", {"{\"1 day\"}"}},
    {"float4[]", {"{0.1,NaN}"}},
    {"numeric(3,-2)[]", {"{100}"}},
    {"mood", {"so so"}},
    {"pair", {"(1,\"a,b\")", "(,)"}},
    {"price", {"1.5"}},
};

constexpr std::size_t most_values = 6;
constexpr const char* own_types =
    "CREATE TYPE mood AS ENUM ('so so'); CREATE TYPE pair AS (n int, t text); CREATE DOMAIN amount AS numeric(6,2);"
    "CREATE DOMAIN price AS amount;";

std::string create_table() {
    std::string sql = std::string(own_types) + "CREATE TABLE everything(id int PRIMARY KEY";
    for (std::size_t i = 0; i < std::size(samples); ++i) sql += ", c" + std::to_string(i) + " " + samples[i].type;
    return sql + ");";
}

/// The last row is all NULL.
std::string insert_rows(std::size_t first_id) {
    std::string sql;
    for (std::size_t row = 0; row <= most_values; ++row) {
        sql += "INSERT INTO everything VALUES (" + std::to_string(first_id + row);
        for (const Sample& sample : samples) {
            sql += row < sample.values.size() ? std::string(", $v$") + sample.values[row] + "$v$" : ", NULL";
        }
        sql += ");";
    }
    return sql;
}

void check_equal(const Link& link) {
    const std::string sql =
        "SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = UTC; SET extra_float_digits = 3;"
        "SET bytea_output = hex; SELECT * FROM everything ORDER BY id";
    CHECK(link.target(sql) == link.source.query(sql));
}

}  // namespace

TEST_CASE("every type crosses unchanged, by refresh and by stream, whatever the source's settings") {
    Link link(create_table() + insert_rows(0) + "ALTER TABLE everything REPLICA IDENTITY FULL");
    const servers::Database& target = link.into(servers::shared_postgres());
    SUBCASE("into the same types") {
        target.query(create_table());
    }
    SUBCASE("into a table that the runtime creates") {}
    for (const char* setting : {"DateStyle = 'SQL, DMY'", "IntervalStyle = sql_standard", "TimeZone = 'Asia/Kolkata'",
                                "extra_float_digits = -3", "bytea_output = escape"}) {
        link.source.query("ALTER DATABASE " + link.source.name + " SET " + setting);
    }
    link.expect(0);
    check_equal(link);

    link.source.query(insert_rows(10) + "UPDATE everything SET id = id + 100 WHERE id < 10");
    link.expect(0);
    check_equal(link);
    CHECK(link.target("SELECT count(*) FROM everything") == "14");

    link.expect(0, {"refresh"});
    check_equal(link);
}

TEST_CASE("every built-in type crosses unchanged through wal2json") {
    Link link(create_table());
    // Those that begin with pg_ and are not listed have no input function.
    CHECK(link.source.query("SELECT typname FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype "
                            "IN ('b', 'r', 'm') "
                            "AND typname !~ '^(_|pg_|gtsvector|regdatabase|oid8)' AND oid NOT IN "
                            "(SELECT atttypid FROM pg_attribute WHERE attrelid = 'everything'::regclass)") == "");
    // Newer servers load only the plugins that are listed.
    const std::string unlisted =
        "SELECT count(*) FROM pg_settings WHERE name = 'output_plugin_libraries' AND setting NOT LIKE '%wal2json%'";
    if (link.source.query(unlisted) != "0") {
        link.source.query("ALTER SYSTEM SET output_plugin_libraries = pgoutput, wal2json");
        link.source.query("SELECT pg_reload_conf()");
        REQUIRE(harness::eventually([&] { return link.source.query(unlisted) == "0"; }));
    }
    // wal2json writes NULL for a number that JSON lacks.
    std::string rows = insert_rows(0);
    for (const std::string special : {"$v$NaN$v$", "$v$Infinity$v$", "$v$-Infinity$v$"}) {
        for (std::size_t at = 0; (at = rows.find(special)) != std::string::npos;)
            rows.replace(at, special.size(), "NULL");
    }
    for (const std::string version : {"1", "2"}) {
        link.into(servers::shared_postgres()).query(create_table());
        link.source.query("TRUNCATE everything");
        link.source.query("SELECT pg_create_logical_replication_slot('w', 'wal2json')");
        link.source.query(rows);
        link.folder.write("changes.jsonl",
                          link.source.query("SELECT string_agg(data || E'\\n', '') FROM "
                                            "pg_logical_slot_get_changes('w', NULL, NULL, 'format-version', '" +
                                            version + "')"));
        link.source.query("SELECT pg_drop_replication_slot('w')");
        link.folder.write("link.yaml",
                          "version: 1\nsubscriptions:\n  - {name: link, source: {type: file, path: changes.jsonl}, " +
                              link.targets + ", tables: [{source: everything}]}\n");
        link.expect(0);
        check_equal(link);
    }
}

TEST_CASE("text in another encoding arrives as UTF-8") {
    servers::Server& server = servers::shared_postgres();
    Link link("SELECT 1");
    server.query("postgres", "CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0");
    link.url.replace(link.url.rfind('/') + 1, std::string::npos, "latin");
    link.configure("{source: t}");
    server.query("latin",
                 "CREATE TABLE t(v text); INSERT INTO t VALUES (chr(233)); CREATE PUBLICATION pub FOR TABLE t");
    link.expect(0);
    server.query("latin", "INSERT INTO t VALUES (chr(252))");
    link.expect(0);
    CHECK(link.target("SELECT * FROM t") == "é; ü");
}
