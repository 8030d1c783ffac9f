#pragma once

#include <functional>
#include <memory>
#include <string>

#include "targets/sql/table_info.hpp"

namespace rh::sql {

class SqlTable;
class SqlTarget;

/// Gives the SQL for one part of a key, as often as the statement needs it. Empty where that part is NULL.
using KeyPartSql = std::function<std::string(std::size_t part)>;

/// The SELECT of one key's rows. Each starts with `number`.
std::string select_by_key(const SqlTableInfo& layout, const KeyedRead& read, std::string_view number,
                          const KeyPartSql& part_sql);

/// All three must outlive the reader.
std::unique_ptr<KeyedReader> make_keyed_reader(SqlTarget& target, SqlTable& table, const Table& definition,
                                               const KeyedRead& read);

}  // namespace rh::sql
