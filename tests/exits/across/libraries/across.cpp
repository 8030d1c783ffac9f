// Does what `params.does` names: routes rows by `region`, numbers inserts over all tables, widens `ssn`, or emits
// twice.
#include <rowhook/exit.hpp>
#include <string>

class Across : public rowhook::Exit {
public:
    struct Shared {
        int inserts = 0;
        int last_id = 0;
    };

    Across(rowhook::Setup& setup, Shared& shared) : shared_(shared), does_(setup.params().get<std::string>("does")) {
        if (does_ == "route") in_eu_ = setup.lookup("t_eu", {"id"}, {"id"});
        if (does_ == "number") setup.add_column("arrival", "integer");
        if (does_ == "widen") setup.add_column("ssn", "varchar(64)");
        if (does_ == "emit") setup.add_table("seen", {{"id", "integer"}}, {"id"});
    }

    rowhook::Result before_insert(rowhook::Call& call) override {
        if (does_ == "route") call.route_to(home_of(call));
        if (does_ == "number") call.final().set("arrival", ++shared_.inserts);
        if (does_ == "widen") call.final().set("ssn", std::string(64, 'x'));
        if (does_ == "emit") call.emit("seen", {{"id", 1}});
        shared_.last_id = call.after().get<int>("id").value_or(0);
        return rowhook::ok();
    }

    rowhook::Result after_insert(rowhook::Call& call) override {
        if (does_ == "route" && call.route() != home_of(call)) return rowhook::fail("ACR0001", "the route is lost");
        return call.after().get<int>("id") == shared_.last_id ? rowhook::ok()
                                                              : rowhook::fail("ACR0002", "out of order");
    }

    rowhook::Result before_update(rowhook::Call& call) override {
        if (does_ == "route") call.route_from(place_of(call, call.old_final()), home_of(call));
        return rowhook::ok();
    }

    rowhook::Result before_delete(rowhook::Call& call) override {
        if (does_ == "route") call.route_to(place_of(call, call.final()));
        return rowhook::ok();
    }

private:
    static std::string home_of(const rowhook::Call& call) {
        const auto region = call.after().get<std::string>("region");
        return region ? "t_" + *region : "";
    }
    const char* place_of(rowhook::Call& call, const rowhook::Image& row) const {
        return call.lookup(in_eu_, row.value("id")) ? "t_eu" : "";
    }

    Shared& shared_;
    std::string does_;
    rowhook::LookupHandle in_eu_;
};

ROWHOOK_EXIT(Across)
