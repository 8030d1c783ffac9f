#include "generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace {

constexpr std::size_t ids_a_partition = 20;

}  // namespace

std::vector<std::string> split(const std::string& text, const std::string& separator) {
    std::vector<std::string> parts;
    for (std::size_t at = 0; !text.empty() && at <= text.size();) {
        const std::size_t end = std::min(text.find(separator, at), text.size());
        parts.push_back(text.substr(at, end - at));
        at = end + separator.size();
    }
    return parts;
}

std::string Generator::schema() {
    return "CREATE TYPE mood AS ENUM ('m0', 'm1');"
           "CREATE TABLE plain (id int PRIMARY KEY, alt int NOT NULL, c_n int, c_t text NOT NULL, c_m mood);"
           "CREATE TABLE people (id int PRIMARY KEY, alt int NOT NULL, hidden varchar(40), c_t text);"
           "CREATE TABLE parts (id int PRIMARY KEY, alt int NOT NULL, hidden varchar(40), c_n int) PARTITION BY RANGE "
           "(id);"
           "CREATE TABLE parts_0 PARTITION OF parts FOR VALUES FROM (0) TO (20);"
           "CREATE TABLE parts_1 PARTITION OF parts FOR VALUES FROM (20) TO (40);";
}

std::vector<Generator::Table> Generator::tables() const {
    std::vector<Table> tables;
    for (const std::string& row : split(source_.query(R"(
            SELECT relname, (SELECT string_agg(attname || ':' || typname, ',' ORDER BY attnum) FROM pg_attribute
                             JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND attnum > 0),
                   (SELECT coalesce(string_agg(inhrelid::regclass::text, ',' ORDER BY inhrelid), '') FROM pg_inherits WHERE inhparent = c.oid)
            FROM pg_class c WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
             AND EXISTS (SELECT FROM pg_publication p LEFT JOIN pg_publication_rel ON prpubid = p.oid WHERE puballtables OR prrelid = c.oid)
            ORDER BY 1)"),
                                        "; ")) {
        const std::vector<std::string> cells = split(row, "|");
        Table& table = tables.emplace_back(Table{cells[0], {}, split(cells[2], ",")});
        for (const std::string& column : split(cells[1], ","))
            table.columns.push_back({split(column, ":")[0], split(column, ":")[1]});
    }
    return tables;
}

std::string Generator::value_for(const Column& column, const std::string& id) {
    if (column.name == "id") return id;
    if (column.name == "alt") return "-(" + id + ")";
    if (column.type == "varchar") return fmt::format("'{}' || ({})", secret, id);
    if (column.type == "mood")
        return fmt::format("(enum_range(NULL::mood))[cardinality(enum_range(NULL::mood)) - {}]", below(2));
    if (below(8) == 0) return "NULL";
    return column.type == "text" ? fmt::format("'x{}'", below(1000)) : std::to_string(below(1000));
}

std::string Generator::insert(const Table& table, const std::string& into, std::size_t first_id) {
    std::string names;
    std::string values;
    for (const Column& column : table.columns) {
        names += (names.empty() ? "" : ", ") + column.name;
        values += (values.empty() ? "" : ", ") + value_for(column, "n");
    }
    return fmt::format(
        "INSERT INTO {} ({}) SELECT {} FROM generate_series({}, {}) n WHERE n NOT IN (SELECT id FROM {})", into, names,
        values, first_id, first_id + 3, into);
}

std::string Generator::change(const Table& table) {
    const std::size_t id = below(partitions_ * ids_a_partition - 4);
    const Column& column = any_of(table.columns);
    switch (below(8)) {
        case 0: return fmt::format("DELETE FROM {} WHERE id % 5 = {}", table.name, below(5));
        case 1:
            return fmt::format(
                "UPDATE {0} SET id = {1}, alt = -{1} WHERE id = (SELECT min(id) FROM {0}) AND {1} NOT IN (SELECT id "
                "FROM {0})",
                table.name, id);
        case 2:
        case 3:
        case 4:
            return fmt::format("UPDATE {} SET {} = {} WHERE id % 3 = {}", table.name, column.name,
                               value_for(column, "id"), below(3));
        default: return insert(table, table.name, id);
    }
}

