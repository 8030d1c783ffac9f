// Exits that publish each change in two ways: by gathering it for `on_commit`, and by a message.

#include "publisher.hpp"

#include <rowhook/exit.hpp>

namespace sim {
namespace {

using rowhook::Call;
using rowhook::Result;

class Publisher : public rowhook::Exit {
public:
    explicit Publisher(rowhook::Setup& setup)
        : entry_(setup.params().get("entry", "")), world_(published()[setup.params().get("target", "")]) {}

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
    void on_rollback() override { gathered_.clear(); }

private:
    Result take(Call& call) {
        gathered_.push_back(entry_.empty() ? *call.after().get<std::string>("call")
                                           : entry_ + " " + std::to_string(call.journal().sequence));
        send(call, gathered_.back());
        return rowhook::ok();
    }
    virtual void send(Call& call, const std::string& message) { call.after_commit(message); }

    std::string entry_;  ///< Empty in a nested map.
    Published& world_;
    std::vector<std::string> gathered_;
};

class WholePublisher : public Publisher {
public:
    using Publisher::Publisher;

    Result on_transaction_begin(Call& /*call*/) override {
        messages_.clear();
        return rowhook::ok();
    }
    Result on_transaction_end(Call& call) override {
        for (const std::string& message : messages_) call.after_commit(message);
        return rowhook::ok();
    }

private:
    void send(Call& /*call*/, const std::string& message) override { messages_.push_back(message); }

    std::vector<std::string> messages_;
};

}  // namespace

std::map<std::string, Published>& published() {
    static std::map<std::string, Published> world;
    return world;
}

const rh_exit* publisher_named(const std::string& name) {
    static const rh_exit plain = rowhook::describe<Publisher>();
    static const rh_exit whole = rowhook::describe<WholePublisher>();
    if (name == "publisher") return &plain;
    return name == "whole_publisher" ? &whole : nullptr;
}

}  // namespace sim
