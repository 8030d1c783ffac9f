#include "targets/sql/read/keyed_reader.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "model/types/conform.hpp"
#include "targets/sql/sql_table.hpp"

namespace rh::sql {
namespace {

std::string name_in_select(const SqlTableInfo& layout, std::size_t column) {
    return layout.quoted_name + "." + layout.dialect->quote_name(layout.columns[column].facts.name);
}

std::string loose_equality(const StoredColumn& column) {
    return "@ = " + column.written;
}

std::string condition_on(const SqlTableInfo& layout, const KeyedRead& read, std::size_t part,
                         const KeyPartSql& part_sql) {
    const StoredColumn& column = layout.columns[read.on[part]];
    const std::string name = name_in_select(layout, read.on[part]);
    std::string condition;
    for (const char c : read.is_for_exit ? loose_equality(column) : column.equals) {
        const std::string piece = c == '@' ? name : c == '?' ? part_sql(part) : std::string(1, c);
        if (piece.empty()) return name + " IS NULL";
        condition += piece;
    }
    return condition;
}

class SqlKeyedReader final : public KeyedReader {
public:
    SqlKeyedReader(SqlTarget& target, SqlTable& table, const Table& definition, KeyedRead read)
        : target_(target), table_(table), definition_(definition), read_(std::move(read)), row_(read_.columns.size()) {
        const std::vector<StoredColumn>& columns = table.layout().columns;
        compares_bytes_ = !read_.is_for_exit || std::ranges::all_of(read_.on, [&](std::size_t at) {
            return columns[at].equals == loose_equality(columns[at]) && !columns[at].is_respelt;
        });
        for (const std::size_t at : read_.columns) is_respelt_.push_back(read_.is_for_exit && columns[at].is_respelt);
    }

    void read(Row keys, const TakeKeyedRow& take) override {
        const SqlTableInfo& layout = table_.layout();
        if (std::exchange(version_, target_.schema_version()) != target_.schema_version()) {
            singles_.clear();
            set_.reset();
        }
        const std::size_t width = read_.on.size();
        const bool has_set = keys.size() > width && open_set(layout);
        key_text_.clear();
        stored_keys_.clear();
        numbers_.clear();
        for (std::size_t number = 0; number < keys.size() / width; ++number) {
            const Row key = add_stored_key(layout, keys.subspan(number * width, width));
            if (has_set && std::ranges::all_of(key, &Value::has_value)) {
                numbers_.push_back(number);
                continue;
            }
            EachRow sink([&](Row row) { take(number, values_of(row)); });
            read_single(layout, key, sink);
            stored_keys_.resize(stored_keys_.size() - width);
        }
        EachRow sink(
            [&](Row row) { take(numbers_.at(static_cast<std::size_t>(row[0].as_integer())), values_of(row)); });
        if (!numbers_.empty()) (*set_)->run(stored_keys_, sink);
    }

    [[nodiscard]] bool compares_bytes() const override { return compares_bytes_; }
    [[nodiscard]] bool keeps_spelling(std::size_t column) const override { return !is_respelt_[column]; }

private:
    struct Single {
        std::unique_ptr<Statement> statement;
        std::vector<std::size_t> parts;  ///< Of the key, for each parameter.
    };

    bool open_set(const SqlTableInfo& layout) {
        if (!set_) set_ = target_.prepare_set_query(layout, read_);
        return *set_ != nullptr;
    }

    Row add_stored_key(const SqlTableInfo& layout, Row key) {
        const bool adapts = !read_.is_for_exit || enforces_types_;
        for (std::size_t part = 0; part < key.size(); ++part) {
            const Adapter& adapt = layout.columns[read_.on[part]].adapt;
            stored_keys_.push_back(adapts && adapt && key[part].has_value() ? adapt(key[part], key_text_) : key[part]);
        }
        return Row(stored_keys_).last(key.size());
    }

    void read_single(const SqlTableInfo& layout, Row key, RowSink& sink) {
        std::string nulls;
        for (const Value value : key) nulls += value.is_null() ? '1' : '0';
        Single& single = singles_[nulls];
        if (!single.statement) {
            single.parts.clear();
            const std::string sql = select_by_key(layout, read_, "0", [&](std::size_t part) {
                if (key[part].is_null()) return std::string();
                single.parts.push_back(part);
                return layout.dialect->placeholder(single.parts.size());
            });
            single.statement = target_.prepare(sql, read_.is_for_exit ? Author::User : Author::Runtime);
        }
        parameters_.clear();
        for (const std::size_t part : single.parts) parameters_.push_back(key[part]);
        single.statement->run(parameters_, &sink);
    }

    Row values_of(Row numbered) {
        row_text_.clear();
        for (std::size_t at = 0; at < row_.size(); ++at) {
            const Column& column = definition_.columns[read_.columns[at]];
            // MariaDB gives a time back without its zone.
            const bool conforms = !read_.is_for_exit || (column.type.is_time() && enforces_types_);
            row_[at] = conforms ? conform(numbered[at + 1], column, row_text_) : numbered[at + 1];
        }
        return row_;
    }

    SqlTarget& target_;
    SqlTable& table_;
    const Table& definition_;
    KeyedRead read_;
    bool enforces_types_ = target_.traits().enforces_types;
    bool compares_bytes_ = false;
    std::vector<bool> is_respelt_;

    std::uint64_t version_ = target_.schema_version();
    std::map<std::string, Single> singles_;         ///< By the parts of the key that are NULL.
    std::optional<std::unique_ptr<SetQuery>> set_;  ///< Nothing until the driver has been asked.

    std::vector<Value> stored_keys_;
    std::vector<std::size_t> numbers_;  ///< Of each of those among the caller's keys.
    std::vector<Value> parameters_;
    std::vector<Value> row_;
    Arena key_text_;
    Arena row_text_;
};

}  // namespace

std::string select_by_key(const SqlTableInfo& layout, const KeyedRead& read, std::string_view number,
                          const KeyPartSql& part_sql) {
    std::string sql = "SELECT " + std::string(number);
    for (const std::size_t column : read.columns) sql += ", " + name_in_select(layout, column);
    sql += " FROM " + (read.is_for_exit ? "" : layout.only) + layout.quoted_name;
    for (std::size_t part = 0; part < read.on.size(); ++part)
        sql += (part == 0 ? " WHERE " : " AND ") + condition_on(layout, read, part, part_sql);
    if (read.takes_last) return sql + " ORDER BY " + name_in_select(layout, read.columns.back()) + " DESC LIMIT 1";
    // A limit also keeps a planner from turning the lookups of a set into one scan.
    sql += read.is_for_exit ? " LIMIT 2" : " LIMIT 9223372036854775807";
    if (read.lock != RowLock::None) sql += layout.dialect->lock_clause(read.lock == RowLock::Shared);
    return sql;
}

std::unique_ptr<KeyedReader> make_keyed_reader(SqlTarget& target, SqlTable& table, const Table& definition,
                                               const KeyedRead& read) {
    return std::make_unique<SqlKeyedReader>(target, table, definition, read);
}

}  // namespace rh::sql
