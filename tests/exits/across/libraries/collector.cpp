// Gathers the ids of all its tables in one list, and routes the odd ones where `params.route` names a table.
// A file named `crash` makes it crash once before a commit.
#include <csignal>
#include <cstdio>
#include <fstream>
#include <rowhook/exit.hpp>
#include <string>

class Collector : public rowhook::Exit {
public:
    struct Shared {
        std::string ids;
    };

    Collector(rowhook::Setup& setup, Shared& shared) : shared_(shared), route_(setup.params().get("route", "")) {}

    rowhook::Result before_insert(rowhook::Call& call) override {
        const int id = call.after().get<int>("id").value_or(0);
        if (id % 2 == 1) call.route_to(route_);
        shared_.ids += std::to_string(id) + " ";
        return rowhook::ok();
    }

    rowhook::Result before_commit(rowhook::Call& /*call*/) override {
        if (std::remove("crash") == 0) std::raise(SIGKILL);
        return rowhook::ok();
    }

    void on_commit() override {
        std::ofstream("published.txt", std::ios::app) << shared_.ids;
        shared_.ids.clear();
    }
    void on_rollback() override { shared_.ids.clear(); }

private:
    Shared& shared_;
    std::string route_;
};

ROWHOOK_EXIT(Collector)
