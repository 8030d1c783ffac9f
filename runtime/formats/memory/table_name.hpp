#pragma once

#include <string>
#include <string_view>

namespace rh {

/// The parts of a source table's name, of which the first two can be empty.
struct TableName {
    std::string database;
    std::string schema;
    std::string table;

    /// From `table`, `schema.table` or `database.schema.table`.
    static TableName parse(std::string_view dotted) {
        TableName name;
        for (std::string* part : {&name.table, &name.schema, &name.database}) {
            const std::size_t start = dotted.rfind('.') + 1;
            *part = dotted.substr(start);
            dotted = dotted.substr(0, start == 0 ? 0 : start - 1);
        }
        return name;
    }

    /// Debezium calls a topic `prefix.schema.table`, or `prefix.database.schema.table`. A prefix keeps the tables of
    /// two sources apart as a database does, but is no schema.
    static TableName of_topic(std::string_view topic) {
        TableName name = parse(topic);
        if (name.database.empty()) name.schema.clear();
        return name;
    }
};

}  // namespace rh
