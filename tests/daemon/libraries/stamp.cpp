// Stamps each inserted row with the number of its build. The first build fails a note that begins with `bad`.

#include <unistd.h>

#include <rowhook/exit.hpp>

namespace {

struct Stamp : rowhook::Exit {
    explicit Stamp(rowhook::Setup& setup) {
        if (setup.params().get<int>("refuse", 0) != 0) throw std::runtime_error("the params are refused");
        setup.add_column("build", "integer");
    }

    rowhook::Result before_insert(rowhook::Call& call) override {
        const std::string note = call.after().get<std::string>("note").value_or("");
        if (BUILD == 1 && note.rfind("bad", 0) == 0) return rowhook::fail("STP0001", "cannot take " + note);
        if (note == "slow") usleep(20'000);
        while (note == "hang") pause();
        call.final().set("build", BUILD);
        call.count("stamped");
        return rowhook::ok();
    }
};

}  // namespace

ROWHOOK_EXIT(Stamp)
