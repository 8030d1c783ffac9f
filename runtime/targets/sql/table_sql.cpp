#include "targets/sql/table_sql.hpp"

#include <utility>

namespace rh::sql {
namespace {

using From = Parameter::From;

class Writer {
public:
    Writer(const SqlTableInfo& layout, const std::string& shape)
        : layout_(layout), shape_(shape), verb_(static_cast<Verb>(shape.back())) {}

    TableSql write(std::size_t rows) {
        switch (verb_) {
            case Verb::Insert: insert(rows); break;
            case Verb::Update:
            case Verb::UpdateOne: update(); break;
            case Verb::Remove:
            case Verb::RemoveOne:
                sql_.text = "DELETE FROM " + layout_.only + layout_.quoted_name;
                choose_rows();
                break;
            case Verb::Count:
            case Verb::CountAlike:
                sql_.text = "SELECT count(*) FROM " + layout_.only + layout_.quoted_name;
                where();
                break;
            default: select();
        }
        return std::move(sql_);
    }

private:
    [[nodiscard]] std::size_t width() const { return layout_.columns.size(); }
    [[nodiscard]] bool has(std::size_t column, char bit) const { return (shape_[column] & bit) != 0; }

    void add(std::string_view pattern, std::size_t column, From from = From::Match) {
        for (const char c : pattern) {
            if (c == '@') {
                // The column may have been dropped since.
                if (from != From::Values && layout_.dialect->mistakes_names_for_strings())
                    sql_.text += layout_.quoted_name + ".";
                sql_.text += layout_.dialect->quote_name(layout_.columns[column].facts.name);
            } else if (c == '?') {
                sql_.parameters.push_back({from, static_cast<std::uint32_t>(column)});
                sql_.text += layout_.dialect->placeholder(sql_.parameters.size());
            } else {
                sql_.text += c;
            }
        }
    }

    /// Lists the written columns, and is false where there are none.
    bool list_written(const char* opening, std::string_view name_pattern, bool with_value) {
        const char* separator = opening;
        for (std::size_t column = 0; column < width(); ++column) {
            if (!has(column, part::written)) continue;
            sql_.text += std::exchange(separator, ", ");
            add(name_pattern, column, From::Values);
            if (with_value) add(layout_.columns[column].written, column, From::Values);
        }
        return separator != opening;
    }

    void insert(std::size_t rows) {
        sql_.text = "INSERT " + layout_.on_conflict + "INTO " + layout_.quoted_name;
        if (!list_written(" (", "@", false)) {
            sql_.text += layout_.dialect->default_row();
            return;
        }
        sql_.text += ") " + layout_.before_values;
        for (std::size_t row = 0; row < rows; ++row) list_written(row == 0 ? "VALUES (" : "), (", "", true);
        sql_.text += ')';
    }

    void update() {
        sql_.text = "UPDATE " + layout_.on_conflict + layout_.only + layout_.quoted_name;
        list_written(" SET ", "@ = ", true);
        choose_rows();
    }

    void choose_rows() {
        if (verb_ == Verb::Update || verb_ == Verb::Remove) return where();
        const std::string& id = layout_.row_id;
        if (!id.empty())
            sql_.text += " WHERE (" + id + ") = (SELECT " + id + " FROM " + layout_.only + layout_.quoted_name;
        where();
        const char* separator = " ORDER BY ";
        for (std::size_t column = 0; column < width(); ++column) {
            const std::string& is_same = layout_.columns[column].is_same;
            if (has(column, part::equal) && !is_same.empty())
                add(std::exchange(separator, ", ") + is_same + " DESC", column);
        }
        sql_.text += " LIMIT 1";
        if (!id.empty()) sql_.text.append(layout_.dialect->lock_clause(false)) += ')';
    }

    void where() {
        // SQLite takes expressions up to 1,000 deep, and each AND in a row adds one.
        constexpr std::size_t in_parentheses = 100;
        std::size_t conditions = 0;
        const auto condition = [&](std::string_view pattern, std::size_t column, From from) {
            sql_.text += conditions == 0 ? " WHERE (" : conditions % in_parentheses == 0 ? ") AND (" : " AND ";
            ++conditions;
            add(pattern, column, from);
        };
        for (std::size_t column = 0; column < width(); ++column) {
            const StoredColumn& stored = layout_.columns[column];
            const std::string equals = verb_ == Verb::CountAlike ? "@ = " + stored.written : stored.equals;
            if (has(column, part::null)) condition("@ IS NULL", column, From::Match);
            if (has(column, part::equal)) condition(equals, column, From::Match);
            if (has(column, part::kept)) condition(equals, column, From::Values);
            if (has(column, part::above)) condition("@ > " + stored.written, column, From::Above);
        }
        if (conditions > 0) sql_.text += ')';
    }

    void select() {
        sql_.text = width() == 0 ? "SELECT 1" : "SELECT ";
        for (std::size_t column = 0; column < width(); ++column) {
            if (column > 0) sql_.text += ", ";
            add("@", column);
        }
        sql_.text += " FROM " + layout_.only + layout_.quoted_name;
        where();
        if (verb_ == Verb::Scan) {
            for (std::size_t column = 0; column < width(); ++column) {
                if (has(column, part::order)) add(" ORDER BY @", column);
            }
            return add(" LIMIT ?", 0, From::Limit);
        }
        sql_.text += " LIMIT 1";
        if (verb_ != Verb::Find) sql_.text += layout_.dialect->lock_clause(verb_ == Verb::FindShared);
    }

    const SqlTableInfo& layout_;
    const std::string& shape_;
    Verb verb_;
    TableSql sql_;
};

}  // namespace

TableSql write_table_sql(const SqlTableInfo& layout, const std::string& shape, std::size_t rows) {
    return Writer(layout, shape).write(rows);
}

}  // namespace rh::sql
