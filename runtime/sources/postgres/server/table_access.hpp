#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sources/postgres/server/publication.hpp"
#include "sources/postgres/server/readiness.hpp"

namespace rh::postgres {

/// What the source's user may read of its tables, from two queries however many there are.
class TableAccess {
public:
    TableAccess(Connection& connection, const std::vector<PublishedTable>& tables);

    /// As a user would type it in SQL.
    [[nodiscard]] const std::string& sql_name(const PublishedTable& table) const { return tables_.at(table.id).name; }
    /// The columns that a full identity has and the publication lacks.
    [[nodiscard]] std::vector<std::string> unpublished_columns(const PublishedTable& table) const;
    /// The rights that are lacking to read all rows of `tables`. One without columns stands for all that it has.
    [[nodiscard]] std::vector<Need> needs_to_read(const std::vector<const PublishedTable*>& tables) const;

private:
    struct Attribute {
        std::string name;
        bool is_in_full_identity = true;
        bool may_read = true;
    };
    struct Facts {
        std::string schema;
        std::string name;
        bool may_use_schema = true;
        bool hides_rows = false;
        std::vector<Attribute> columns;
    };

    std::string user_;
    std::map<std::uint32_t, Facts> tables_;
};

}  // namespace rh::postgres
