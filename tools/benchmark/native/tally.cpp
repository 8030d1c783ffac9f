// An exit that runs one statement for each change and ignores its result, written as a user would.
#include <rowhook/exit.hpp>

class Tally : public rowhook::Exit {
public:
    explicit Tally(rowhook::Setup& setup) : customer_(setup.final().column("customer_id")) {}

    rowhook::Result after_insert(rowhook::Call& call) override { return count(call); }
    rowhook::Result after_update(rowhook::Call& call) override { return count(call); }

private:
    rowhook::Result count(rowhook::Call& call) const {
        call.sql("UPDATE totals SET n = n + 1 WHERE id = ?", call.final().value(customer_));
        return rowhook::ok();
    }

    rowhook::Column customer_;
};

ROWHOOK_EXIT(Tally)
