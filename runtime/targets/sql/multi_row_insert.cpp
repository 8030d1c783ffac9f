#include "targets/sql/multi_row_insert.hpp"

#include <algorithm>

#include "targets/sql/table_sql.hpp"

namespace rh::sql {

MultiRowInsert::MultiRowInsert(SqlTarget& target, const SqlTableInfo& layout, const std::string& shape,
                               std::initializer_list<std::size_t> sizes, std::size_t most_parameters)
    : target_(target) {
    const std::size_t width = write_table_sql(layout, shape).parameters.size();
    for (const std::size_t size : sizes) {
        const std::size_t rows = std::clamp<std::size_t>(most_parameters / width, 1, size);
        sizes_.push_back({rows, write_table_sql(layout, shape, rows).text});
    }
}

std::optional<std::uint64_t> MultiRowInsert::run(Row parameters, std::size_t width, std::uint64_t /*expected*/) {
    std::uint64_t inserted = 0;
    for (Size& size : sizes_) {
        for (const std::size_t step = size.rows * width; parameters.size() >= step;
             parameters = parameters.subspan(step)) {
            if (!size.statement) size.statement = target_.prepare(size.sql, Author::Runtime);
            inserted += size.statement->run_many(parameters.first(step));
        }
    }
    return inserted;
}

}  // namespace rh::sql
