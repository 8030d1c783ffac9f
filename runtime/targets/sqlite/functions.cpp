#include <optional>

#include "model/types/conform.hpp"
#include "model/types/decimal.hpp"
#include "targets/sqlite/connection.hpp"

namespace rh::sqlite {
namespace {

std::optional<std::string> decimal_of(sqlite3_value* value) {
    if (sqlite3_value_type(value) == SQLITE_FLOAT) {
        return decimal::normalize(text_of(Value::real(sqlite3_value_double(value))));
    }
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    return decimal::normalize(std::string_view(text, sqlite3_value_bytes(value)));
}

void exact_add(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
    const int left = sqlite3_value_type(arguments[0]);
    const int right = sqlite3_value_type(arguments[1]);
    if (left == SQLITE_NULL || right == SQLITE_NULL) return sqlite3_result_null(context);
    sqlite3_int64 whole = 0;
    if (left == SQLITE_INTEGER && right == SQLITE_INTEGER &&
        !__builtin_add_overflow(sqlite3_value_int64(arguments[0]), sqlite3_value_int64(arguments[1]), &whole)) {
        return sqlite3_result_int64(context, whole);
    }
    try {
        const std::optional<std::string> a = decimal_of(arguments[0]);
        const std::optional<std::string> b = decimal_of(arguments[1]);
        if (!a || !b) return sqlite3_result_error(context, "rh_add was given a value that is not a number", -1);
        const std::string sum = decimal::add(*a, *b);
        sqlite3_result_text64(context, sum.data(), sum.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    } catch (const std::bad_alloc&) {
        sqlite3_result_error_nomem(context);
    }
}

}  // namespace

void add_functions(sqlite3* database) {
    sqlite3_create_function(database, "rh_add", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr,
                            exact_add, nullptr, nullptr);
}

}  // namespace rh::sqlite
