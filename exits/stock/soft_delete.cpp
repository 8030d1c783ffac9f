// Marks rows instead of removing them.
#include <optional>
#include <rowhook/exit.hpp>
#include <string>
#include <vector>

#include "common/input.hpp"
#include "common/moment.hpp"
#include "common/names.hpp"
#include "common/sql.hpp"

namespace stock {
namespace {

using rowhook::Type;
using rowhook::Write;

/// A column that shows a row as deleted: with the time of the delete, or else with true.
struct Mark {
    rowhook::Column column;
    bool is_time;
    MomentPrinter print = MomentPrinter(column.type(), column.precision().value_or(6));

    rowhook::Value live() const { return is_time ? rowhook::Value::null() : rowhook::Value(0); }
    rowhook::Value deleted(const rowhook::Call& call) {
        if (!is_time) return 1;
        return print(moment_of(call));
    }

    /// `row` holds just this column.
    bool is_set_in(const rowhook::Image& row) const {
        if (row.is_null(0) || is_time) return !row.is_null(0);
        if (!column.is_text()) return row.get<double>(0) != 0.0;
        const std::string_view text = row.get<std::string_view>(0).value_or("");
        return text.substr(0, text.find_last_not_of(' ') + 1) != "0";
    }
};

bool sounds_like_a_time(std::string_view name) {
    const std::string last_word = lower(name.substr(name.rfind('_') + 1));
    return last_word == "at" || last_word == "on" || last_word == "time" || last_word == "date";
}

Mark declare_mark(rowhook::Setup& setup, const rowhook::Param& place, std::string_view name, bool wants_time) {
    const rowhook::Column column = setup.add_column(name, wants_time ? "timestamptz" : "boolean");
    const Type type = column.type();
    if (column.in_key()) place.refuse("is in the key; name another column");
    if (type == Type::boolean || column.is_number()) return {column, false};
    if (column.is_text()) return {column, wants_time};
    if (type == Type::date || type == Type::timestamp || type == Type::timestamptz) return {column, true};
    place.refuse("names a column of the type " + std::string(column.type_name()) + "; it must be a flag or a time");
}

class SoftDelete : public rowhook::Exit {
public:
    explicit SoftDelete(rowhook::Setup& setup)
        : table_(setup, std::string(setup.final().name())), key_(row_key(setup)) {
        const rowhook::Param params = setup.params();
        allow_keys(params, {"column", "time_column"});
        const std::string name = params.get("column", "deleted_at");
        if (params.has("column") || !params.has("time_column")) {
            marks_.push_back(declare_mark(setup, params["column"], name, sounds_like_a_time(name)));
        }
        if (const rowhook::Param time = params["time_column"]) {
            marks_.push_back(declare_mark(setup, time, time.as<std::string_view>(), true));
            if (!marks_.back().is_time) time.refuse("names a column that cannot hold a time");
        }
        mark_of_ = setup.lookup(table_.name(), names_in(key_), {marks_.front().column.name()});
    }

    void on_upcoming(rowhook::Upcoming& upcoming) override {
        for (const rowhook::Call call : upcoming) {
            if (!is_update(call) || changes_key(call, key_)) expect_key(call, mark_of_, call.final(), key_, values_);
        }
    }

    rowhook::Result before_insert(rowhook::Call& call) override { return write_live(call); }
    rowhook::Result before_update(rowhook::Call& call) override {
        return is_written_as_delete(call) ? write_deleted(call) : write_live(call);
    }
    rowhook::Result before_delete(rowhook::Call& call) override { return write_deleted(call); }

    rowhook::Result before_clear(rowhook::Call& call) override {
        std::string assignments;
        std::vector<rowhook::Value> values;
        for (Mark& mark : marks_) {
            assignments += (values.empty() ? "" : ", ") + table_.assigned(mark.column.name()) + " = ?";
            values.push_back(table_.parameter(mark.deleted(call), mark.column.type()));
        }
        const std::string and_is_own = table_.and_is_own(call, values);
        call.execute(
            "UPDATE " + table_.quoted(call) + " SET " + assignments + " WHERE NOT " + is_marked(call) + and_is_own,
            values);
        return rowhook::handled();
    }

