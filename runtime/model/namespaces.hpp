#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/table.hpp"

namespace rh {

/// The schema of a source whose tables go under their bare names, to wherever the target's connection puts those.
constexpr std::string_view default_source_schema = "public";

/// How a target tells its tables apart.
struct Namespaces {
    bool has_schemas = false;  ///< A table can keep the schema that it has at its source.
    bool ignores_case = false;
    bool may_create_schema = true;
    std::string current;  ///< The schema or database in which a bare name is created.
    std::set<std::string> schemas;
    std::set<std::string> on_path;  ///< Tables of other schemas that a bare name finds, as `name_in_schema` has them.
    std::string database;           ///< The same for two connections only if they reach one database; can be empty.
    /// Where case counts: the names that lead to a table, by their lower case.
    std::multimap<std::string, std::string> spellings;

    /// `is_bare` says that the name alone leads there too.
    void add_table(const std::string& schema, const std::string& name, bool is_bare);
    [[nodiscard]] bool has_spelling(const std::string& name) const;
    /// The tables whose names differ from this one only in case, unless one has just this name.
    [[nodiscard]] std::vector<std::string> other_spellings(const std::string& name) const;

    /// Whether the table of this schema is the one that its bare name means.
    [[nodiscard]] bool is_default(const std::string& schema, const std::string& name) const;
    /// The shortest spelling of a table's name.
    [[nodiscard]] std::string shortest(const std::string& name) const;
    /// Equal for two names just where the target takes them for one table.
    [[nodiscard]] std::string identity(const std::string& name) const;
};

/// `schema.name`. The first dot ends the schema, so one that has a dot of its own is put in double quotes.
std::string name_in_schema(const std::string& schema, const std::string& name);
/// The reverse. The schema is empty where the name has none.
Table split_name(const std::string& name);

}  // namespace rh
