#pragma once

#include <optional>
#include <string>
#include <vector>

#include "samples.hpp"
#include "site.hpp"

/// A table in which each row tries one value in one column, and has NULL in all the others.
struct Grid {
    struct Trial {
        std::size_t column = 0;
        Spelt value;
        std::optional<std::string> stored;  ///< As the target's own client reads it; nothing where it was refused.
    };

    /// Each value of `source` in each of `columns`.
    Grid(std::size_t number, const SourceType& source, std::vector<std::string> columns);

    [[nodiscard]] std::string create() const;
    /// The members of the row of a trial, whose `id` is its index.
    [[nodiscard]] std::string row(std::size_t trial, const std::string& json) const;
    /// Fills in what was stored, and checks that each other row is held with its column named.
    void read(const Site& site);
    /// Checks that each stored value is the source's.
    void check_equal(Sql dialect) const;

    std::string name;
    SourceType source;
    std::vector<std::string> columns;
    std::vector<Trial> trials;
};

/// The column types that a user can declare in a target.
const std::vector<std::string>& column_types(Sql dialect);
/// What PostgreSQL's columns need beforehand.
constexpr const char* own_types = "CREATE TYPE mood AS ENUM ('x', 'y'); CREATE DOMAIN tenths AS numeric(5,1);";
