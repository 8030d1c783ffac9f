#include "committed.hpp"

#include <sqlite3.h>

#include <functional>
#include <memory>

#include "model/types/conform.hpp"
#include "ports/as_stored.hpp"
#include "violation.hpp"

namespace sim {
namespace {

bool is_modelled(std::string_view table) {
    if (!table.starts_with("rowhook_")) return !table.starts_with("sqlite_");
    return table == "rowhook_errors" || table == "rowhook_conflicts" || table == "rowhook_bookmarks";
}

/// Times, messages and hashes are left out.
bool is_compared(std::string_view table, std::string_view column) {
    if (!table.starts_with("rowhook_")) return !column.starts_with("changed_");
    if (table == "rowhook_errors") return column == "position" || column == "target_table" || column == "state";
    return column == "winner" || column == "sequence";
}

Image& add_row(Rows& rows, std::string_view table) {
    Image& row = rows.emplace_back();
    if (table == "rowhook_errors") row["id"] = std::to_string(rows.size() - 1);
    return row;
}

void for_each_row(sqlite3* database, const std::string& query, const std::function<void(sqlite3_stmt*)>& take) {
    sqlite3_stmt* prepared = nullptr;
    int status = sqlite3_prepare_v2(database, query.c_str(), -1, &prepared, nullptr);
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(prepared, sqlite3_finalize);
    while (prepared != nullptr && (status = sqlite3_step(prepared)) == SQLITE_ROW) take(prepared);
    insist(status == SQLITE_DONE, sqlite3_errmsg(database));
}

const char* text_at(sqlite3_stmt* row, int column) {
    return reinterpret_cast<const char*>(sqlite3_column_text(row, column));
}

}  // namespace

Tables committed_in(rh::Target& target) {
    Tables tables;
    for (const std::string& name : target.table_names()) {
        if (!is_modelled(name)) continue;
        rh::Table table = target.describe(name)->table;
        std::erase_if(table.columns, [&](const rh::Column& column) { return !is_compared(name, column.name); });
        Rows& rows = tables[name];
        target.open_table(table)->scan(std::vector<rh::Value>(table.columns.size()), rh::as_stored,
                                       [&](rh::Row values) {
                                           Image& row = add_row(rows, name);
                                           for (std::size_t index = 0; index < values.size(); ++index) {
                                               if (values[index].has_value())
                                                   row[table.columns[index].name] = rh::text_of(values[index]);
                                           }
                                       });
    }
    return tables;
}

Tables committed_in_sqlite(const std::string& path) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database(opened, sqlite3_close);
    Tables tables;
    if (status == SQLITE_CANTOPEN) return tables;
    for_each_row(opened, "SELECT name FROM sqlite_schema WHERE type = 'table'", [&](sqlite3_stmt* listed) {
        const std::string name = text_at(listed, 0);
        if (!is_modelled(name)) return;
        Rows& rows = tables[name];
        for_each_row(opened, "SELECT * FROM " + name, [&](sqlite3_stmt* values) {
            Image& row = add_row(rows, name);
            for (int index = 0; index < sqlite3_column_count(values); ++index) {
                const char* const column = sqlite3_column_name(values, index);
                if (is_compared(name, column) && text_at(values, index) != nullptr)
                    row[column] = text_at(values, index);
            }
        });
    });
    return tables;
}

}  // namespace sim
