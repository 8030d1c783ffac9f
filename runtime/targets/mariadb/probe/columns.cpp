#include "targets/mariadb/probe/columns.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <memory>
#include <span>

namespace rh::mariadb {
namespace {

class Probe {
public:
    Probe(Connection& connection, const std::string& quoted_table) {
        MYSQL* const handle = connection.handle();
        const std::string sql = "SELECT * FROM " + quoted_table + " LIMIT 0";
        const auto call = connection.waiting();
        if (mysql_real_query(handle, sql.data(), sql.size()) == 0) result_.reset(mysql_store_result(handle));
        if (result_) return;
        const unsigned error = mysql_errno(handle);
        if (error != ER_NO_SUCH_TABLE && error != ER_BAD_DB_ERROR && error != ER_TABLEACCESS_DENIED_ERROR &&
            error != ER_COLUMNACCESS_DENIED_ERROR)
            connection.raise(error, mysql_sqlstate(handle), mysql_error(handle), Author::Runtime);
    }

    [[nodiscard]] std::span<const MYSQL_FIELD> fields() const {
        if (!result_) return {};
        return {mysql_fetch_fields(result_.get()), mysql_num_fields(result_.get())};
    }

private:
    std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result_{nullptr, mysql_free_result};
};

}  // namespace

std::string probe_types(Connection& connection, const std::string& quoted_table) {
    const Probe probe(connection, quoted_table);
    std::string types;
    bool has_labels = false;
    for (const MYSQL_FIELD& field : probe.fields()) {
        has_labels = has_labels || (field.flags & (ENUM_FLAG | SET_FLAG)) != 0;
        types += fmt::format("{} {} {} {} {},", static_cast<int>(field.type), field.length, field.decimals,
                             field.charsetnr, field.flags & UNSIGNED_FLAG);
    }
    if (!has_labels) return types;
    // A result does not show them.
    types.clear();
    for (const std::vector<std::string>& column : connection.run("SHOW COLUMNS FROM " + quoted_table))
        types += column.at(1) + ";";
    return types;
}

std::vector<std::string> probe_json_columns(Connection& connection, const std::string& quoted_table) {
    const Probe probe(connection, quoted_table);
    std::vector<std::string> names;
    for (const MYSQL_FIELD& field : probe.fields()) {
        MARIADB_CONST_STRING format{};
        mariadb_field_attr(&format, &field, MARIADB_FIELD_ATTR_FORMAT_NAME);
        if (std::string_view(format.str, format.length) == "json") names.emplace_back(field.name);
    }
    return names;
}

}  // namespace rh::mariadb
