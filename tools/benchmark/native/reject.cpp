// Fails the orders that the generator marks as bad.
#include <rowhook/exit.hpp>

class Reject : public rowhook::Exit {
public:
    explicit Reject(rowhook::Setup& setup) : status_(setup.source().column("status")) {}

    rowhook::Result before_insert(rowhook::Call& call) override {
        if (call.after().get<std::string_view>(status_) == "bad") return rowhook::fail("BAD0001", "a bad order");
        return rowhook::ok();
    }

private:
    rowhook::Column status_;
};

ROWHOOK_EXIT(Reject)
