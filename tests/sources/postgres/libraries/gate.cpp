#include <unistd.h>

#include <cstdio>
#include <rowhook/exit.hpp>

/// Holds up each insert for as long as the file `closed` exists, and says so with the file `reached`.
struct Gate : rowhook::Exit {
    rowhook::Result before_insert(rowhook::Call& /*call*/) override {
        if (access("closed", F_OK) != 0) return rowhook::ok();
        if (std::FILE* reached = std::fopen("reached", "w")) std::fclose(reached);
        while (access("closed", F_OK) == 0) usleep(5'000);
        return rowhook::ok();
    }
};
ROWHOOK_EXIT(Gate)
