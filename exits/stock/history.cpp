// Keeps every version of a row in a second table. It works at the after points, so it stores what the target got.
#include <algorithm>
#include <optional>
#include <rowhook/exit.hpp>
#include <string>
#include <vector>

#include "common/input.hpp"
#include "common/moment.hpp"
#include "common/names.hpp"
#include "common/ordered.hpp"
#include "common/sql.hpp"

namespace stock {
namespace {

using Columns = std::vector<rowhook::Column>;

/// The key first, then the columns that `listed` names, or else all others.
Columns kept_columns(const rowhook::Setup& setup, const rowhook::Param& listed) {
    Columns columns = row_key(setup);
    const auto add = [&](const rowhook::Column& column) {
        const auto is_it = [&](const rowhook::Column& other) { return other.index() == column.index(); };
        if (std::none_of(columns.begin(), columns.end(), is_it)) columns.push_back(column);
    };
    if (!listed) {
        for (const rowhook::Column column : setup.final()) add(column);
        return columns;
    }
    if (listed.is_map()) listed.refuse("must be a list, like [price]");
    for (const rowhook::Param& item : one_or_more(listed, "[price]")) {
        add(column_named(item, item.as<std::string_view>(), setup.final()));
    }
    return columns;
}

class History : public rowhook::Exit {
public:
    explicit History(rowhook::Setup& setup)
        : target_(setup, std::string(setup.final().name())),
          history_(setup, setup.params().get<std::string>("table", target_.name() + "_history")),
          key_(row_key(setup)),
          columns_(kept_columns(setup, setup.params()["columns"])) {
        const rowhook::Param params = setup.params();
        allow_keys(params, {"table", "columns", "from", "to", "revision"});
        if (history_.name() == target_.name()) params["table"].refuse("is the target table itself; name another");
        if (!params.has("columns")) known_width_ = setup.final().size();
        revision_ = own_column(params, "revision", "revision");
        from_ = own_column(params, "from", "valid_from");
        to_ = own_column(params, "to", "valid_to");
        declare_table(setup);
    }

    rowhook::Result after_insert(rowhook::Call& call) override { return record(call); }
    rowhook::Result after_update(rowhook::Call& call) override { return record(call); }
    rowhook::Result after_delete(rowhook::Call& call) override { return record(call); }

    rowhook::Result after_clear(rowhook::Call& call) override {
        std::vector<rowhook::Value> values(2, time_parameter(moment_of(call)));
        const std::string and_is_own = history_.and_is_own(call, values);
        const std::string from = history_.column(call, from_);
        call.sql("UPDATE " + history_.quoted(call) + " SET " + history_.assigned(to_) + " = CASE WHEN " + from +
                     " > ? THEN " + from + " ELSE ? END WHERE " + history_.column(call, to_) + " IS NULL" + and_is_own,
                 values);
        return rowhook::ok();
    }

private:
    /// The last version of a key. `row` starts with the kept columns.
    struct Version {
        rowhook::Image row;
        std::int64_t revision;
        bool is_open;
        Moment latest;  ///< Its end, or its start while it is open.
    };

    std::string own_column(const rowhook::Param& params, std::string_view key, const char* otherwise) const {
        std::string name = params.get(key, otherwise);
        for (const rowhook::Column& column : columns_) {
            if (lower(column.name()) != lower(name)) continue;
            params[key].refuse("must name another column than " + name + ", which the table has itself");
        }
        return name;
    }

    void declare_table(rowhook::Setup& setup) const {
        std::vector<rowhook::ColumnSpec> specs;
        for (const rowhook::Column& column : columns_) specs.emplace_back(column.name(), column.type_name());
        specs.insert(specs.end(), {{revision_, "bigint"}, {from_, "timestamptz", false}, {to_, "timestamptz"}});
        std::vector<std::string> key;
        for (const rowhook::Column& part : key_) key.emplace_back(part.name());
        key.push_back(revision_);
        setup.add_table(history_.name(), specs, key);
    }

    rowhook::Result record(rowhook::Call& call) {
        if (find_last_.empty()) write_statements(call);
        const bool ends = is_delete(call) || is_written_as_delete(call);
        const std::vector<rowhook::Value> old_key = history_.key_in(final_image(call, Side::before), key_);
        const std::optional<Version> previous = last_version(call, old_key);
        const bool is_open = previous && previous->is_open;
        // A source's clock can step back, but a key's versions must not overlap.
        Moment at = previous ? std::max(moment_of(call), previous->latest) : moment_of(call);
        if (ends) {
            if (is_open) close(call, old_key, *previous, at);
            return rowhook::ok();
        }

        std::vector<rowhook::Field> row = new_row(call, is_open && is_update(call) ? &previous->row : nullptr);
        const bool moves = changes_key(call, key_);
        if (is_open && !moves && is_same(call.final(), row, previous->row)) return rowhook::ok();

        std::int64_t revision = previous && !moves ? previous->revision : 0;
        if (moves) {
            const std::vector<rowhook::Value> new_key = key_of(row);
            if (const std::optional<Version> replaced = last_version(call, new_key)) {
                at = std::max(at, replaced->latest);
                revision = replaced->revision;
                if (replaced->is_open) close(call, new_key, *replaced, at);
            }
        }
        if (is_open) close(call, old_key, *previous, at);
        row.push_back({revision_, revision + 1});
        row.push_back({from_, to_text(at)});
        call.emit(history_.name(), row);
        warn_of_new_columns(call);
        return rowhook::ok();
    }