std::string Generator::publish(const std::string& table) const {
    return lists_tables_ ? "; ALTER PUBLICATION pub ADD TABLE " + table : "";
}

Generator::Statements Generator::column_migration(const Table& table) {
    std::vector<Column> others = table.columns;
    std::erase_if(others, [](const Column& column) { return column.name == "id" || column.name == "alt"; });
    const std::string alter = "ALTER TABLE " + table.name;
    const std::string name = fresh_name("c_");
    const std::vector<std::string> definitions{"int", "int NOT NULL DEFAULT 7", "text DEFAULT 'it''s'",
                                               "int DEFAULT (random() * 0)::int + 9"};
    if (others.empty() || below(4) == 0) return {fmt::format("{} ADD {} {}", alter, name, any_of(definitions))};
    const Column& column = any_of(others);
    const auto rename = [&](const std::string& from, const std::string& to) {
        return fmt::format("{} RENAME {} TO {}", alter, from, to);
    };
    const bool is_number = column.type.starts_with("int");
    switch (below(9)) {
        case 0: return {fmt::format("{} DROP {}", alter, column.name)};
        case 1:
            return {fmt::format("{} DROP {}", alter, column.name),
                    fmt::format("{} ADD {} {}", alter, column.name, any_of(definitions))};
        case 2: {
            Table renamed = table;
            std::ranges::find(renamed.columns, column.name, &Column::name)->name = name;
            return {rename(column.name, name), change(renamed), rename(name, column.name)};
        }
        case 3: {
            const std::string other = any_of(others).name;
            return {rename(column.name, name) + "; " + rename(other, column.name) + "; " + rename(name, other)};
        }
        case 4: return {fmt::format("{} ALTER {} {} NOT NULL", alter, column.name, below(2) == 0 ? "SET" : "DROP")};
        case 5:
            if (is_number)
                return {fmt::format("{} ALTER {} TYPE {}", alter, column.name, below(2) == 0 ? "bigint" : "text")};
            [[fallthrough]];
        case 6:
            if (column.type == "mood") return {};
            return {fmt::format("{0} ALTER {1} TYPE {2} USING {1} {3}", alter, column.name, column.type,
                                is_number ? "+ 100" : "|| 'y'")};
        default: return {rename(column.name, name)};
    }
}

Generator::Statements Generator::table_migration(const Table& table) {
    const std::string name = fresh_name("t_");
    const auto rename = [](const std::string& from, const std::string& to) {
        return fmt::format("ALTER TABLE {} RENAME TO {}", from, to);
    };
    const std::string copy = fmt::format("CREATE TABLE {} (LIKE {} INCLUDING ALL)", name, table.name) + publish(name);
    Table other = table;
    other.name = name;
    switch (below(8)) {
        case 0: return {copy, fmt::format("INSERT INTO {} SELECT * FROM {}", name, table.name)};
        case 1: return {"DROP TABLE " + table.name};
        case 2: return {copy, insert(other, name, below(30)), "DROP TABLE " + name};
        case 3: return {copy, insert(other, name, below(30)), "DROP TABLE " + table.name, rename(name, table.name)};
        case 4:
            return {copy, insert(other, name, below(30)),
                    rename(table.name, fresh_name("t_")) + "; " + rename(name, table.name)};
        case 5: return {rename(table.name, name), change(other), rename(name, table.name)};
        default: return {rename(table.name, name)};
    }
}

