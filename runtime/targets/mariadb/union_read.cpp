#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "targets/mariadb/statement.hpp"
#include "targets/sql/read/keyed_reader.hpp"

namespace rh::mariadb {
namespace {

/// It uses statements of a few sizes, so that each is prepared once.
class UnionRead final : public sql::SetQuery {
public:
    UnionRead(Connection& connection, const sql::SqlTableInfo& layout, const KeyedRead& read)
        : connection_(connection), author_(read.is_for_exit ? Author::User : Author::Runtime), width_(read.on.size()) {
        rest_of_select_ = sql::select_by_key(layout, read, "", [&](std::size_t part) {
                              parts_.push_back(part);
                              return "?";
                          }).substr(select.size());
    }

    void run(Row keys, RowSink& rows) override {
        const std::size_t count = keys.size() / width_;
        std::size_t next = 0;
        std::vector<Value> parameters;
        for (Size& size : sizes_) {
            while (count - next >= size.keys) {
                parameters.clear();
                for (const std::size_t end = next + size.keys; next < end; ++next) {
                    parameters.push_back(Value::integer(static_cast<std::int64_t>(next)));
                    for (const std::size_t part : parts_) parameters.push_back(keys[next * width_ + part]);
                }
                statement_of(size).run(parameters, &rows);
            }
        }
    }

private:
    static constexpr std::string_view select = "SELECT ";

    struct Size {
        std::size_t keys = 0;
        std::unique_ptr<sql::Statement> statement;
    };

    sql::Statement& statement_of(Size& size) {
        if (size.statement) return *size.statement;
        std::string sql;
        for (std::size_t key = 0; key < size.keys; ++key)
            sql +=
                (key == 0 ? "(" : " UNION ALL (") + std::string(select) + "CAST(? AS SIGNED)" + rest_of_select_ + ")";
        return *(size.statement = make_statement(connection_, sql, author_));
    }

    Connection& connection_;
    Author author_;
    std::size_t width_;
    std::vector<std::size_t> parts_;  ///< Of the key, for each parameter of one SELECT.
    std::string rest_of_select_;
    std::array<Size, 3> sizes_{{{64}, {8}, {1}}};
};

}  // namespace

std::unique_ptr<sql::SetQuery> make_union_read(Connection& connection, const sql::SqlTableInfo& layout,
                                               const KeyedRead& read) {
    const auto is_unusual = [&](std::size_t at) {
        return layout.columns[at].facts.type.kind == TypeKind::Other ||
               layout.columns[at].facts.type.family() == Family::Geometry || layout.columns[at].bare_type == "bit";
    };
    if (std::ranges::any_of(read.columns, is_unusual)) return nullptr;
    return std::make_unique<UnionRead>(connection, layout, read);
}

}  // namespace rh::mariadb
