#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "clients/mariadb/connection.hpp"
#include "targets/sql/alter/clauses.hpp"

namespace rh::mariadb {

/// The rights of a MySQL session, with those of its active roles. They tell what its catalog leaves out in silence:
/// triggers without the right TRIGGER, and the foreign keys of tables on which the user has no right.
class Grants {
public:
    explicit Grants(Connection& connection);

    /// With no `table`, only a right on the whole database counts.
    [[nodiscard]] bool allow(std::string_view right, const std::string& database, const std::string& table = {}) const;
    /// Throws a usage fault where a table of `database` can have triggers that the catalog does not show.
    void require_sight_of_triggers(const std::string& database, const std::string& place) const;

private:
    struct Line {
        bool is_revoked = false;
        sql::Clause rights;
        std::string database;  ///< A pattern of LIKE where `table` is `*`.
        std::string table;
    };

    [[nodiscard]] bool covers(const Line& line, const std::string& database, const std::string& table) const;

    Connection& connection_;
    std::vector<Line> lines_;
};

}  // namespace rh::mariadb
