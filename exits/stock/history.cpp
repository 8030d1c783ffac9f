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
        revision_ = own_column(params, "revision", "revision");
        from_ = own_column(params, "from", "valid_from");
        to_ = own_column(params, "to", "valid_to");
        declare_table(setup);
    }

    void on_upcoming(rowhook::Upcoming& upcoming) override {
        for (const rowhook::Call call : upcoming) {
            expect_key(call, last_, final_image(call, Side::before), key_, old_key_);
            if (changes_key(call, key_)) expect_key(call, last_, call.final(), key_, old_key_);
        }
    }

    rowhook::Result after_insert(rowhook::Call& call) override { return record(call); }
    rowhook::Result after_update(rowhook::Call& call) override { return record(call); }
    rowhook::Result after_delete(rowhook::Call& call) override { return record(call); }

    rowhook::Result after_clear(rowhook::Call& call) override {
        std::vector<rowhook::Value> values(2, history_.parameter(print_(moment_of(call)), rowhook::Type::timestamptz));
        const std::string and_is_own = history_.and_is_own(call, values);
        const std::string from = history_.column(call, from_);
        call.execute("UPDATE " + history_.quoted(call) + " SET " + history_.assigned(to_) + " = CASE WHEN " + from +
                         " > ? THEN " + from + " ELSE ? END WHERE " + history_.column(call, to_) + " IS NULL" +
                         and_is_own,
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

    void declare_table(rowhook::Setup& setup) {
        std::vector<rowhook::ColumnSpec> specs;
        for (const rowhook::Column& column : columns_) specs.emplace_back(column.name(), column.type_name());
        specs.insert(specs.end(), {{revision_, "bigint"}, {from_, "timestamptz", false}, {to_, "timestamptz"}});
        std::vector<std::string> key = names_in(key_), columns = names_in(columns_);
        columns.insert(columns.end(), {revision_, from_, to_});
        last_ = setup.lookup(history_.name(), key, columns, revision_);
        key.push_back(revision_);
        setup.add_table(history_.name(), specs, key);

        columns.pop_back();
        key.push_back(to_);
        for (const std::string& name : columns) opening_.push_back({name, {}});
        for (const std::string& name : key) closing_.push_back({name, {}});
    }

    rowhook::Result record(rowhook::Call& call) {
        const bool ends = is_delete(call) || is_written_as_delete(call);
        read_key(final_image(call, Side::before), key_, old_key_);
        const std::optional<Version> previous = last_version(call, old_key_);
        const bool is_open = previous && previous->is_open;
        // A source's clock can step back, but a key's versions must not overlap.
        Moment at = previous ? std::max(moment_of(call), previous->latest) : moment_of(call);
        if (ends) {
            if (is_open) close(call, *previous, print_(at));
            return rowhook::ok();
        }

        read_new_row(call, is_open && is_update(call) ? &previous->row : nullptr);
        const bool moves = changes_key(call, key_);
        if (is_open && !moves && is_same(call.final(), opening_, previous->row)) return rowhook::ok();

        const std::optional<Version> replaced = moves ? last_version(call, new_key()) : previous;
        if (replaced) at = std::max(at, replaced->latest);
        const std::string_view time = print_(at);
        if (is_open) close(call, *previous, time);
        if (moves && replaced && replaced->is_open) close(call, *replaced, time);
        opening_[columns_.size()].value = replaced ? replaced->revision + 1 : 1;
        opening_.back().value = time;
        call.emit(history_.name(), opening_);
        return rowhook::ok();
    }

    /// An absent column comes from the version before. With none, the target's row has it.
    void read_new_row(rowhook::Call& call, const rowhook::Image* previous) {
        bool is_whole = true;
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            rowhook::Value& value = opening_[i].value = call.final().value(columns_[i]);
            if (value.is_absent() && previous != nullptr) value = previous->value(i);
            if (value.is_absent()) value = call.old_final().value(columns_[i]);
            is_whole = is_whole && !value.is_absent();
        }
        if (is_whole) return;

        // Only the database knows its defaults, so no cache could answer this.
        const rowhook::Rows stored = call.sql(find_stored(call), target_.parameters(new_key(), key_));
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            rowhook::Field& field = opening_[i];
            if (!field.value.is_absent()) continue;
            if (!stored.empty()) {
                field.value = stored[0].value(i);
            } else if (is_update(call) && call.after().columns().find(field.name)) {
                fail_absent(field.name, "the first version of the row");
            }
        }
    }

    std::vector<rowhook::Value> new_key() const {
        std::vector<rowhook::Value> values;
        for (std::size_t i = 0; i < key_.size(); ++i) values.push_back(opening_[i].value);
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
        const std::optional<rowhook::Image> found = call.lookup(last_, key);
        if (!found) return {};
        const rowhook::Image row = *found;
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

    void close(rowhook::Call& call, const Version& version, std::string_view time) {
        for (std::size_t i = 0; i < key_.size(); ++i) closing_[i].value = version.row.value(i);
        closing_[key_.size()].value = version.revision;
        closing_.back().value = time;
        call.emit(history_.name(), closing_, rowhook::Write::update);
    }

    const std::string& find_stored(rowhook::Call& call) {
        if (!find_stored_.empty()) return find_stored_;
        std::string list;
        for (const rowhook::Column& column : columns_) {
            list += (list.empty() ? "SELECT " : ", ") + target_.column(call, column.name());
        }
        return find_stored_ = list + " FROM " + target_.quoted(call) + " WHERE " + target_.matching(call, key_);
    }

    SqlTable target_;
    SqlTable history_;
    Columns key_;
    Columns columns_;
    std::string revision_, from_, to_;
    rowhook::LookupHandle last_;
    std::string find_stored_;
    MomentPrinter print_;

    /// These serve change after change, and hold good values only during a call.
    std::vector<rowhook::Value> old_key_;
    std::vector<rowhook::Field> opening_;  ///< The kept columns, the revision and its start.
    std::vector<rowhook::Field> closing_;  ///< The key, the revision and its end.
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::History)
