#pragma once

#include <string>
#include <vector>

/// One value as its own server prints it, with bytes as `\x00ff`, and as each capture tool sends it in JSON.
struct Spelt {
    std::string printed;
    std::string debezium;
    std::string maxwell;
    std::string canal;
};

struct SourceType {
    std::string sql;
    std::string debezium_field;  ///< Its members in the schema part, but for the name.
    std::vector<Spelt> values;
};

/// Every type of MySQL. A format that has no spelling of its own for a value has that of `printed`.
const std::vector<SourceType>& mysql_types();
/// The types of PostgreSQL that Debezium carries.
const std::vector<SourceType>& postgres_types_in_debezium();
/// One or more of each family, for a live source.
const std::vector<SourceType>& postgres_types();
