#include "targets/mariadb/mysql/native_json.hpp"

#include <fmt/core.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <optional>
#include <string>
#include <string_view>

#include "model/types/conform.hpp"
#include "model/types/decimal.hpp"

namespace rh::mariadb {
namespace {

template <unsigned flags, class Handler>
rapidjson::ParseResult parse(std::string_view text, Handler& handler) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    return rapidjson::Reader().Parse<flags>(stream, handler);
}

// NOLINTBEGIN(readability-identifier-naming)
struct DoubleTaker : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, DoubleTaker> {
    bool Double(double number) {
        taken = number;
        return true;
    }

    std::optional<double> taken;
};

struct NumberChecker : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, NumberChecker> {
    /// MySQL reads numbers with this library in its quick manner, which can miss the nearest double.
    static bool RawNumber(const char* digits, rapidjson::SizeType length, bool /*copy*/) {
        const std::string_view given(digits, length);
        DoubleTaker reading;
        if (!parse<rapidjson::kParseNoFlags>(given, reading)) return false;
        if (!reading.taken) return true;
        const std::optional<std::string> exact = decimal::normalize(given);
        const std::optional<std::string> kept = decimal::normalize(fmt::format("{}", *reading.taken));
        return exact && kept && decimal::compare(*exact, *kept) == 0;
    }
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

sql::Adapter native_json_adapter(const Column& stored) {
    return [stored](Value value, Arena& /*arena*/) {
        NumberChecker checker;
        const rapidjson::ParseResult result =
            parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag>(value.as_string(), checker);
        if (result.Code() == rapidjson::kParseErrorTermination)
            refuse_value(stored, value, "has a number that MySQL's JSON would round", "declare the column LONGTEXT");
        if (result.IsError())
            refuse_value(stored, value, "is not JSON that MySQL takes", "declare the column LONGTEXT");
        return value;
    };
}

}  // namespace rh::mariadb
