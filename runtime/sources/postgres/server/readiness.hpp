#pragma once

#include "sources/postgres/table_routing.hpp"

/// What must hold at the source before anything can stream. A run stops at the first finding, and `check` lists all.
namespace rh::postgres {

/// The server's settings, the user's rights, room for the slot, and the publication.
void check_server(Connection& connection, const PipelineConfig& pipeline, Problems& problems);

/// That each rule finds a table in the publication.
void check_rules(Connection& connection, const PipelineConfig& pipeline, const std::vector<RoutedTable*>& routed,
                 Problems& problems);

/// Logs the warnings and throws the first error.
void require_none(const Problems& problems);

/// A name as a user would type it in SQL.
std::string sql_name(Connection& connection, const std::string& name);
std::string sql_name(Connection& connection, const TableName& table);

}  // namespace rh::postgres
