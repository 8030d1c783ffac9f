// Fills columns from a row of another table of the target.
#include <algorithm>
#include <rowhook/exit.hpp>
#include <string>
#include <utility>
#include <vector>

#include "common/input.hpp"
#include "common/names.hpp"
#include "common/sql.hpp"

namespace stock {
namespace {

/// A name in a list stands for `name: name`.
std::pair<std::string_view, std::string_view> sides_of(const rowhook::Param& holder, const rowhook::Param& item) {
    const auto right = item.as<std::string_view>();
    return {holder.is_map() ? item.key() : right, right};
}

class Lookup : public rowhook::Exit {
public:
    explicit Lookup(rowhook::Setup& setup) : table_(setup, table_in(setup.params())) {
        const rowhook::Param params = setup.params();
        for (const rowhook::Param& item : one_or_more(params["on"], "{id: customer_id}")) {
            const auto [theirs, ours] = sides_of(params["on"], item);
            matches_.push_back({std::string(theirs), Input(setup, item, ours, Input::From::final)});
        }
        read_fills(setup, params["columns"]);
        must_find_ = choose(params["if_missing"], params.get("if_missing", "null"), {"null", "fail"}) == 1;
        // A table is found by its key, and summed by its groups, so there the old image needs the values too.
        fills_old_rows_ =
            setup.mapping() == rowhook::Mapping::summarize ||
            std::any_of(fills_.begin(), fills_.end(), [](const Fill& fill) { return fill.ours.in_key(); });
    }

    rowhook::Result before_insert(rowhook::Call& call) override { return fill(call, Side::after); }
    rowhook::Result before_delete(rowhook::Call& call) override { return fill(call, Side::before); }
    rowhook::Result before_update(rowhook::Call& call) override {
        rowhook::Result result = fill(call, Side::before);
        return result.failed() || is_written_as_delete(call) ? result : fill(call, Side::after);
    }

private:
    struct Match {
        std::string theirs;
        Input ours;
    };
    struct Fill {
        rowhook::Column ours;
        std::string theirs;
    };

    static std::string table_in(const rowhook::Param& params) {
        allow_keys(params, {"table", "on", "columns", "if_missing"});
        return params.get<std::string>("table");
    }

    void read_fills(rowhook::Setup& setup, const rowhook::Param& columns) {
        const std::vector<rowhook::Param> items = one_or_more(columns, "{customer_name: name}");
        const auto is_listed = [&](const rowhook::Column& column) {
            return std::any_of(items.begin(), items.end(), [&](const rowhook::Param& item) {
                const std::optional<rowhook::Column> named = setup.final().find(sides_of(columns, item).first);
                return named && named->index() == column.index();
            });
        };
        Names unfilled;
        for (const rowhook::Column column : setup.final()) {
            if (!setup.source().find(column.name()) && !is_listed(column)) unfilled.push_back(column.name());
        }
        for (const rowhook::Param& item : items) {
            const auto [ours, theirs] = sides_of(columns, item);
            if (!setup.final().find(ours) && !nearest(ours, unfilled).empty()) {
                item.refuse("is not a column; " + suggestion(ours, unfilled) + " If not, list it in `add_columns`");
            }
            fills_.push_back({setup.add_column(ours, "text"), std::string(theirs)});
        }
    }

    rowhook::Result fill(rowhook::Call& call, Side side) {
        if (side == Side::before && !fills_old_rows_) return rowhook::ok();
        const rowhook::Image row = final_image(call, side);
        std::vector<rowhook::Value> key;
        for (const Match& match : matches_) {
            const std::optional<rowhook::Image> holder = match.ours.holder(call, side);
            if (holder) key.push_back(table_.parameter(holder->value(match.ours.index()), match.ours.column().type()));
            if (holder && key.back().is_null()) return fill_with_nulls(row);
        }
        if (key.size() < matches_.size()) return without_key(call, side, key.empty());

        const rowhook::Rows found = call.sql(statement(call), key);
        if (found.size() > 1) {
            return rowhook::fail("RHLOOKUP", "several rows of " + table_.name() + " match; give `on` a unique key");
        }
        if (found.empty()) {
            if (!must_find_) return fill_with_nulls(row);
            return rowhook::fail("RHLOOKUP", "no row of " + table_.name() + " matches; add it, or drop `if_missing`");
        }
        for (std::size_t i = 0; i < fills_.size(); ++i) row.set(fills_[i].ours, found[0].value(i));
        return rowhook::ok();
    }

    /// An update that sends no part of the key has not changed it, so the target keeps what was looked up before.
    rowhook::Result without_key(const rowhook::Call& call, Side side, bool lacks_all) const {
        if (side == Side::before || (lacks_all && is_update(call))) return rowhook::ok();
        for (const Match& match : matches_) {
            if (!match.ours.holder(call, side)) fail_absent(match.ours.column().name(), "the lookup");
        }
        return rowhook::ok();
    }

    rowhook::Result fill_with_nulls(const rowhook::Image& row) const {
        for (const Fill& fill : fills_) row.set_null(fill.ours);
        return rowhook::ok();
    }

    const std::string& statement(rowhook::Call& call) {
        if (!statement_.empty()) return statement_;
        std::string list, conditions;
        for (const Fill& fill : fills_) list += (list.empty() ? "" : ", ") + table_.column(call, fill.theirs);
        for (const Match& match : matches_) {
            conditions += (conditions.empty() ? "" : " AND ") + table_.column(call, match.theirs) + " = ?";
        }
        return statement_ = "SELECT " + list + " FROM " + table_.quoted(call) + " WHERE " + conditions + " LIMIT 2";
    }

    SqlTable table_;
    std::vector<Match> matches_;
    std::vector<Fill> fills_;
    bool must_find_ = false;
    bool fills_old_rows_ = false;
    std::string statement_;
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::Lookup)