Generator::Statements Generator::partition_migration(const Table& table) {
    const std::string name = fresh_name("parts_x");
    const std::size_t first = below(partitions_ + 1) * ids_a_partition;
    const std::string bound = fmt::format("FOR VALUES FROM ({}) TO ({})", first, first + ids_a_partition);
    const std::size_t next = partitions_ * ids_a_partition;
    const std::string next_bound = fmt::format("FOR VALUES FROM ({}) TO ({})", next, next + ids_a_partition);
    const std::string create = fmt::format("CREATE TABLE {} PARTITION OF {} ", name, table.name);
    const std::string old = table.partitions.empty() ? name : any_of(table.partitions);
    switch (below(7)) {
        case 0: return {"DROP TABLE " + old};
        case 1:
            return {fmt::format("ALTER TABLE {} DETACH PARTITION {}", table.name, old),
                    "UPDATE " + old + " SET id = id"};
        case 2: return {"TRUNCATE " + old};
        case 3: {
            // Its columns are in another order than its parent's.
            std::string columns;
            for (const Column& column : table.columns) columns = column.name + (columns.empty() ? "" : ", ") + columns;
            ++partitions_;
            return {fmt::format("CREATE TABLE {0} AS SELECT {1} FROM {2} WHERE false; ALTER TABLE {0} ADD PRIMARY KEY "
                                "(id), ALTER alt SET NOT NULL",
                                name, columns, table.name),
                    insert(table, name, next),
                    fmt::format("ALTER TABLE {} ATTACH PARTITION {} {}", table.name, name, next_bound)};
        }
        case 4: return {create + next_bound, insert(table, table.name, next), "DROP TABLE " + name};
        case 5: return {create + bound};
        default: ++partitions_; return {create + next_bound, insert(table, table.name, next)};
    }
}

Generator::Statements Generator::other_migration(const Table& table) {
    const std::string alter = "ALTER TABLE " + table.name;
    const std::string drop_key = fmt::format(
        "DO $$ BEGIN EXECUTE (SELECT '{} DROP CONSTRAINT ' || conname FROM pg_constraint WHERE conrelid = "
        "'{}'::regclass AND contype = 'p'); END $$",
        alter, table.name);
    switch (below(10)) {
        case 0: return {"VACUUM FULL " + table.name};
        case 1: return {"TRUNCATE " + table.name};
        case 2: return {fmt::format("CREATE INDEX ON {} (alt)", table.name)};
        case 3: return {fmt::format("{}; {} ADD PRIMARY KEY ({})", drop_key, alter, below(3) == 0 ? "id" : "alt")};
        case 4: return {alter + " REPLICA IDENTITY " + (below(2) == 0 ? "FULL" : "DEFAULT")};
        case 5: return {fmt::format("ALTER TYPE mood ADD VALUE '{}'", fresh_name("n"))};
        case 6:
            return {
                fmt::format("DO $$ BEGIN EXECUTE format('ALTER TYPE mood RENAME VALUE %L TO {}', "
                            "(enum_range(NULL::mood))[2]); END $$",
                            "''" + fresh_name("n") + "''")};
        case 7:
            return {"ALTER PUBLICATION pub SET (publish = 'insert'); " + change(table) +
                    "; ALTER PUBLICATION pub SET (publish = 'insert, update, delete, truncate')"};
        default:
            if (!lists_tables_) return {alter + " SET UNLOGGED; " + change(table) + "; " + alter + " SET LOGGED"};
            return {"ALTER PUBLICATION pub DROP TABLE " + table.name + "; " + change(table) + publish(table.name)};
    }
}

void Generator::run(const Statements& statements) {
    for (const std::string& statement : statements) {
        try {
            source_.query(statement);
            script_ += statement + ";\n";
        } catch (const std::runtime_error&) {
            // The server refuses many, as for a key that is taken.
        }
    }
}

void Generator::fill() {
    for (const Table& table : tables())
        run({insert(table, table.name, 2), insert(table, table.name, 22), insert(table, table.name, 30)});
}

void Generator::write() {
    const std::vector<Table> all = tables();
    for (std::size_t count = all.empty() ? 0 : 1 + below(3); count > 0; --count) run({change(any_of(all))});
}

void Generator::migrate() {
    const std::vector<Table> all = tables();
    if (all.empty()) return;
    const Table& table = any_of(all);
    const std::size_t kind = below(8);
    Statements statements = kind < 3                                ? column_migration(table)
                            : kind < 6 && !table.partitions.empty() ? partition_migration(table)
                            : kind < 5                              ? table_migration(table)
                                                                    : other_migration(table);
    // A migration tool runs its steps in one transaction, with writes among them.
    if (below(4) == 0) {
        std::string whole = change(table);
        for (const std::string& statement : statements) whole += "; " + statement;
        statements = {whole};
    }
    run(statements);
}
