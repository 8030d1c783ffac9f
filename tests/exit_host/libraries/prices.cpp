#include <rowhook/exit.hpp>

struct Prices : rowhook::Exit {
    rowhook::Result before_insert(rowhook::Call& call) override {
        std::optional<std::string_view> sku = call.after().get<std::string_view>("sku");
        if (!sku) return rowhook::fail("PRC0001", "a price needs a sku");
        call.final().set("origin", call.source_id());
        call.final().set_null("cost");
        return rowhook::ok();
    }

    rowhook::Result after_update(rowhook::Call& call) override {
        if (!call.after().has("cents")) return rowhook::ok();
        std::int64_t id = *call.after().get<std::int64_t>("id");
        std::int64_t cents = *call.after().get<std::int64_t>("cents");
        call.emit("price_history", {{"id", id}, {"cents", cents}});
        call.sql("UPDATE totals SET changes = changes + ? WHERE name = ?", 1, "prices");
        return rowhook::ok();
    }
};
ROWHOOK_EXIT(Prices)