    /// An absent column comes from the version before. With none, the target's row has it.
    std::vector<rowhook::Field> new_row(rowhook::Call& call, const rowhook::Image* previous) {
        std::vector<rowhook::Field> row;
        for (const rowhook::Column& column : columns_) {
            rowhook::Value value = call.final().value(column);
            if (value.is_absent() && previous != nullptr) value = previous->value(row.size());
            if (value.is_absent()) value = call.old_final().value(column);
            row.push_back({std::string(column.name()), value});
        }
        const auto is_absent = [](const rowhook::Field& field) { return field.value.is_absent(); };
        if (std::none_of(row.begin(), row.end(), is_absent)) return row;

        const rowhook::Rows stored = call.sql(find_stored_, key_of(row));
        for (std::size_t i = 0; i < row.size(); ++i) {
            if (!is_absent(row[i])) continue;
            if (!stored.empty()) {
                row[i].value = stored[0].value(i);
            } else if (is_update(call) && call.after().columns().find(row[i].name)) {
                fail_absent(row[i].name, "the first version of the row");
            }
        }
        return row;
    }

    std::vector<rowhook::Value> key_of(const std::vector<rowhook::Field>& row) const {
        std::vector<rowhook::Value> values;
        for (const rowhook::Column& part : key_) {
            values.push_back(history_.parameter(row[values.size()].value, part.type()));
        }
        return values;
    }

    /// A database gives values back in its own spelling, so those that differ as they stand are compared by type.
    bool is_same(const rowhook::Image& image, const std::vector<rowhook::Field>& row,
                 const rowhook::Image& previous) const {
        for (std::size_t i = key_.size(); i < columns_.size(); ++i) {
            if (row[i].value == previous.value(i)) continue;
            if (!image.value(columns_[i]).has_value() || previous.is_null(i)) return false;
            const Family family = family_of(columns_[i]);
            const Ordered value = Ordered::read(image, columns_[i].index(), family);
            if (value.compare(Ordered::read(previous, i, family)) != 0) return false;
        }
        return true;
    }

    std::optional<Version> last_version(rowhook::Call& call, const std::vector<rowhook::Value>& key) const {
        const rowhook::Rows rows = call.sql(find_last_, key);
        if (rows.empty()) return {};
        const rowhook::Image row = rows[0];
        const std::size_t revision = columns_.size(), from = revision + 1, to = revision + 2;
        const bool is_open = row.is_null(to);
        const std::optional<Moment> latest =
            parse_timestamp(row.get<std::string_view>(is_open ? from : to).value_or(""));
        if (!latest || row.is_null(revision)) {
            throw rowhook::Error("RHDATA", "a row of " + history_.name() + " lacks its time or its " + revision_ +
                                               "; fill them in, or name a new table in `params.table`");
        }
        return Version{row, *row.get<std::int64_t>(revision), is_open, *latest};
    }

    void close(rowhook::Call& call, std::vector<rowhook::Value> key, const Version& version, Moment at) const {
        key.insert(key.begin(), time_parameter(at));
        key.emplace_back(version.revision);
        call.sql(close_, key);
    }

    rowhook::Value time_parameter(Moment at) const {
        return history_.parameter(to_text(at), rowhook::Type::timestamptz);
    }

    void write_statements(rowhook::Call& call) {
        const auto select = [&](SqlTable& table) {
            std::string list;
            for (const rowhook::Column& column : columns_) {
                list += (list.empty() ? "SELECT " : ", ") + table.column(call, column.name());
            }
            return list;
        };
        const std::string revision = history_.column(call, revision_);
        const std::string of_key = " WHERE " + history_.matching(call, key_);
        find_stored_ = select(target_) + " FROM " + target_.quoted(call) + " WHERE " + target_.matching(call, key_);
        close_ = "UPDATE " + history_.quoted(call) + " SET " + history_.assigned(to_) + " = ?" + of_key + " AND " +
                 revision + " = ?";
        find_last_ = select(history_) + ", " + revision + ", " + history_.column(call, from_) + ", " +
                     history_.column(call, to_) + " FROM " + history_.quoted(call) + of_key + " ORDER BY " + revision +
                     " DESC LIMIT 1";
    }

    /// Only a constructor can declare columns.
    void warn_of_new_columns(const rowhook::Call& call) {
        const rowhook::Table table = call.final().columns();
        for (; known_width_ < table.size(); ++known_width_) {
            call.log("the column " + std::string(table[known_width_].name()) + " is new; " + history_.name() +
                         " keeps it from the next start",
                     rowhook::Level::warning);
        }
    }

    SqlTable target_;
    SqlTable history_;
    Columns key_;
    Columns columns_;
    std::size_t known_width_ = SIZE_MAX;
    std::string revision_, from_, to_;
    std::string find_last_, find_stored_, close_;
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::History)
