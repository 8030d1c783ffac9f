// Keeps the rows for which a condition holds. An update that takes a row across it becomes an insert or a delete.
#include <algorithm>
#include <rowhook/exit.hpp>

#include "common/condition.hpp"
#include "common/names.hpp"

namespace stock {
namespace {

using rowhook::Write;

class Filter : public rowhook::Exit {
public:
    explicit Filter(rowhook::Setup& setup)
        : keeps_(setup, condition_in(setup.params())), sums_(setup.mapping() == rowhook::Mapping::summarize) {}

    rowhook::Result before_insert(rowhook::Call& call) override {
        return is_kept(call) ? rowhook::ok() : rowhook::skip();
    }

    rowhook::Result before_update(rowhook::Call& call) override {
        const Answer was = was_kept(call);
        if (is_written_as_delete(call) || !is_kept(call)) {
            if (was == Answer::no) return rowhook::skip();
            call.write_as(was == Answer::yes ? Write::delete_ : Write::delete_if_present);
        } else if (was != Answer::yes) {
            complete_from_before(call);
            call.write_as(was == Answer::no ? Write::insert : Write::upsert);
        }
        return rowhook::ok();
    }

    rowhook::Result before_delete(rowhook::Call& call) override {
        const Answer was = was_kept(call);
        if (was == Answer::no) return rowhook::skip();
        if (was == Answer::yes) return rowhook::ok();
        if (call.written_as() == Write::update) {
            return rowhook::fail("RHEXIT", "an earlier exit has made an update of the delete; list `filter` first");
        }
        call.write_as(Write::delete_if_present);
        return rowhook::ok();
    }

private:
    static rowhook::Param condition_in(const rowhook::Param& params) {
        allow_keys(params, {"where", "condition"});
        return either(params, "where", "condition");
    }

    bool is_kept(const rowhook::Call& call) const {
        const Answer answer = keeps_.ask(call, Side::after);
        if (answer == Answer::unknown) fail_absent(keeps_.absent_column(call, Side::after), "the filter");
        return answer == Answer::yes;
    }

    /// Whether the target has the row, going also by what earlier filters have made of the change.
    Answer was_kept(const rowhook::Call& call) const {
        const Write earlier = call.written_as();
        if (earlier == Write::insert) return Answer::no;
        const Answer answer = keeps_.ask(call, Side::before);
        // Sums do not show which rows are in them.
        if (answer == Answer::unknown && sums_) fail_absent(keeps_.absent_column(call, Side::before), "the filter");
        const bool is_in_doubt = earlier == Write::upsert || earlier == Write::delete_if_present;
        return is_in_doubt ? std::min(answer, Answer::unknown) : answer;
    }

    /// A row that enters needs the unchanged values too. The runtime refuses to create one that still lacks any.
    static void complete_from_before(rowhook::Call& call) {
        for (const rowhook::Column column : call.final().columns()) {
            if (!call.final().has(column)) call.final().set(column, call.old_final().value(column));
        }
    }

    Condition keeps_;
    bool sums_;
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::Filter)
