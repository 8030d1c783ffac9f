#pragma once

#include "targets/sql/table_info.hpp"

namespace rh::mariadb {

/// MySQL's JSON is parsed, like PostgreSQL's jsonb, but keeps a number as a 64-bit integer or a double. This refuses
/// a document with a number that neither can hold.
sql::Adapter native_json_adapter(const Column& stored);

}  // namespace rh::mariadb
