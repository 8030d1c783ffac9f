#include "sql.hpp"

#include <algorithm>

namespace stock {

const std::string& SqlTable::quoted(rowhook::Call& call) {
    if (!quoted_.empty()) return quoted_;
    const std::size_t dot = name_.find('.');
    const std::string schema = name_.substr(0, dot);
    const bool has_schema =
        dot != std::string::npos && setup_.target_type() != "sqlite" &&
        !call.sql("SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", schema).empty();
    quoted_ = has_schema ? setup_.quote(schema) + "." + setup_.quote(name_.substr(dot + 1)) : setup_.quote(name_);
    return quoted_;
}

std::string SqlTable::column(rowhook::Call& call, std::string_view name) {
    return quoted(call) + "." + setup_.quote(name);
}

std::string SqlTable::matching(rowhook::Call& call, const std::vector<rowhook::Column>& key) {
    std::string text;
    for (const rowhook::Column& part : key) text += (text.empty() ? "" : " AND ") + column(call, part.name()) + " = ?";
    return text;
}

std::vector<rowhook::Value> SqlTable::parameters(std::vector<rowhook::Value> values,
                                                 const std::vector<rowhook::Column>& key) const {
    for (std::size_t i = 0; i < key.size(); ++i) values[i] = parameter(values[i], key[i].type());
    return values;
}

std::string SqlTable::and_is_own(rowhook::Call& call, std::vector<rowhook::Value>& parameters) {
    std::string text;
    for (const rowhook::Column& part : setup_.final().key()) {
        const rowhook::Value constant = setup_.constant(part.name());
        if (constant.is_absent()) continue;
        text += " AND " + column(call, part.name()) + (constant.is_null() ? " IS NULL" : " = ?");
        if (!constant.is_null()) parameters.push_back(parameter(constant, part.type()));
    }
    return text;
}

rowhook::Value SqlTable::parameter(const rowhook::Value& value, rowhook::Type type) const {
    if (setup_.target_type() != "mariadb") return value;
    const rh_value raw = value.raw();
    // MariaDB compares a FLOAT as the double that it widens to, and its times have no zone.
    if (type == rowhook::Type::real && raw.kind == RH_REAL) return static_cast<double>(static_cast<float>(raw.as.real));
    if (type != rowhook::Type::timestamptz || raw.kind != RH_TEXT) return value;
    const std::string_view text(raw.as.data, raw.length);
    return std::string(text.substr(0, text.find('+')));
}

std::vector<rowhook::Column> row_key(const rowhook::Setup& setup) {
    if (setup.mapping() != rowhook::Mapping::standard && setup.mapping() != rowhook::Mapping::adaptive) {
        setup.refuse("it needs one target row for each source row; set `mapping` to standard or adaptive");
    }
    std::vector<rowhook::Column> key = setup.final().key();
    if (key.empty())
        setup.refuse("it finds rows by key, and the table has none; name the columns in the table's `key`");
    return key;
}

std::vector<std::string> names_in(const std::vector<rowhook::Column>& columns) {
    std::vector<std::string> names;
    for (const rowhook::Column& column : columns) names.emplace_back(column.name());
    return names;
}

void read_key(const rowhook::Image& image, const std::vector<rowhook::Column>& key,
              std::vector<rowhook::Value>& values) {
    values.clear();
    for (const rowhook::Column& part : key) {
        if (!values.emplace_back(image.value(part)).is_absent()) continue;
        throw rowhook::Error("RHNOKEY", "the change names no row: it lacks the key column " + std::string(part.name()) +
                                            "; widen the source's replica identity");
    }
}

void expect_key(const rowhook::Call& call, const rowhook::LookupHandle& lookup, const rowhook::Image& image,
                const std::vector<rowhook::Column>& key, std::vector<rowhook::Value>& values) {
    values.clear();
    for (const rowhook::Column& part : key) values.push_back(image.value(part));
    call.expect(lookup, values);
}

bool changes_key(const rowhook::Call& call, const std::vector<rowhook::Column>& key) {
    return call.old_final().exists() && std::any_of(key.begin(), key.end(), [&](const rowhook::Column& part) {
               return call.final().has(part) && call.final().value(part) != call.old_final().value(part);
           });
}

}  // namespace stock
