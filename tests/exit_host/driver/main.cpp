#include <cstdio>
#include <thread>

#include "../rig.hpp"

/// exit_driver LIBRARY here|isolated: loads a classic exit on a thread that ends, and has another call it with the id
/// that makes it fail.
int main(int /*argc*/, char** argv) {
    rig::Rig rig({"id bigint!"});
    rig.config.kind = rh::ExitKind::Classic;
    rig.config.function = "faulty";
    rig.config.isolation.process = std::string(argv[2]) == "isolated";
    std::thread([&] { rig.load(argv[1]); }).join();
    std::thread([&] {
        std::fprintf(stderr, "first: %s\n", rig.before(rig.insert("1")).c_str());
        std::fprintf(stderr, "second: %s\n", rig.before(rig.insert("13")).c_str());
    }).join();
}
