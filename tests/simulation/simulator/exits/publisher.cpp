// An exit that publishes each change in two ways: by gathering it for `on_commit`, and by a message. In its other
// callbacks it writes to the target what it has been told.

#include "exits/publisher.hpp"

#include <rowhook/exit.hpp>
#include <utility>

#include "exits/obedient.hpp"

namespace sim {
namespace {

using rowhook::Call;
using rowhook::Result;

class Publisher : public rowhook::Exit {
public:
    explicit Publisher(rowhook::Setup& setup)
        : entry_(setup.params().get("entry", "")),
          sees_transactions_(setup.params().get("judged", false)),
          is_mended_(setup.params().get("mended", false)),
          world_(published()[setup.params().get("target", "")]) {
        for (const char* table : {"judged", "tallied", "set_aside"}) {
            if (setup.params().get(table, false)) setup.add_table(table, {{"call", "text"}});
        }
    }

    Result before_clear(Call& call) override { return take(call); }
    Result before_insert(Call& call) override { return take(call); }
    Result before_update(Call& call) override { return take(call); }
    Result before_delete(Call& call) override { return take(call); }
    Result after_clear(Call& call) override { return take(call); }
    Result after_insert(Call& call) override { return take(call); }
    Result after_update(Call& call) override { return take(call); }
    Result after_delete(Call& call) override { return take(call); }

    void on_committed(std::string_view message) override { world_.messages.emplace_back(message); }
    void on_commit() override {
        world_.gathered.insert(world_.gathered.end(), gathered_.begin(), gathered_.end());
        gathered_.clear();
    }
    void on_rollback() override {
        gathered_.clear();
        untallied_.clear();
    }

    Result before_commit(Call& call) override {
        for (const std::string& change : std::exchange(untallied_, {})) call.emit("tallied", {{"call", change}});
        return rowhook::ok();
    }

    Result on_transaction_begin(Call& /*call*/) override {
        in_transaction_.clear();
        must_refuse_ = false;
        return rowhook::ok();
    }
    Result on_transaction_end(Call& call) override {
        for (const std::string& message : in_transaction_) call.after_commit(message);
        call.emit("judged", {{"call", name_of_change(entry_, call) + " of " + std::to_string(in_transaction_.size())}});
        return must_refuse_ && !is_mended_ ? rowhook::fail("SIM0003", "as told") : rowhook::ok();
    }

    Result on_set_aside(Call& call, const rowhook::SetAside& why) override {
        using Fate = rowhook::SetAside::Fate;
        const char* const fate = why.fate == Fate::skipped ? " skipped" : why.fate == Fate::held ? " held" : " waiting";
        call.emit("set_aside", {{"call", name_of_change(entry_, call) + fate}});
        return rowhook::ok();
    }

private:
    Result take(Call& call) {
        const std::string name = entry_.empty() ? *call.after().get<std::string>("call") : name_of_change(entry_, call);
        gathered_.push_back(name);
        untallied_.push_back(name);
        if (sees_transactions_) {
            in_transaction_.push_back(name);
            must_refuse_ = must_refuse_ || std::string_view(call.journal().user) == "refuse";
        } else {
            call.after_commit(name);
        }
        return rowhook::ok();
    }

    std::string entry_;  ///< Empty in a nested map.
    bool sees_transactions_;
    bool is_mended_;
    Published& world_;
    std::vector<std::string> gathered_;
    std::vector<std::string> untallied_;
    std::vector<std::string> in_transaction_;
    bool must_refuse_ = false;
};

}  // namespace

std::map<std::string, Published>& published() {
    static std::map<std::string, Published> world;
    return world;
}

rh_exit describe_publisher() {
    return rowhook::describe<Publisher>();
}

}  // namespace sim
