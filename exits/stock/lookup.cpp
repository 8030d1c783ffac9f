// Fills columns from a row of another table of the target.
#include <algorithm>
#include <optional>
#include <rowhook/exit.hpp>
#include <string>
#include <utility>
#include <vector>

#include "common/input.hpp"
#include "common/names.hpp"

namespace stock {
namespace {

/// A name in a list stands for `name: name`.
std::pair<std::string_view, std::string_view> sides_of(const rowhook::Param& holder, const rowhook::Param& item) {
    const auto right = item.as<std::string_view>();
    return {holder.is_map() ? item.key() : right, right};
}

class Lookup : public rowhook::Exit {
public:
    explicit Lookup(rowhook::Setup& setup) : table_(table_in(setup.params())) {
        const rowhook::Param params = setup.params();
        std::vector<std::string> on;
        for (const rowhook::Param& item : one_or_more(params["on"], "{id: customer_id}")) {
            const auto [theirs, ours] = sides_of(params["on"], item);
            on.emplace_back(theirs);
            matches_.emplace_back(setup, item, ours, Input::From::final);
        }
        lookup_ = setup.lookup(table_, on, read_fills(setup, params["columns"]));
        must_find_ = choose(params["if_missing"], params.get("if_missing", "null"), {"null", "fail"}) == 1;
        // A table is found by its key, and summed by its groups, so there the old image needs the values too.
        fills_old_rows_ =
            setup.mapping() == rowhook::Mapping::summarize ||
            std::any_of(fills_.begin(), fills_.end(), [](const rowhook::Column& fill) { return fill.in_key(); });
    }

    void on_upcoming(rowhook::Upcoming& upcoming) override {
        for (const rowhook::Call call : upcoming) {
            if (fills_old_rows_ && call.point() != rowhook::Point::before_insert) expect(call, Side::before);
            if (!is_delete(call)) expect(call, Side::after);
        }
    }

    rowhook::Result before_insert(rowhook::Call& call) override { return fill(call, Side::after); }
    rowhook::Result before_delete(rowhook::Call& call) override { return fill(call, Side::before); }
    rowhook::Result before_update(rowhook::Call& call) override {
        rowhook::Result result = fill(call, Side::before);
        return result.failed() || is_written_as_delete(call) ? result : fill(call, Side::after);
    }

private:
    static std::string table_in(const rowhook::Param& params) {
        allow_keys(params, {"table", "on", "columns", "if_missing"});
        return params.get<std::string>("table");
    }

    /// Returns the columns of the other table that they come from.
    std::vector<std::string> read_fills(rowhook::Setup& setup, const rowhook::Param& columns) {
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
        std::vector<std::string> sources;
        for (const rowhook::Param& item : items) {
            const auto [ours, theirs] = sides_of(columns, item);
            if (!setup.final().find(ours) && !nearest(ours, unfilled).empty()) {
                item.refuse("is not a column; " + suggestion(ours, unfilled) + " If not, list it in `add_columns`");
            }
            const std::optional<rowhook::Column> present = setup.final().find(ours);
            fills_.push_back(present ? *present : setup.add_column(ours, "text"));
            sources.emplace_back(theirs);
        }
        return sources;
    }

    /// Leaves the parts that are not absent in `key_`. False where one is NULL, and so refers to no row.
    bool read_key(const rowhook::Call& call, Side side) {
        key_.clear();
        for (const Input& match : matches_) {
            const std::optional<rowhook::Image> holder = match.holder(call, side);
            if (holder && key_.emplace_back(holder->value(match.index())).is_null()) return false;
        }
        return true;
    }

    void expect(const rowhook::Call& call, Side side) {
        if (read_key(call, side) && key_.size() == matches_.size()) call.expect(lookup_, key_);
    }

    rowhook::Result fill(rowhook::Call& call, Side side) {
        if (side == Side::before && !fills_old_rows_) return rowhook::ok();
        const rowhook::Image row = final_image(call, side);
        if (!read_key(call, side)) return fill_with_nulls(row);
        if (key_.size() < matches_.size()) return without_key(call, side, key_.empty());

        const std::optional<rowhook::Image> found = call.lookup(lookup_, key_);
        if (!found) {
            if (!must_find_) return fill_with_nulls(row);
            return rowhook::fail("RHLOOKUP", "no row of " + table_ + " matches; add it, or drop `if_missing`");
        }
        for (std::size_t i = 0; i < fills_.size(); ++i) row.set(fills_[i], found->value(i));
        return rowhook::ok();
    }

    /// An update that sends no part of the key has not changed it, so the target keeps what was looked up before.
    rowhook::Result without_key(const rowhook::Call& call, Side side, bool lacks_all) const {
        if (side == Side::before || (lacks_all && is_update(call))) return rowhook::ok();
        for (const Input& match : matches_) {
            if (!match.holder(call, side)) fail_absent(match.column().name(), "the lookup");
        }
        return rowhook::ok();
    }

    rowhook::Result fill_with_nulls(const rowhook::Image& row) const {
        for (const rowhook::Column& fill : fills_) row.set_null(fill);
        return rowhook::ok();
    }

    std::string table_;
    rowhook::LookupHandle lookup_;
    std::vector<Input> matches_;
    std::vector<rowhook::Column> fills_;
    bool must_find_ = false;
    bool fills_old_rows_ = false;
    std::vector<rowhook::Value> key_;
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::Lookup)
