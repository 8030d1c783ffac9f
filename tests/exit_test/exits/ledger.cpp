// Uses every service, and refuses a balance above the param `limit`.
#include <cstdio>
#include <rowhook/exit.hpp>

namespace {

int calls_ever = 0;

struct Ledger : rowhook::Exit {
    explicit Ledger(rowhook::Setup& setup) : limit(setup.params()["limit"].as<std::int64_t>()) {}

    rowhook::Result before_insert(rowhook::Call& call) override { return post(call); }
    rowhook::Result before_update(rowhook::Call& call) override { return post(call); }
    rowhook::Result before_delete(rowhook::Call& /*call*/) override { return rowhook::handled(); }
    rowhook::Result after_clear(rowhook::Call& /*call*/) override { return rowhook::ok(); }
    rowhook::Result before_refresh(rowhook::Call& /*call*/) override { return rowhook::ok(); }
    rowhook::Result after_refresh(rowhook::Call& /*call*/) override { return rowhook::ok(); }
    void on_schema_change(const rowhook::SchemaChange& change) override {
        std::printf("%s\n", (std::string(change.former) + " is now " + std::string(change.name)).c_str());
    }

    rowhook::Result post(rowhook::Call& call) const {
        const std::int64_t cents = call.after().get<std::int64_t>("cents").value_or(0);
        if (cents == 0) return rowhook::skip();
        std::printf("posting %d\n", static_cast<int>(cents));
        call.emit("log", {{"cents", cents}, {"nth", ++calls_ever}});
        call.put("posted.txt", "x");
        call.count("posted");
        call.sql("UPDATE totals SET cents = cents + ?", cents);
        const bool is_over = call.sql("UPDATE totals SET seen = seen + 1 WHERE cents > ?", limit).affected() > 0;
        return is_over ? rowhook::fail("LED0001", "over the limit") : rowhook::ok();
    }

    std::int64_t limit;
};

}  // namespace

ROWHOOK_EXIT(Ledger)
