#pragma once

#include <string>
#include <vector>

#include "clients/mariadb/connection.hpp"
#include "ports/alteration.hpp"
#include "targets/mariadb/types.hpp"
#include "targets/sql/alter/clauses.hpp"

namespace rh::mariadb {

/// The default of a column that is added as `type`, as a write of that value would store it. Empty for NULL.
std::string constant_of(const Alteration& step, const std::string& type, Flavor flavor);

/// Writes the SQL of alterations. MODIFY forgets whatever it is not told again, so a column's definition is taken from
/// SHOW CREATE TABLE and edited.
class AlteredTable {
public:
    AlteredTable(Connection& connection, std::string quoted_name, const TableFacts& facts,
                 std::vector<CatalogColumn> catalog);

    [[nodiscard]] std::string drop_column(const std::string& name) const;
    [[nodiscard]] std::string set_nullable(const std::string& name, bool nullable) const;
    [[nodiscard]] std::string set_type(const std::string& name, const std::string& type) const;
    [[nodiscard]] std::string set_key(const std::vector<std::string>& key) const;
    /// These are empty where the step is not needed.
    [[nodiscard]] std::vector<std::string> add_label(const Alteration& step) const;
    [[nodiscard]] std::vector<std::string> rename_label(const Alteration& step) const;

private:
    [[nodiscard]] std::size_t index_of(const std::string& column) const;
    [[nodiscard]] sql::Clause definition_of(std::size_t column) const;
    [[nodiscard]] sql::Clause mended(sql::Clause definition, std::size_t column) const;
    [[nodiscard]] std::vector<std::string> labels_of(std::size_t column) const;
    [[nodiscard]] std::string exact_label(std::size_t column, std::size_t number) const;
    [[nodiscard]] std::string with_labels(sql::Clause definition, const std::vector<std::string>& labels) const;

    Connection& connection_;
    const SqlDialect& dialect_;
    std::string name_;
    const TableFacts& facts_;
    std::vector<CatalogColumn> catalog_;
};

}  // namespace rh::mariadb
