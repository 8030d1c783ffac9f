#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/text.hpp"
#include "targets/postgres/dialect.hpp"
#include "targets/postgres/encode.hpp"
#include "targets/postgres/sets/sets.hpp"
#include "targets/sql/table_sql.hpp"

namespace rh::postgres {
namespace {

/// With `=` on the first column of an index, the planner can scan all of that index where the table seems empty. A
/// range is the quickest stand-in, but it would keep later columns from ending the scan. So would `= ANY` on those.
std::string condition_on(const TableFacts& facts, const std::string& column, const std::string& value) {
    const std::string name = "t." + sql_dialect().quote_name(column);
    const auto leads = [&](const std::vector<std::string>& key) { return !key.empty() && key.front() == column; };
    // Only a primary key is sure to have an index that serves a range.
    if (leads(facts.table.key) && facts.table.key.size() == 1)
        return fmt::format("{0} BETWEEN {1} AND {1}", name, value);
    if (leads(facts.table.key) || std::ranges::any_of(facts.unique_keys, leads))
        return fmt::format("{} = ANY (ARRAY[{}])", name, value);
    return name + " = " + value;
}

class ArrayJoin final : public sql::SetStatement {
public:
    ArrayJoin(Session& session, std::string sql, std::vector<Format> formats)
        : session_(session), statement_(session, std::move(sql), Author::Runtime), formats_(std::move(formats)) {}

    std::optional<std::uint64_t> run(Row parameters, std::size_t width, std::uint64_t expected) override {
        Wire& wire = session_.wire();
        wire.cut_to(0);
        Arguments arguments;
        for (std::size_t column = 0; column < width; ++column) {
            const std::size_t start = wire.size();
            if (!put_array(parameters, column, wire)) return std::nullopt;
            arguments.binary_lengths.push_back(static_cast<int>(wire.size() - start));
        }
        const char* next = wire.data();
        for (const int length : arguments.binary_lengths)
            arguments.values.push_back(std::exchange(next, next + length));

        const std::string& name = statement_.name();
        if (!std::exchange(is_under_way_, true)) session_.prefer_indexes(true);
        // Any other number says that a run has gone wrong.
        return session_.queue(name, arguments, expected, Author::Runtime) ? expected : expected + 1;
    }

    bool finish() override {
        if (!std::exchange(is_under_way_, false)) return true;
        const bool went_well = session_.finish_queued();
        session_.prefer_indexes(false);
        return went_well;
    }

private:
    bool put_array(Row parameters, std::size_t column, Wire& wire) const {
        const Format& format = formats_[column];
        const auto rows = static_cast<std::uint32_t>(parameters.size() / formats_.size());
        // One dimension, perhaps with NULLs, counted from 1.
        for (const std::uint32_t word : {1U, 1U, format.oid, rows, 1U}) wire.put32(word);
        for (std::size_t at = column; at < parameters.size(); at += formats_.size()) {
            if (!format.put(parameters[at], wire)) return false;
        }
        return true;
    }

    Session& session_;
    PreparedName statement_;
    std::vector<Format> formats_;
    bool is_under_way_ = false;
};

}  // namespace

std::unique_ptr<sql::SetStatement> make_array_join(Session& session, const sql::SqlTableInfo& layout,
                                                   const std::string& shape) {
    // The rows of a set change in the server's order, and foreign keys are checked after the last.
    const bool updates = static_cast<sql::Verb>(shape.back()) == sql::Verb::Update;
    const TableFacts& facts = layout.facts;
    if (updates ? facts.has_other_uniqueness : facts.is_referenced && !facts.references.empty()) return nullptr;

    std::vector<Format> formats;
    std::vector<std::string> arrays;
    std::vector<std::string> assignments;
    std::vector<std::string> conditions;
    for (const sql::Parameter parameter : sql::write_table_sql(layout, shape).parameters) {
        const sql::StoredColumn& column = layout.columns[parameter.column];
        formats.push_back(format_of(column.facts.type));
        arrays.push_back(fmt::format("unnest(${0}::pg_catalog.{1}[]) AS c{0}", formats.size(), formats.back().name));
        const std::string name = sql_dialect().quote_name(column.facts.name);
        const std::string value = fmt::format("CAST(u.c{} AS {})", formats.size(), column.bare_type);
        if (parameter.from == sql::Parameter::From::Values) {
            assignments.push_back(fmt::format("{} = {}", name, value));
        } else if (column.equals == sql::StoredColumn().equals) {
            conditions.push_back(condition_on(facts, column.facts.name, value));
        } else {
            return nullptr;
        }
    }
    const std::string head =
        updates ? fmt::format("UPDATE {} AS t SET {} FROM", layout.only + layout.quoted_name, join(assignments))
                : fmt::format("DELETE FROM {} AS t USING", layout.only + layout.quoted_name);
    return std::make_unique<ArrayJoin>(
        session, fmt::format("{} (SELECT {}) AS u WHERE {}", head, join(arrays), join(conditions, " AND ")),
        std::move(formats));
}

}  // namespace rh::postgres
