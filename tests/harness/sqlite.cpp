#include "harness/sqlite.hpp"

#include <sqlite3.h>

#include <memory>
#include <stdexcept>

#include "support/codec.hpp"

namespace harness {
namespace {

std::string cell(sqlite3_stmt* statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL) return "NULL";
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
    const std::string text(data, data + sqlite3_column_bytes(statement, column));
    return type == SQLITE_BLOB ? "x'" + rh::to_hex(text) + "'" : text;
}

}  // namespace

std::string sqlite(const std::string& path, const std::string& sql) {
    sqlite3* opened = nullptr;
    sqlite3_open(path.c_str(), &opened);
    const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database(opened, sqlite3_close);
    sqlite3_busy_timeout(opened, 30'000);
    const auto refuse = [&] { throw std::runtime_error(std::string(sqlite3_errmsg(opened)) + " in: " + sql); };

    std::string rows;
    const char* separator = "";
    for (const char* rest = sql.c_str(); *rest != '\0';) {
        sqlite3_stmt* prepared = nullptr;
        if (sqlite3_prepare_v2(opened, rest, -1, &prepared, &rest) != SQLITE_OK) refuse();
        if (prepared == nullptr) continue;
        const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(prepared, sqlite3_finalize);
        int step = 0;
        while ((step = sqlite3_step(prepared)) == SQLITE_ROW) {
            for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
                rows += (column == 0 ? separator : "|") + cell(prepared, column);
            }
            separator = "; ";
        }
        if (step != SQLITE_DONE) refuse();
    }
    return rows;
}

}  // namespace harness
