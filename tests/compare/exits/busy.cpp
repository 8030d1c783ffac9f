// Does what the param `do` lists before each insert into a table with the columns id and n.

#include <chrono>
#include <fstream>
#include <rowhook/exit.hpp>

struct Busy : rowhook::Exit {
    explicit Busy(rowhook::Setup& setup) : factor_(setup.params().get<std::int64_t>("factor", 1)) {
        for (const rowhook::Param step : setup.params()["do"]) steps_ += step.as<std::string>() + " ";
        if (does("clock")) setup.add_column("seen", "bigint");
        if (does("emit") || does("sql")) setup.add_table("side", {{"id", "bigint"}, {"n", "bigint"}});
    }

    rowhook::Result before_insert(rowhook::Call& call) override {
        const std::int64_t id = *call.after().get<std::int64_t>("id");
        const std::int64_t n = *call.after().get<std::int64_t>("n") * factor_;
        if (does("clock")) call.final().set("seen", std::chrono::steady_clock::now().time_since_epoch().count());
        if (does("emit")) call.emit("side", {{"id", id}, {"n", n}});
        if (does("sql")) call.sql("INSERT INTO side VALUES (?, ?)", id, n);
        if (does("put")) call.put("put.txt", std::to_string(n));
        return rowhook::ok();
    }
    rowhook::Result after_insert(rowhook::Call& /*call*/) override {
        std::ofstream("told.txt", std::ios::app) << "after ";
        return rowhook::ok();
    }
    void on_commit() override { std::ofstream("told.txt", std::ios::app) << "commit "; }

private:
    [[nodiscard]] bool does(const char* step) const { return steps_.find(step) != std::string::npos; }

    std::int64_t factor_;
    std::string steps_;
};
ROWHOOK_EXIT(Busy)
