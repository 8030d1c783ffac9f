#pragma once

#include <memory>
#include <string>

#include "targets/postgres/session.hpp"
#include "targets/sql/table_info.hpp"

/// Both are null where a set could have another effect than its writes one by one.
namespace rh::postgres {

std::unique_ptr<sql::SetStatement> make_copy(Session& session, const sql::SqlTableInfo& layout,
                                             const std::string& shape);
/// An UPDATE or a DELETE that joins the table to an array for each parameter.
std::unique_ptr<sql::SetStatement> make_array_join(Session& session, const sql::SqlTableInfo& layout,
                                                   const std::string& shape);

}  // namespace rh::postgres
