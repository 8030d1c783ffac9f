// Generated schemas, copied into their own dumps. ROWHOOK_TEST_SEEDS sets how many.

#include <cstdlib>
#include <random>

#include "dump.hpp"

namespace {

class Application {
public:
    explicit Application(unsigned seed) : random_(seed) {}

    std::string schema() {
        std::string sql =
            "CREATE SCHEMA auth; CREATE SCHEMA \"Odd one\"; CREATE TABLE log(n serial PRIMARY KEY, what text);"
            "CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.touched := NEW.touched + 1; "
            "NEW.at := clock_timestamp(); RETURN NEW; END $$;"
            "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO public.log(what) VALUES "
            "(TG_OP || TG_TABLE_NAME); RETURN NULL; END $$;";
        for (const char* space : {"public", "auth", "\"Odd one\""}) {
            for (int index = below(3); index >= 0; --index) sql += table(fmt::format("{}.t{}", space, index));
        }
        for (const std::string& name : parents_) {
            if (below(4) == 0) continue;
            sql += fmt::format("ALTER TABLE {} ADD FOREIGN KEY (ref) REFERENCES {} {};", name, one_of(parents_),
                               one_of({"ON DELETE CASCADE ON UPDATE CASCADE", "ON DELETE SET NULL ON UPDATE CASCADE",
                                       "DEFERRABLE INITIALLY DEFERRED", ""}));
        }
        return sql;
    }

    /// The source refuses some changes, which then leave no trace.
    std::string changes(int count) {
        std::string sql;
        for (; count > 0; --count) {
            std::string change =
                one_of({"INSERT INTO {0}(id, pos) SELECT n, n * 3 FROM generate_series({1}, {1} + 4) n",
                        "INSERT INTO {0}(id, pos, ref) VALUES ({1}, {2} * 3 + 1, {2})",
                        "UPDATE {0} SET ref = {2} WHERE id % 5 = {1} % 5",
                        "UPDATE {0} SET ref = id WHERE id % 7 = {1} % 7", "UPDATE {0} SET id = {2} WHERE id = {1}",
                        "UPDATE ONLY {0} SET pos = pos + 3", "DELETE FROM {0} WHERE id % 11 = {1} % 11"});
            if (below(60) == 0) change = one_of({"DELETE FROM {0}", "TRUNCATE {0} CASCADE", "TRUNCATE ONLY {0}"});
            sql += fmt::format(
                "BEGIN SET CONSTRAINTS ALL DEFERRED; {}; SET CONSTRAINTS ALL IMMEDIATE; EXCEPTION WHEN "
                "integrity_constraint_violation OR "
                "feature_not_supported OR wrong_object_type THEN END; {}",
                fmt::format(fmt::runtime(change), one_of(tables_), below(40), below(40)),
                below(3) == 0 ? "" : "COMMIT;");
        }
        return fmt::format("DO $$ BEGIN {} PERFORM pg_sleep({}); END $$", sql, below(100) / 1000.0);
    }

private:
    int below(int bound) { return static_cast<int>(random_() % bound); }
    std::string one_of(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

    std::string table(const std::string& name) {
        const int kind = below(4);
        std::string sql = fmt::format(
            "CREATE TABLE {}(id int PRIMARY KEY, pos int {}, ref int, touched int DEFAULT 0, at timestamptz) {};", name,
            kind != 0 && below(2) == 0 ? "UNIQUE DEFERRABLE" : "", kind == 0 ? "PARTITION BY RANGE (id)" : "");
        if (kind == 0) {
            sql += fmt::format(
                "CREATE TABLE {0}_low PARTITION OF {0} FOR VALUES FROM (0) TO (20); CREATE TABLE {0}_rest PARTITION OF "
                "{0} DEFAULT;",
                name);
        }
        if (kind == 1)
            sql += fmt::format("CREATE TABLE {}(PRIMARY KEY (id)) INHERITS ({});", tables_.emplace_back(name + "_kid"),
                               name);
        if (below(2) == 0)
            sql += fmt::format(
                "CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON {} FOR EACH ROW EXECUTE FUNCTION touch();", name);
        if (below(2) == 0)
            sql += fmt::format(
                "CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON {} FOR EACH ROW EXECUTE FUNCTION note();",
                name);
        parents_.push_back(tables_.emplace_back(name));
        return sql;
    }

    std::mt19937 random_;
    std::vector<std::string> tables_;
    std::vector<std::string> parents_;  ///< All but those that inherit.
};

}  // namespace

TEST_CASE("a generated schema goes into its own dump with default settings, and stays equal through kills") {
    const char* const seeds = std::getenv("ROWHOOK_TEST_SEEDS");
    for (unsigned seed = 1; seed <= (seeds != nullptr ? std::stoul(seeds) : 6); ++seed) {
        CAPTURE(seed);
        Application application(seed);
        const std::string schema = application.schema();
        CAPTURE(schema);
        Link link(schema);
        link.source.query(application.changes(120));
        into_own_dump(link);
        for (int round = 0; round < 3; ++round) {
            kill_daemon_after(link, [&] {
                for (int step = 0; step < 5; ++step) link.source.query(application.changes(12));
            });
        }
        link.expect(0);
        REQUIRE(contents(link.server_target) == contents(link.source));
        link.expect(0, {"verify"});
        link.target("INSERT INTO log(what) VALUES ('the application has moved')");
    }
}
