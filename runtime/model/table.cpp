#include "model/table.hpp"

#include <algorithm>

namespace rh {

bool Column::is_called(std::string_view any_name) const {
    return name == any_name || std::find(former_names.begin(), former_names.end(), any_name) != former_names.end();
}

std::optional<std::size_t> Table::find(std::string_view column) const {
    for (std::size_t index = 0; index < columns.size(); ++index) {
        if (columns[index].name == column) return index;
    }
    for (std::size_t index = 0; index < columns.size(); ++index) {
        if (!columns[index].former_names.empty() && columns[index].is_called(column)) return index;
    }
    return std::nullopt;
}

std::vector<std::string> Table::column_names() const {
    std::vector<std::string> names;
    for (const Column& column : columns) names.push_back(column.name);
    return names;
}

std::string Table::qualified_name() const {
    return schema.empty() ? name : schema + "." + name;
}

}  // namespace rh
