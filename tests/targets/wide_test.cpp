#ifdef ROWHOOK_WITH_MARIADB

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "bench.hpp"
#include "ports/alteration.hpp"

namespace {

rh::Table wide_table(int columns, const std::string& type) {
    std::vector<std::string> names{"id integer"};
    for (int at = 0; at < columns; ++at) names.push_back(fmt::format("c{} {}", at, type));
    return table_of("t", names, {"id"});
}

/// Characters of four bytes.
std::string widest(int length) {
    std::string characters;
    while (length-- > 0) characters += "\U0001F600";
    return characters;
}

void check_keeps(Bench& b, int id, Value value) {
    const auto table = b.open("t");
    Values row(b.target->describe("t").value().table.columns.size(), value);
    row[0] = number(id);
    table->insert(row);
    Values key(row.size());
    key[0] = row[0];
    Values read(row.size());
    rh::Arena arena;
    REQUIRE(table->find(key, read, arena, rh::RowLock::None));
    CHECK(read == row);
}

}  // namespace

TEST_CASE("a wide table is created with its types, and holds its fullest row") {
    for (const auto& shape : {std::pair(41, 50), std::pair(100, 255), std::pair(190, 60)}) {
        CAPTURE(shape.first);
        Bench b(TargetKind::Mariadb);
        const rh::Table table = wide_table(shape.first, fmt::format("varchar({})", shape.second));
        b.target->create_table(table);
        const rh::Table stored = b.target->describe("t").value().table;
        for (std::size_t at = 0; at < table.columns.size(); ++at)
            CHECK(stored.columns.at(at).type == table.columns[at].type);
        check_keeps(b, 1, text(widest(shape.second)));
        // InnoDB never moves a value of this size out of the page.
        check_keeps(b, 2, text(widest(10)));
    }
}

TEST_CASE("a table stays within the limits of a row as it gains and widens columns") {
    Bench b(TargetKind::Mariadb);
    b.target->create_table(wide_table(60, "varchar(50)"));
    const rh::Type wider = rh::parse_type("varchar(63)").value();
    for (int at = 0; at < 6; ++at) {
        b.target->add_column("t", {fmt::format("a{}", at), wider});
        b.target->alter(
            {.kind = rh::Alteration::Kind::AddColumn, .table = "t", .column = {fmt::format("m{}", at), wider}});
        b.target->widen_column("t", {fmt::format("c{}", at), wider});
    }
    const rh::Table stored = b.target->describe("t").value().table;
    CHECK(stored.columns.at(1).type == wider);
    CHECK(stored.columns.back().type == wider);
    check_keeps(b, 1, text(widest(50)));
}

TEST_CASE("a table too wide for its fullest row is created, and refuses just such a row") {
    Bench b(TargetKind::Mariadb);
    const auto table = b.create(wide_table(500, "varchar(10)"));
    check_keeps(b, 1, text("short"));
    const std::string full = widest(10);
    Values row(501, text(full));
    row[0] = number(2);
    CHECK(failure_of([&] { table->insert(row); }).code == "RHDATA");
}

#endif
