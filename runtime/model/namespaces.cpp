#include "model/namespaces.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace rh {

void Namespaces::add_table(const std::string& schema, const std::string& name, bool is_bare) {
    const std::string full = name_in_schema(schema, name);
    spellings.emplace(lower(full), full);
    if (is_bare) spellings.emplace(lower(name), name);
}

bool Namespaces::has_spelling(const std::string& name) const {
    const auto [first, end] = spellings.equal_range(lower(name));
    return std::any_of(first, end, [&](const auto& entry) { return entry.second == name; });
}

std::vector<std::string> Namespaces::other_spellings(const std::string& name) const {
    std::vector<std::string> others;
    if (has_spelling(name)) return others;
    for (auto [entry, end] = spellings.equal_range(lower(name)); entry != end; ++entry) others.push_back(entry->second);
    std::ranges::sort(others);
    return others;
}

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
