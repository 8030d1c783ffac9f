#pragma once

#include <random>
#include <string>
#include <vector>

#include "servers/postgres.hpp"

/// The parts of a row that the test servers print.
std::vector<std::string> split(const std::string& text, const std::string& separator);

/// An application that writes and migrates its database at random. It goes by the catalog, and a statement that the
/// server refuses is simply not made. Every `varchar` value, and no other, is a secret.
class Generator {
public:
    static constexpr const char* secret = "SECRET";

    /// The schema that it starts with, which has no rows.
    static std::string schema();

    Generator(const servers::PostgresSession& source, std::mt19937& random, bool lists_tables)
        : source_(source), random_(random), lists_tables_(lists_tables) {}

    struct Column {
        std::string name;
        std::string type;
    };
    struct Table {
        std::string name;
        std::vector<Column> columns;
        std::vector<std::string> partitions;
    };
    /// Those that are published, and are no partitions.
    [[nodiscard]] std::vector<Table> tables() const;

    void fill();
    void write();
    void migrate();
    /// The statements that were made.
    [[nodiscard]] const std::string& script() const { return script_; }

private:
    using Statements = std::vector<std::string>;

    std::size_t below(std::size_t limit) { return random_() % limit; }
    template <class Item>
    const Item& any_of(const std::vector<Item>& items) {
        return items[below(items.size())];
    }
    std::string fresh_name(const char* prefix) { return prefix + std::to_string(++names_); }
    std::string value_for(const Column& column, const std::string& id);
    std::string insert(const Table& table, const std::string& into, std::size_t first_id);
    std::string change(const Table& table);
    [[nodiscard]] std::string publish(const std::string& table) const;
    Statements column_migration(const Table& table);
    Statements table_migration(const Table& table);
    Statements partition_migration(const Table& table);
    Statements other_migration(const Table& table);
    void run(const Statements& statements);

    const servers::PostgresSession& source_;
    std::mt19937& random_;
    bool lists_tables_;
    int names_ = 0;
    std::size_t partitions_ = 2;
    std::string script_;
};
