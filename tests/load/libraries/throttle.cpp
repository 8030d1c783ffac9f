#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <rowhook/exit.hpp>

/// Slows each insert while the file `slow` exists. Past the number of inserts in the file `allowance` it waits for
/// good, and says so with the file `reached`. While the file `emits` exists, it emits a row to `seen` for each.
struct Throttle : rowhook::Exit {
    rowhook::Result before_insert(rowhook::Call& call) override {
        if (inserts_++ == 0) std::ifstream("allowance") >> allowance_;
        if (inserts_ % 8 == 0 && access("slow", F_OK) == 0) usleep(8'000);
        if (emits_) call.emit("seen", {{"n", inserts_}});
        if (allowance_ == 0 || inserts_ <= allowance_) return rowhook::ok();
        std::ofstream reached("reached");
        for (;;) pause();
    }

private:
    std::int64_t inserts_ = 0;
    std::int64_t allowance_ = 0;
    bool emits_ = access("emits", F_OK) == 0;
};
ROWHOOK_EXIT(Throttle)
