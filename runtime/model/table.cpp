#include "model/table.hpp"

namespace rh {

std::optional<std::size_t> Table::find(std::string_view column) const {
    for (std::size_t index = 0; index < columns.size(); ++index) {
        if (columns[index].name == column) return index;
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