    rowhook::Result after_insert(rowhook::Call& call) override { return check_key(call); }
    rowhook::Result after_update(rowhook::Call& call) override { return check_key(call); }
    rowhook::Result after_delete(rowhook::Call& call) override { return check_key(call); }

private:
    enum class State { missing, live, marked };

    rowhook::Result write_live(rowhook::Call& call) {
        sought_.clear();
        for (const Mark& mark : marks_) {
            if (call.after().has(mark.column.name())) {
                return rowhook::fail("RHEXIT", "the source has its own column " + std::string(mark.column.name()) +
                                                   "; name another in `params.column`");
            }
            call.final().set(mark.column, mark.live());
        }
        const bool moves = changes_key(call, key_) && call.written_as() != Write::insert;
        const bool may_create =
            !is_update(call) || call.written_as() == Write::insert || call.written_as() == Write::upsert;
        if ((!moves && !may_create) || state_of(call, call.final()) != State::marked) return rowhook::ok();
        if (moves || is_partial(call)) {
            // A key has only one row, and the new one must inherit no value from the old.
            call.execute("DELETE FROM " + table_.quoted(call) + " WHERE " + table_.matching(call, key_),
                         table_.parameters(sought_, key_));
        } else {
            revive(call);
        }
        return rowhook::ok();
    }

    static bool is_partial(const rowhook::Call& call) {
        for (const rowhook::Column column : call.final().columns()) {
            if (!call.final().has(column) && call.after().columns().find(column.name())) return true;
        }
        return false;
    }

    void revive(rowhook::Call& call) const {
        if (is_update(call)) {
            for (const rowhook::Column& part : key_) call.old_final().set(part, call.final().value(part));
        }
        call.write_as(Write::upsert);
    }

    rowhook::Result write_deleted(rowhook::Call& call) {
        const rowhook::Image old_row = final_image(call, Side::before);
        const State state = state_of(call, old_row);
        // Whether a missing row is a failure is for the mapping to say.
        if (state == State::missing) return rowhook::ok();

        // The row keeps the values that it has: a before image can be partial, and an after image has left the table.
        for (const rowhook::Column column : call.final().columns()) {
            call.final().set(column, column.in_key() ? old_row.value(column) : rowhook::Value());
        }
        if (state == State::live) {
            for (Mark& mark : marks_) call.final().set(mark.column, mark.deleted(call));
        }
        call.write_as(Write::update);
        return rowhook::ok();
    }

    State state_of(rowhook::Call& call, const rowhook::Image& image) {
        read_key(image, key_, values_);
        sought_.clear();
        for (const rowhook::Value& value : values_) sought_.push_back(owned(value));
        const std::optional<rowhook::Image> row = call.lookup(mark_of_, values_);
        if (!row) return State::missing;
        return marks_.front().is_set_in(*row) ? State::marked : State::live;
    }

    static rowhook::Value owned(const rowhook::Value& value) {
        const rh_value raw = value.raw();
        if (raw.kind != RH_TEXT && raw.kind != RH_BYTES) return value;
        std::string content(raw.as.data, raw.length);
        return raw.kind == RH_TEXT ? rowhook::Value(std::move(content)) : rowhook::Value::bytes(std::move(content));
    }

    /// Never NULL. All three databases read '0' as false.
    std::string is_marked(rowhook::Call& call) {
        const std::string column = table_.column(call, marks_.front().column.name());
        return "(" + column + " IS NOT NULL" + (marks_.front().is_time ? ")" : " AND " + column + " <> '0')");
    }

    /// Had a later exit rewritten the key, a row that was not found here would be removed for good.
    rowhook::Result check_key(const rowhook::Call& call) {
        if (sought_.empty()) return rowhook::ok();
        const rowhook::Image image = is_written_as_delete(call) ? final_image(call, Side::before) : call.final();
        read_key(image, key_, values_);
        if (sought_ == values_) return rowhook::ok();
        return rowhook::fail("RHEXIT", "a later exit rewrites the key; list `soft_delete` after that exit");
    }

    SqlTable table_;
    std::vector<rowhook::Column> key_;
    std::vector<Mark> marks_;
    rowhook::LookupHandle mark_of_;
    std::vector<rowhook::Value> values_;  ///< Of a key, during one call.
    std::vector<rowhook::Value> sought_;  ///< The key that was looked up for this change, if any.
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::SoftDelete)
