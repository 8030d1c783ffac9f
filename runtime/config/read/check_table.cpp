#include "config/read/check_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "config/policy.hpp"
#include "config/table_names.hpp"
#include "config/yaml/yaml.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// The target columns that the rule itself names.
std::vector<std::string> written_columns(const TableRule& table) {
    std::vector<std::string> names;
    for (const ColumnRule& rule : table.columns) names.push_back(rule.target);
    for (const Sum& sum : table.sums) names.push_back(sum.target);
    if (!table.count.empty()) names.push_back(table.count);
    return names;
}

std::vector<std::string> target_columns(const TableRule& table) {
    std::vector<std::string> names = written_columns(table);
    for (const Column& column : table.schema->columns) {
        if (!lists(table.exclude, column.name)) names.push_back(column.name);
    }
    for (const Column& column : table.add_columns) names.push_back(column.name);
    if (table.mapping == MappingKind::Audit) {
        names.insert(names.end(), {"entry_type", "changed_at", "changed_by", "sequence"});
    }
    return names;
}

/// Such an exit can declare a target column, or fill one that nothing maps to.
bool may_bring_columns(const ExitConfig& exit) {
    return exit.stock != "mask" && exit.stock != "filter" && exit.stock != "require";
}

void check_source_column(Section& section, const Table& schema, std::string_view key, const std::string& name) {
    if (name.empty() || schema.find(name)) return;
    section.reader().error(section.at(key), fmt::format("`{}` names {}, which the `schema` lacks", key, shown(name)),
                           suggestion(name, schema.column_names()) + "name a column of the source table");
}

void check_target_column(Section& section, const TableRule& table, std::string_view key, const std::string& name) {
    const std::vector<std::string> known = target_columns(table);
    const auto is_it = [&](const std::string& column) { return equal_ignoring_case(column, name); };
    if (name.empty() || std::any_of(known.begin(), known.end(), is_it)) return;
    if (std::any_of(table.exits.begin(), table.exits.end(), may_bring_columns)) return;
    section.reader().error(section.at(key),
                           fmt::format("`{}` names {}, which the target does not get", key, shown(name)),
                           lists(table.exclude, name) ? "take it out of `exclude`"
                                                      : suggestion(name, known) + "name a column of the target");
}

void check_names(Section& section, const TableRule& table) {
    const Table& schema = *table.schema;
    for (const ColumnRule& rule : table.columns) check_source_column(section, schema, "columns", rule.source);
    for (const std::string& name : table.exclude) check_source_column(section, schema, "exclude", name);
    for (const Sum& sum : table.sums) {
        const char* key = sum.deduct ? "deduct" : "accumulate";
        check_source_column(section, schema, key, sum.source);
        const std::optional<std::size_t> index = schema.find(sum.source);
        if (!index || schema.columns[*index].type.is_number()) continue;
        section.reader().error(section.at(key),
                               fmt::format("`{}` names {}, which is no number", key, shown(sum.source)),
                               "name a column of an integer, decimal or floating type");
    }
    if (table.key) {
        for (const std::string& name : *table.key) check_target_column(section, table, "key", name);
    }
    check_target_column(section, table, "conflict", table.conflict.column);
}

void check_mapping(Section& section, const TableRule& table) {
    Reader& reader = section.reader();
    if (table.mapping != MappingKind::Standard) section.forbid({"conflict"}, "with `mapping: standard`");
    if (table.mapping != MappingKind::Summarize) {
        section.forbid({"accumulate", "deduct", "count"}, "with `mapping: summarize`");
    } else {
        section.require("key", "[region]");
        if (table.sums.empty() && !section.has("count")) {
            reader.error(section.at("mapping"), "`summarize` has nothing to sum",
                         "add `accumulate`, `deduct` or `count`");
        }
    }
    const bool needs_key = table.mapping != MappingKind::Standard && table.mapping != MappingKind::Audit;
    if (needs_key && section.at("key").is_list() && section.at("key").items().empty()) {
        reader.error(section.at("key"),
                     fmt::format("`{}` finds rows by key, and `key` is empty", name_of(table.mapping)),
                     "name the key's columns");
    }
    std::set<std::string> written;
    for (const std::string& name : written_columns(table)) {
        if (written.insert(name).second) continue;
        reader.error(section.node(), fmt::format("two rules write the target column {}", shown(name)), "remove one");
    }
    const auto is_native = [](const ExitConfig& exit) { return exit.kind == ExitKind::Native; };
    if (table.conflict.kind == ConflictRule::Kind::Exit &&
        std::none_of(table.exits.begin(), table.exits.end(), is_native)) {
        reader.error(section.at("conflict"), "`conflict: exit` needs a native exit, and the table has none",
                     "add one that implements `on_conflict`");
    }
}

void check_routes(Section& section, const TableRule& table) {
    const auto refuse = [&](const std::string& cause, const std::string& advice) {
        section.reader().error(section.at("routes"), cause, advice);
    };
    if (is_glob(table.source))
        refuse("`routes` belong to one table, and `source` is a glob", "give the table its own entry");
    if (table.exits.empty()) refuse("`routes` needs an exit that chooses among them", "add one, or remove `routes`");
    if ((table.mapping != MappingKind::Standard && table.mapping != MappingKind::Adaptive) ||
        table.conflict.kind != ConflictRule::Kind::None)
        refuse("`routes` needs the mapping `standard` or `adaptive`, and no `conflict`",
               "write those rows with `emit` instead");
    if (std::ranges::count(table.exits, "soft_delete", &ExitConfig::stock) != 0)
        refuse("`soft_delete` does not find the rows in `routes`", "have your exit mark them with `write_as`");
}

void check_classic_exit(Section& section, const TableRule& table, const ExitConfig& exit) {
    Problems& problems = section.reader().problems();
    if (!table.schema && !section.has("schema")) {
        add_problem(problems.errors, exit.place, "a classic exit needs its table's `schema`, which fixes the layout",
                    "add one; `rowhook init` writes it from a file of changes");
    }
    if (table.mapping != MappingKind::Standard && table.mapping != MappingKind::Audit &&
        (exit.points & before_row_points) != 0) {
        add_problem(problems.warnings, exit.place,
                    fmt::format("under `{}` the classic exit {} gets a final image of defaults in its before calls, "
                                "and fails if it writes there",
                                name_of(table.mapping), shown(exit.name)),
                    "use a native exit to change or mask values");
    }
}

}  // namespace

void check_table(Section& section, const TableRule& table) {
    check_mapping(section, table);
    for (const std::string& name : table.clear) {
        if (!lists(table.exclude, name) && std::ranges::count(masked_columns(table), name, &MaskedColumn::name) == 0)
            continue;
        section.reader().error(section.at("clear"), fmt::format("`clear` names {}, which is also hidden", shown(name)),
                               "name it in one place");
    }
    if (!table.routes.empty()) check_routes(section, table);
    if (table.schema) check_names(section, table);
    for (const ExitConfig& exit : table.exits) {
        if (exit.kind == ExitKind::Classic) check_classic_exit(section, table, exit);
    }
}

}  // namespace rh
