#pragma once

#include <mysql.h>

#include <string>

#include "clients/mariadb/flavor.hpp"
#include "targets/sql/table_info.hpp"

namespace rh::mariadb {

/// A column as information_schema has it.
struct CatalogColumn {
    std::string name;
    std::string data_type;    ///< `decimal`
    std::string column_type;  ///< `decimal(12,2) unsigned`
    std::string collation;
    std::string comment;
    std::string extra;
    std::string default_sql;
    std::string scale;
    std::string most_bytes;
    bool nullable = true;
    Flavor flavor = Flavor::Mariadb;
    bool is_json = false;  ///< Text that was declared JSON.
};

/// The type of a column of a result.
Type type_of(const MYSQL_FIELD& field);
/// The column as `describe` gives it. A type that MariaDB lacks is read from the comment that `declare` leaves.
Column column_of(const CatalogColumn& catalog);

/// Whether values that differ can be equal in an index on the column.
bool compares_loosely(const CatalogColumn& catalog);

/// The SQL for a type. `key_columns` is the size of the primary key where the column is in it, and else 0.
std::string declare(const Type& type, std::size_t key_columns, Flavor flavor);
/// The same for a string that must take little room in its row.
std::string declare_long(const Type& type, Flavor flavor);
/// The collation that tells all texts apart, also by their trailing blanks.
std::string exact_collation(Flavor flavor);

/// What the catalog will say of a column outside the key that `declare` makes, as far as `fit_column` asks.
CatalogColumn catalog_of(const Column& column, Flavor flavor);
/// Whether `declare` would choose a column's type by its place in the key, and may do so again.
bool is_sized_by_key(const CatalogColumn& catalog, bool joins_key);

/// Says how values of `given` are checked, written and compared.
void fit_column(sql::StoredColumn& column, const Column& given, const CatalogColumn& catalog);

/// Tells the adapted values, of up to `most_bytes`, that a column is sure to take. Empty where there are none.
std::function<bool(Value)> sure_values(const CatalogColumn& catalog, std::size_t most_bytes);

}  // namespace rh::mariadb
