#include <fmt/core.h>

#include <algorithm>

#include "grid.hpp"
#include "link.hpp"
#include "model/conversion/conversion.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace {

enum class Format { Debezium, Maxwell, Canal };

const std::string every_table = "{source: '*', key: [id]}";
const std::string holding = "on_error: error_table\n";

std::string record(Format format, const Grid& grid, std::size_t trial, const std::string& connector) {
    const Spelt& value = grid.trials[trial].value;
    const std::string& own = format == Format::Debezium  ? value.debezium
                             : format == Format::Maxwell ? value.maxwell
                                                         : value.canal;
    const std::string row = grid.row(trial, own.empty() ? rh::json_string(value.printed) : own);
    const std::string column = "\"c" + std::to_string(grid.trials[trial].column) + '"';
    if (format == Format::Maxwell) return maxwell(grid.name, row);
    if (format == Format::Canal) {
        // Every column is sent, as Canal does, so that the table has one version.
        std::vector<std::string> types;
        std::string members = row;
        for (std::size_t other = 0; other < grid.columns.size(); ++other) {
            types.push_back(fmt::format(R"("c{}":{})", other, rh::json_string(grid.source.sql)));
            if (other != grid.trials[trial].column) members += fmt::format(R"(,"c{}":null)", other);
        }
        return canal(grid.name, rh::join(types), members);
    }
    return debezium(grid.name, "{\"field\":" + column + "," + grid.source.debezium_field + "}", row, connector);
}

/// With no `columns`, each type goes into itself.
std::vector<Grid> grids_of(const Site& site, const std::vector<SourceType>& types,
                           const std::vector<std::string>& columns) {
    std::vector<Grid> grids;
    std::string ddl = site.dialect == Sql::Postgres ? own_types : "";
    for (const SourceType& type : types)
        ddl += grids.emplace_back(grids.size(), type, columns.empty() ? std::vector{type.sql} : columns).create();
    site.sql(ddl);
    return grids;
}

void apply_and_compare(const Site& site, std::vector<Grid>& grids) {
    const harness::Finished finished = site.run();
    REQUIRE_MESSAGE(finished.status <= 4,
                    finished.err.substr(finished.err.size() - std::min<std::size_t>(finished.err.size(), 500)));
    for (Grid& grid : grids) {
        grid.read(site);
        grid.check_equal(site.dialect);
    }
}

std::vector<Grid> from_file(const TargetUnderTest& target, Format format, const std::vector<SourceType>& types,
                            const std::vector<std::string>& columns, const std::string& connector = "mysql") {
    const Site site(target);
    std::vector<Grid> grids = grids_of(site, types, columns);
    std::string lines;
    for (const Grid& grid : grids) {
        for (std::size_t trial = 0; trial < grid.trials.size(); ++trial)
            lines += record(format, grid, trial, connector);
    }
    site.changes(lines);
    site.set(every_table, holding);
    apply_and_compare(site, grids);
    return grids;
}

void check_all_arrived(const std::vector<Grid>& grids) {
    for (const Grid& grid : grids) {
        for (const Grid::Trial& trial : grid.trials)
            CHECK_MESSAGE(trial.stored, grid.source.sql, " ", trial.value.printed);
    }
}

/// Makes the source's tables, and takes each value as that server prints it.
void fill_source(const Link& link, std::vector<Grid>& grids) {
    for (Grid& grid : grids) {
        std::string sql =
            Grid(std::stoul(grid.name.substr(1)), grid.source, std::vector(grid.columns.size(), grid.source.sql))
                .create();
        std::string printed = "SET TimeZone = UTC; SELECT ''";
        for (const Spelt& value : grid.source.values)
            printed += fmt::format(", concat($v${}$v$::{})", value.printed, grid.source.sql);
        for (std::size_t id = 0; id < grid.trials.size(); ++id) {
            sql += fmt::format("INSERT INTO {} (id, c{}) VALUES ({}, $v${}$v$);", grid.name, grid.trials[id].column, id,
                               grid.trials[id].value.printed);
        }
        const std::string texts = link.source.query(sql + printed);
        for (std::size_t id = 0, start = 0; id < grid.trials.size(); ++id) {
            start = id % grid.source.values.size() == 0 ? 1 : texts.find('|', start) + 1;
            grid.trials[id].value.printed = texts.substr(start, texts.find('|', start) - start);
        }
    }
}

void check_verdicts(const Grid& grid) {
    for (const Grid::Trial& trial : grid.trials) {
        const std::string& column = grid.columns[trial.column];
        if (column == "tenths" || column == "mood") continue;
        const rh::Conversion verdict =
            judge_conversion(rh::parse_type(grid.source.sql).value(), rh::parse_type(column).value());
        if (verdict == rh::Conversion::Checked) continue;
        CHECK_MESSAGE(trial.stored.has_value() == (verdict == rh::Conversion::Exact), grid.source.sql, " ",
                      trial.value.printed, " into ", column);
    }
}

}  // namespace

TEST_CASE("each type of a live PostgreSQL arrives equal in each column of each target, or is refused by name") {
    for (const TargetUnderTest& target : every_target) {
        CAPTURE(target.sql);
        const Link link(own_types);
        const Site site(target);
        std::vector<Grid> grids = grids_of(site, postgres_types(), column_types(target.sql));
        fill_source(link, grids);
        site.set(every_table,
                 holding + fmt::format("source: {{type: postgres, url: '{}', publication: pub, slot: {}}}\n", link.url,
                                       link.slot));
        apply_and_compare(site, grids);
        if (target.sql == Sql::Postgres) std::ranges::for_each(grids, check_verdicts);
    }
}

TEST_CASE("each type of MySQL arrives equal in each column of each target, or is refused by name") {
    // The next test has the shapes, which Canal sends as bytes.
    std::vector<SourceType> types = mysql_types();
    std::erase_if(types, [](const SourceType& type) { return harness::contains(type.debezium_field, "geometry"); });
    for (const TargetUnderTest& target : every_target) {
        CAPTURE(target.sql);
        from_file(target, Format::Canal, types, column_types(target.sql));
    }
}

TEST_CASE("each type of MySQL goes into the same type, from each format") {
    for (const TargetUnderTest& target : every_target) {
        for (const Format format : {Format::Debezium, Format::Maxwell, Format::Canal}) {
            CAPTURE(format);
            if (target.sql == Sql::Mysql) check_all_arrived(from_file(target, format, mysql_types(), {}));
        }
    }
}

TEST_CASE("each type of PostgreSQL that Debezium carries goes into the same type") {
    const std::vector<Grid> grids =
        from_file(postgres_target, Format::Debezium, postgres_types_in_debezium(), {}, "postgresql");
    for (const Grid& grid : grids) {
        for (const Grid::Trial& trial : grid.trials)
            CHECK(trial.stored.value_or("refused: " + grid.source.sql) == trial.value.printed);
    }
}

TEST_CASE("the manual has the table of conversions") {
    std::string table = "| From | Into | How |\n| --- | --- | --- |\n";
    for (const rh::ConversionRule& rule : rh::conversion_rules()) {
        std::vector<std::string> into;
        for (const rh::Family family : rule.to) into.emplace_back(name_of(family));
        table += fmt::format("| {} | {} | {}{}|\n", name_of(rule.from), rh::join(into), rule.remark,
                             rule.remark.empty() ? "" : " ");
    }
    if (harness::contains(harness::read_file(harness::source_path("docs/conversions.md")), table + "\n")) return;
    fmt::print("{}", table);
    FAIL("docs/conversions.md must have the table above");
}
