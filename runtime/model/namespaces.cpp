#include "model/namespaces.hpp"

#include "support/text.hpp"

namespace rh {

bool Namespaces::is_default(const std::string& schema, const std::string& name) const {
    return schema == current || on_path.contains(name_in_schema(schema, name));
}

std::string Namespaces::shortest(const std::string& name) const {
    const Table parts = split_name(name);
    const bool needs_schema =
        parts.schema.empty() || !is_default(parts.schema, parts.name) || !split_name(parts.name).schema.empty();
    return needs_schema ? name : parts.name;
}

std::string Namespaces::identity(const std::string& name) const {
    return ignores_case ? shortest(lower(name)) : shortest(name);
}

std::string name_in_schema(const std::string& schema, const std::string& name) {
    const bool needs_quotes = schema.find('.') != std::string::npos || schema.starts_with('"');
    return (needs_quotes ? enquote(schema, '"') : schema) + "." + name;
}

Table split_name(const std::string& name) {
    Table parts;
    std::size_t dot = name.find('.');
    if (name.starts_with('"')) {
        for (dot = 1; dot < name.size(); ++dot) {
            if (name[dot] == '"' && (++dot == name.size() || name[dot] != '"')) break;
            parts.schema += name[dot];
        }
    } else {
        parts.schema = name.substr(0, dot);
    }
    if (parts.schema.empty() || dot >= name.size() - 1 || name[dot] != '.') return {.name = name};
    parts.name = name.substr(dot + 1);
    return parts;
}

}  // namespace rh
