#pragma once

#include <csignal>
#include <cstdio>

#include "sources/postgres/link.hpp"

/// A link whose loads can be slowed, or killed at a given row.
struct Throttled : Link {
    using Link::Link;

    static std::string throttle() { return "{library: '" + harness::exit_library("load_throttle") + "'}"; }
    void remove(const char* name) const { std::remove(folder.path(name).c_str()); }

    void kill_after(int inserts) const {
        folder.write("allowance", std::to_string(inserts));
        const auto run = start({"run"});
        REQUIRE(waits_at_gate());
        run->signal(SIGKILL);
        run->wait();
        remove("allowance");
        remove("reached");
        await_free_slot();
    }

    [[nodiscard]] int number(const std::string& sql) const { return std::stoi(target(sql)); }
    [[nodiscard]] bool shows_in_status(std::string_view text) const {
        return harness::eventually([&] { return harness::contains(rowhook({"status"}).out, text); });
    }
};
