// Does what the column `task` says, so that one library shows the same behaviour in and out of process.
#include <unistd.h>

#include <cstdlib>
#include <rowhook/exit.hpp>

namespace {

class Tour : public rowhook::Exit {
public:
    explicit Tour(rowhook::Setup& setup) : note_(setup.add_column("note", "text")) {
        setup.params().allow_only({"mark"});
        mark_ = setup.params().get("mark", "");
        setup.add_table("seen", {{"id", "bigint"}}, {"id"});
    }

private:
    rowhook::Result before_insert(rowhook::Call& call) override {
        const std::string task = *call.after().get<std::string>("task");
        call.final().set(note_, std::to_string(++calls_) + " in " + call.journal().position);
        call.emit("seen", {{"id", call.after().value("id")}});
        if (task == "all") return use_every_service(call);
        if (task == "skip") return rowhook::skip();
        if (task == "fail") return rowhook::fail("TOUR001", "as asked");
        if (task == "double") call.final().set(note_, 2 * *call.final().get<int>("id"));
        if (task == "pid") call.final().set(note_, getpid());
        if (task == "width") call.final().set(note_, call.after().columns().size());
        if (task == "nowhere") call.emit("nowhere", {});
        if (task == "swallow") swallow(call);
        if (task == "second" && calls_ > 1) std::abort();
        if (task == "drifts") call.count("process", getpid());
        if (task == "sql" || task == "once" || task == "drifts")
            call.sql("UPDATE", call.after().value("id")).affected();
        if ((task == "once" || task == "drifts") && unlink(mark_.c_str()) == 0) std::abort();
        if (task == "crash") std::abort();
        if (task.size() > 1000) call.final().set(note_, task);
        return rowhook::ok();
    }

    rowhook::Result before_update(rowhook::Call& call) override {
        call.old_final().set("id", 100);
        call.final().set_absent("task");
        return rowhook::handled();
    }

    rowhook::Result use_every_service(rowhook::Call& call) {
        const rowhook::Rows rows = call.sql("SELECT", 1, 2.5, "a", nullptr, rowhook::Decimal("1.50"));
        std::string words = std::to_string(rows.affected());
        for (const rowhook::Image row : rows) words += " " + *row.get<std::string>("word") + *row.get<std::string>(0);
        call.final().set(note_, words);
        call.put("out.txt", "line");
        call.count("tours", 2);
        call.log("hello", rowhook::Level::warning);
        call.write_as(rowhook::Write::upsert);
        if (call.run("failing", {{"id", 1}}).code() != "MAP0001") return rowhook::fail("TOUR002");
        return call.run("journal");
    }

    static void swallow(rowhook::Call& call) {
        try {
            call.sql("BAD").affected();
        } catch (const rowhook::Error&) {
        }
    }

    rowhook::Column note_;
    std::string mark_;
    int calls_ = 0;
};

}  // namespace

ROWHOOK_EXIT(Tour)
