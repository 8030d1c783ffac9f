// Fails an insert or an update whose row breaks a rule.
#include <rowhook/exit.hpp>
#include <string>
#include <vector>

#include "common/condition.hpp"
#include "common/names.hpp"

namespace stock {
namespace {

class Require : public rowhook::Exit {
public:
    explicit Require(rowhook::Setup& setup) {
        const rowhook::Param params = setup.params();
        allow_keys(params, {"condition", "where", "code", "message_id", "message", "rules"});
        if (!params.has("rules")) {
            add_rule(setup, params);
            return;
        }
        if (params.size() > 1) params["rules"].refuse("stands alone; move the other params into a rule");
        if (!params["rules"].is_list()) params["rules"].refuse("must be a list");
        for (const rowhook::Param& rule : one_or_more(params["rules"], "[{condition: amount > 0, code: ORD0001}]")) {
            allow_keys(rule, {"condition", "where", "code", "message_id", "message"});
            add_rule(setup, rule);
        }
    }

    rowhook::Result before_insert(rowhook::Call& call) override { return check(call); }
    rowhook::Result before_update(rowhook::Call& call) override { return check(call); }

private:
    struct Rule {
        Condition condition;
        std::string code;
        std::string message;
    };

    void add_rule(const rowhook::Setup& setup, const rowhook::Param& rule) {
        const rowhook::Param condition = either(rule, "condition", "where");
        const rowhook::Param code = either(rule, "code", "message_id");
        const std::string shown = condition.is_scalar() ? condition.as<std::string>() : condition.path();
        rules_.push_back({Condition(setup, condition), code ? code.as<std::string>() : "REQUIRE",
                          rule.get<std::string>("message", "the row does not meet the condition " + shown)});
    }

    rowhook::Result check(const rowhook::Call& call) const {
        if (is_written_as_delete(call)) return rowhook::ok();
        for (const Rule& rule : rules_) {
            const Answer answer = rule.condition.ask(call, Side::after);
            if (answer == Answer::no) return rowhook::fail(rule.code, rule.message);
            if (answer == Answer::unknown && !rule.condition.is_untouched(call)) {
                fail_absent(rule.condition.absent_column(call, Side::after), "the rule " + rule.code);
            }
        }
        return rowhook::ok();
    }

    std::vector<Rule> rules_;
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::Require)
