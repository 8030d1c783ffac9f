#include "project.hpp"

#include <fmt/core.h>

namespace {

#ifdef ROWHOOK_WITH_POSTGRES
/// A new schema is much quicker than a new database. It is that of the scripts' tables, so that all formats give one
/// name.
servers::Database emptied_postgres() {
    static const servers::Database database = servers::shared_postgres().create_database();
    database.query(
        "SET client_min_messages = error; DROP SCHEMA IF EXISTS shop CASCADE; CREATE SCHEMA shop; ALTER DATABASE " +
        database.name + " SET search_path = shop");
    return database;
}
#endif

}  // namespace

std::vector<Engine> engines() {
    std::vector<Engine> built{Engine::Sqlite};
#ifdef ROWHOOK_WITH_POSTGRES
    built.push_back(Engine::Postgres);
#endif
#ifdef ROWHOOK_WITH_MARIADB
    built.push_back(Engine::Mariadb);
#endif
    return built;
}

std::string name_of(Engine engine) {
    return script::split("sqlite postgres mariadb", " ").at(static_cast<std::size_t>(engine));
}

StreamProject::StreamProject(Engine engine) : engine(engine) {
#ifdef ROWHOOK_WITH_POSTGRES
    if (engine == Engine::Postgres) database_ = emptied_postgres();
#endif
#ifdef ROWHOOK_WITH_MARIADB
    if (engine == Engine::Mariadb) database_ = servers::shared_mariadb().create_database();
#endif
}

void StreamProject::tables(const std::string& entries, const std::string& keys) const {
    const std::string target =
        engine == Engine::Sqlite ? "" : fmt::format("target: {{type: {}, url: '{}'}}\n", name_of(engine), url());
    configure(target + "tables: [" + entries + "]\n" + keys);
}

harness::Finished StreamProject::play(std::string_view columns, std::string_view changes, script::Format format) {
    more_changes(script::write(format, columns, changes, played_ + 1));
    played_ += static_cast<int>(script::split(changes, "; ").size());
    return run();
}

std::string StreamProject::sql(const std::string& statements) const {
    if (engine == Engine::Sqlite) return query(statements);
    return database_.query((engine == Engine::Mariadb ? "SET sql_mode = 'ANSI_QUOTES'; " : "") + statements);
}

std::string StreamProject::rows(const std::string& table) const {
    return sql("SELECT * FROM " + table + " ORDER BY 1");
}

std::string StreamProject::url() const {
    return engine == Engine::Sqlite ? "sqlite:" + path("target.db") : database_.url;
}

void on_every_engine(const std::function<void(StreamProject&)>& body) {
    for (const Engine engine : engines()) {
        INFO(name_of(engine));
        StreamProject site(engine);
        body(site);
    }
}

std::string witness(const std::string& keys, bool writes) {
    return fmt::format("{{library: '{}', kind: classic, function: {}, {}}}", harness::exit_library("streams_witness"),
                       writes ? "scribble" : "witness", keys);
}
