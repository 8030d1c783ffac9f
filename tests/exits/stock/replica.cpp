#include "replica.hpp"

#include <algorithm>

#include "harness/sqlite.hpp"

namespace {

std::string image(std::string text) {
    std::replace(text.begin(), text.end(), '\'', '"');
    return text.empty() ? "null" : text;
}

std::string line(const Event& event) {
    const std::int64_t millis = 1'709'283'600'000 + static_cast<std::int64_t>(event.second * 1000);
    return std::string(R"({"op":")") + event.operation + R"(","before":)" + image(event.before) + R"(,"after":)" +
           image(event.after) + R"(,"source":{"connector":"postgresql","table":"t")" +
           (event.second < 0 ? "" : R"(,"ts_ms":)" + std::to_string(millis)) + "}}\n";
}

}  // namespace

harness::Finished Replica::run(const std::vector<Event>& events) const {
    std::string lines;
    for (const Event& event : events) lines += line(event);
    scratch_.append("changes.jsonl", lines);
    return rowhook("run");
}

void Replica::refresh(const std::string& csv) const {
    scratch_.write("rows.csv", csv);
    const harness::Finished finished = rowhook("refresh");
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
}

harness::Finished Replica::rowhook(const std::string& command) const {
    const std::string server = is_mariadb() ? "mariadb" : "postgres";
    const std::string target = is_sqlite() ? "sqlite, path: t.db" : server + ", url: '" + database_.url + "'";
    const std::string config = scratch_.write(
        "t.yaml", "subscriptions: [{name: s, source: {type: file, path: changes.jsonl, format: debezium}, " +
                      ("target: {type: " + target + "}, tables: [{source: t, " + entry + "}]}]\n"));
    return harness::run({harness::build_path("bin/rowhook"), command, config});
}

void Replica::apply(const std::vector<Event>& events) const {
    const harness::Finished finished = run(events);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
}

std::string Replica::sql(std::string statement) const {
    for (std::size_t at = 0; (at = statement.find("SECOND(")) != std::string::npos;) {
        statement.replace(statement.find(')', at), 1, " AS CHAR(40)), 18, 2)").replace(at, 7, "substr(CAST(");
    }
    if (is_mariadb()) statement.insert(0, "SET sql_mode = 'ANSI_QUOTES'; ");
    return is_sqlite() ? harness::sqlite(scratch_.path("t.db"), statement) : database_.query(statement);
}

void on_every_target(const std::function<void(Replica&)>& body) {
    SUBCASE("sqlite") {
        Replica replica;
        body(replica);
    }
#ifdef ROWHOOK_WITH_POSTGRES
    SUBCASE("postgres") {
        Replica replica(servers::shared_postgres());
        body(replica);
    }
#endif
#ifdef ROWHOOK_WITH_MARIADB
    SUBCASE("mariadb") {
        Replica replica(servers::shared_mariadb());
        body(replica);
    }
#endif
}
