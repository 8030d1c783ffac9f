// Emits a row for every change that it sees, and does something unusual where the column `n` asks for it.
#include <rowhook/exit.hpp>

class Modes : public rowhook::Exit {
public:
    explicit Modes(rowhook::Setup& setup) : table_(setup.source().name()) {}

#if BEFORE
    rowhook::Result before_insert(rowhook::Call& call) override {
        return see(call, 0);
    }
    rowhook::Result before_update(rowhook::Call& call) override {
        return see(call, 0);
    }
    rowhook::Result before_delete(rowhook::Call& call) override {
        return see(call, 0);
    }
#endif
#if AFTER
    rowhook::Result after_insert(rowhook::Call& call) override {
        return see(call, 10);
    }
    rowhook::Result after_update(rowhook::Call& call) override {
        return see(call, 10);
    }
    rowhook::Result after_delete(rowhook::Call& call) override {
        return see(call, 10);
    }
#endif

private:
    rowhook::Result see(rowhook::Call& call, int offset) const {
        const std::int64_t asked = call.after().has("n") ? call.after().get<std::int64_t>("n").value_or(0) - offset : 0;
        if (asked == 901) return rowhook::fail("MOD0001");
        std::int64_t rows = -1;
        if (asked == 902) rows = *call.sql("SELECT count(*) AS n FROM " + table_)[0].get<std::int64_t>("n");
        call.emit("seen", {{"change_number", static_cast<std::int64_t>(call.journal().sequence)},
                           {"point", static_cast<int>(call.point())},
                           {"rows_then", rows}});
        if (asked == 903) return rowhook::fail("MOD0002");
        if (asked == 904) return rowhook::skip();
        if (asked == 905) return rowhook::handled();
        if (asked == 906 && offset == 0) call.write_as(rowhook::Write::upsert);
        return rowhook::ok();
    }

    std::string table_;
};
ROWHOOK_EXIT(Modes)
