#include "bench.hpp"

#include "harness/sqlite.hpp"
#include "model/types/conform.hpp"

namespace {

struct Printer final : rh::RowSink {
    void columns(std::span<const std::string> /*names*/) override {}
    void row(rh::Row values) override {
        const char* separator = printed.empty() ? "" : "; ";
        for (const Value value : values) {
            printed += std::exchange(separator, "|") + (value.is_null() ? "NULL" : rh::text_of(value));
        }
    }

    std::string printed;
};

void run_on(TargetKind kind, void (*body)(Bench&)) {
    Bench bench(kind);
    body(bench);
}

}  // namespace

rh::Table table_of(const std::string& name, const std::vector<std::string>& columns, std::vector<std::string> key) {
    rh::Table table{.name = name, .key = std::move(key)};
    for (const std::string& column : columns) {
        const std::size_t blank = column.find(' ');
        table.columns.push_back({column.substr(0, blank), rh::parse_type(column.substr(blank + 1)).value()});
    }
    return table;
}

Bench::Bench(TargetKind which) : kind(which) {
#ifdef ROWHOOK_WITH_POSTGRES
    if (kind == TargetKind::Postgres) database = servers::shared_postgres().create_database();
#endif
#ifdef ROWHOOK_WITH_MARIADB
    if (kind == TargetKind::Mariadb) database = servers::shared_mariadb().create_database();
#endif
    config = rh::target_from_url(kind == TargetKind::Sqlite ? "sqlite:" + scratch.path("t.db") : database.url, "here");
    target = rh::open_target(config, rh::Access::ReadWrite);
}

std::string Bench::sql(const std::string& statements) const {
    return kind == TargetKind::Sqlite ? harness::sqlite(config.path, statements) : database.query(statements);
}

std::unique_ptr<rh::TargetTable> Bench::create(const rh::Table& table) const {
    target->create_table(table);
    return target->open_table(table);
}

std::unique_ptr<rh::TargetTable> Bench::open(const std::string& name) const {
    return target->open_table(target->describe(name).value().table);
}

std::string Bench::select(const std::string& statement, const Values& parameters) const {
    Printer printer;
    target->execute(statement, parameters, &printer);
    return printer.printed;
}

void on_every_server([[maybe_unused]] void (*body)(Bench&)) {
#ifdef ROWHOOK_WITH_POSTGRES
    SUBCASE("postgres") {
        run_on(TargetKind::Postgres, body);
    }
#endif
#ifdef ROWHOOK_WITH_MARIADB
    SUBCASE("mariadb") {
        run_on(TargetKind::Mariadb, body);
    }
#endif
}

void on_every_target(void (*body)(Bench&)) {
    SUBCASE("sqlite") {
        run_on(TargetKind::Sqlite, body);
    }
    on_every_server(body);
}
