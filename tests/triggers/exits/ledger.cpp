// Writes the id of each new row to the table `ledger` twice: by `emit`, and negated by `sql`.

#include <cstdint>
#include <rowhook/exit.hpp>

namespace {

class Ledger : public rowhook::Exit {
public:
    explicit Ledger(rowhook::Setup& /*setup*/) {}

    rowhook::Result after_insert(rowhook::Call& call) override {
        const std::int64_t id = *call.after().get<std::int64_t>("id");
        call.emit("ledger", {{"id", id}});
        if (id < 10) call.sql("INSERT INTO ledger (id) VALUES (?)", -id);
        return rowhook::ok();
    }
};

}  // namespace

ROWHOOK_EXIT(Ledger)
