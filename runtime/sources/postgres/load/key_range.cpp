#include "sources/postgres/load/key_range.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "sources/postgres/driver.hpp"
#include "support/codec.hpp"
#include "support/text.hpp"

namespace rh::postgres {
namespace {

void append_params(const Param& param, std::string& secret) {
    secret += param.text;
    for (const Param& item : param.items) append_params(item, secret);
}

std::string secret_of(const PipelineConfig& pipeline, const TableRule& rule) {
    std::string secret = settings_of(pipeline).url + pipeline.error_key.value_or("");
    for (const ExitConfig& exit : rule.exits) append_params(exit.params, secret);
    return secret;
}

}  // namespace

std::string list_of(const std::vector<std::string>& items, std::string (*quote)(std::string_view)) {
    std::vector<std::string> quoted(items.size());
    std::transform(items.begin(), items.end(), quoted.begin(), quote);
    return join(quoted);
}

std::string KeyRange::rows_after() const {
    return fmt::format("({}) > ({})", list_of(columns, quote_name), list_of(last, quote_text));
}

std::optional<bool> KeyRange::contains(Connection& connection, const SentTable& table,
                                       std::span<const pgoutput::Datum> row) const {
    if (table.id != member) return table.id < member;
    std::vector<std::string> key;
    bool is_integers = true;
    for (const std::string& name : columns) {
        const auto column = std::ranges::find(table.columns, name, &Column::name);
        const auto index = static_cast<std::size_t>(column - table.columns.begin());
        if (index >= row.size() || row[index].kind != pgoutput::Datum::Kind::Text) return std::nullopt;
        key.emplace_back(row[index].text);
        is_integers = is_integers && column->type.is_integer();
    }
    if (is_integers)
        return !std::ranges::lexicographical_compare(last, key, {}, to_number<std::int64_t>, to_number<std::int64_t>);
    // In a union with the table's own columns, the values take their types and collations.
    return connection
               .run(fmt::format("SELECT FROM (SELECT {} FROM ONLY {} WHERE false UNION ALL SELECT {}) key WHERE {}",
                                list_of(columns, quote_name), table.name().quoted(), list_of(key, quote_text),
                                rows_after()))
               .rows() == 0;
}

KeyCipher::KeyCipher(const PipelineConfig& pipeline, const TableRule& rule) : cipher_(secret_of(pipeline, rule)) {}

std::string KeyCipher::encrypt(const KeyRange& range) {
    std::string plain = fmt::format("{} {}", range.member, range.filters);
    for (std::size_t index = 0; index < range.columns.size(); ++index)
        plain += fmt::format(" x{} x{}", to_hex(range.columns[index]), to_hex(range.last[index]));
    return to_hex(cipher_.encrypt(plain));
}

std::optional<KeyRange> KeyCipher::decrypt(const std::string& stored) {
    const std::string bytes = from_hex(stored).value_or("");
    if (bytes.empty() || !cipher_.can_decrypt(bytes)) return std::nullopt;
    std::istringstream words(cipher_.decrypt(bytes));
    KeyRange range;
    words >> range.member >> range.filters;
    for (std::string column, value; words >> column >> value;) {
        range.columns.push_back(from_hex(column.substr(1)).value_or(""));
        range.last.push_back(from_hex(value.substr(1)).value_or(""));
    }
    return range;
}

}  // namespace rh::postgres
