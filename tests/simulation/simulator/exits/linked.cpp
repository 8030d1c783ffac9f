#include "exits/linked.hpp"

#include "exit_host/loader/load.hpp"
#include "exits/obedient.hpp"
#include "exits/publisher.hpp"

namespace sim {
namespace {

/// Stands for a callback that the runtime forgets to make.
constexpr auto forgotten = [](auto... /*arguments*/) -> std::int32_t { return RH_RESULT_OK; };

constexpr auto without_return_code = [](char* /*code*/, auto... others) {
    char unread[RH_RETURN_CODE_LENGTH + 1] = {};
    obey_classically(unread, others...);
};

/// A callback changes how the runtime treats an exit, so the publisher has just those that the scenario asks for.
rh_exit publisher_for(const Scenario& scenario, bool is_nested, Flaw flaw) {
    rh_exit exit = describe_publisher();
    if (flaw == Flaw::UntoldRollback) exit.on_rollback = [](void* /*self*/) {};
    if (flaw == Flaw::UntoldBegin) exit.on_transaction_begin = forgotten;
    if (flaw == Flaw::UntoldCommit) exit.before_commit = forgotten;
    if (flaw == Flaw::UntoldSetAside) exit.on_set_aside = forgotten;
    if (is_nested || !scenario.exits_see_transactions) exit.on_transaction_begin = exit.on_transaction_end = nullptr;
    if (is_nested || !scenario.exits_tally) exit.before_commit = nullptr;
    if (is_nested || !scenario.exits_hear_of_set_aside) exit.on_set_aside = nullptr;
    return exit;
}

}  // namespace

std::unique_ptr<rh::ExitLibrary> linked_exit(const rh::ExitConfig& config, const Scenario& scenario, Flaw flaw) {
    if (config.isolation.process) return rh::load_exit(config);
    if (config.kind == rh::ExitKind::Classic) {
        rh_classic_exit* const flawed = without_return_code;
        return rh::link_exit(config, flaw == Flaw::IgnoredReturnCode ? flawed : obey_classically);
    }
    if (config.name.ends_with("publisher"))
        return rh::link_exit(config, publisher_for(scenario, config.name == "nested_publisher", flaw));
    return rh::link_exit(config, config.name == "looks_ahead" ? exit_that_looks_ahead() : *rowhook_exit());
}

}  // namespace sim
