#include <rowhook/exit.hpp>

/// Lets the source win a conflict where its `n` is even.
struct Judge : rowhook::Exit {
    rowhook::Result on_conflict(rowhook::Call& call, rowhook::Conflict /*kind*/) override {
        return call.final().get<std::int64_t>("n").value_or(0) % 2 == 0 ? rowhook::ok() : rowhook::skip();
    }
};
ROWHOOK_EXIT(Judge)
