#pragma once

#include <memory>
#include <string>

#include "targets/postgres/session.hpp"
#include "targets/sql/table_info.hpp"

namespace rh::postgres {

/// These two are null where a set could have another effect than its writes one by one.
std::unique_ptr<sql::SetStatement> make_copy(Session& session, const sql::SqlTableInfo& layout,
                                             const std::string& shape);
/// An UPDATE or a DELETE that joins the table to an array for each parameter.
std::unique_ptr<sql::SetStatement> make_array_join(Session& session, const sql::SqlTableInfo& layout,
                                                   const std::string& shape);

/// A SELECT for each element of an array, as a lateral join.
std::unique_ptr<sql::SetQuery> make_lateral_read(Session& session, const sql::SqlTableInfo& layout,
                                                 const KeyedRead& read);

}  // namespace rh::postgres
