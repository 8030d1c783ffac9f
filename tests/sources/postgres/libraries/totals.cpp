#include <rowhook/exit.hpp>

/// Running totals of pgbench's history, which are wrong for good if a change is lost or comes twice.
struct Totals : rowhook::Exit {
    rowhook::Result after_insert(rowhook::Call& call) override {
        call.sql("UPDATE totals SET n = n + 1, delta = delta + ?", *call.after().get<std::int64_t>("delta"));
        return rowhook::ok();
    }
};
ROWHOOK_EXIT(Totals)
