// Uses every service that reads or writes other tables, mostly on rows that it or the stream has just written, and
// emits all that it finds. `params.use` picks the services.
#include <cstdint>
#include <optional>
#include <rowhook/exit.hpp>
#include <string>

class Reader : public rowhook::Exit {
public:
    explicit Reader(rowhook::Setup& setup)
        : use_(setup.params().get<std::string>("use")), table_(setup.params().get<std::string>("table", "parents")) {
        if (uses("lookup")) {
            by_id_ = setup.lookup(table_, {"id"}, {"n", "doc"});
            last_by_n_ = setup.lookup(table_, {"n"}, {"id"}, "id");
            tally_ = setup.lookup("tallies", {"id"}, {"n"});
        }
        if (uses("declared")) setup.reads({table_, "tallies"});
    }

    void on_upcoming(rowhook::Upcoming& upcoming) override {
        if (!uses("lookup")) return;
        for (const rowhook::Call call : upcoming) call.expect(by_id_, id_in(call));
        // This one fails, and must leave the transaction whole.
        if (uses("nonsense")) (void)upcoming.sql("SELECT nonsense FROM nowhere").size();
    }

#if AFTER
    rowhook::Result after_insert(rowhook::Call& call) override {
        return work(call);
    }
    rowhook::Result after_update(rowhook::Call& call) override {
        return work(call);
    }
    rowhook::Result after_delete(rowhook::Call& call) override {
        return work(call);
    }
#else
    rowhook::Result before_insert(rowhook::Call& call) override {
        return work(call);
    }
    rowhook::Result before_update(rowhook::Call& call) override {
        return work(call);
    }
    rowhook::Result before_delete(rowhook::Call& call) override {
        return work(call);
    }
#endif

private:
    [[nodiscard]] bool uses(const char* service) const {
        return use_.find(service) != std::string::npos;
    }
    static std::int64_t id_in(const rowhook::Call& call) {
        return call.final().get<std::int64_t>("id").value_or(0);
    }
    static std::int64_t number_in(const std::optional<rowhook::Image>& row, const char* column) {
        return row ? row->get<std::int64_t>(column).value_or(-1) : -2;
    }

    void write(rowhook::Call& call, std::int64_t id, std::int64_t n, std::int64_t turn) const {
        const std::int64_t tally = id % 7;
        if (uses("add")) call.add("tallies", {{"id", tally}, {"n", n}});
        if (uses("emit") && turn % 5 == 0) call.emit("tallies", {{"id", tally}, {"n", turn}}, rowhook::Write::upsert);
        if (uses("emit") && turn % 11 == 0) call.emit("tallies", {{"id", tally}}, rowhook::Write::delete_if_present);
        if (uses("emit") && n == 901) call.emit("tallies", {{"id", 99}, {"n", 0}}, rowhook::Write::update);
        if (uses("follow") && call.point() == rowhook::Point::after_insert)
            call.emit("followers", {{"id", id}, {"n", n}, {"link", id}}, rowhook::Write::upsert);
        if (uses("execute")) call.execute("UPDATE tallies SET n = (n * 3 + ?) % 1000 WHERE id = ?", n, tally);
        // The result is never read, and the key is now and then taken.
        if (uses("execute") && n >= 902)
            call.sql("INSERT INTO tallies (id, n) VALUES (?, 0)", n == 902 ? tally : turn + 100);
        if (uses("subquery") && turn % 3 == 0)
            call.sql("UPDATE tallies SET n = (n + (SELECT count(*) FROM " + table_ + ")) % 1000 WHERE id = ?", tally);
    }

    rowhook::Result work(rowhook::Call& call) const {
        const std::int64_t id = id_in(call);
        const std::int64_t n = call.final().get<std::int64_t>("n").value_or(0);
        const auto turn = static_cast<std::int64_t>(call.journal().sequence);
        write(call, id, n, turn);
        std::int64_t found = 0;
        if (uses("lookup")) {
            const std::optional<rowhook::Image> row = call.lookup(by_id_, id);
            found = number_in(row, "n") +
                    (row ? static_cast<std::int64_t>(row->get<std::string>("doc").value_or("").size()) : 0);
            if (turn % 2 == 0) found = found * 1000 + number_in(call.lookup(tally_, id % 7), "n");
            if (turn % 17 == 0) found = found * 1000 + number_in(call.lookup(last_by_n_, n), "id");
        }
        if (uses("join") && turn % 13 == 0) {
            found = call.sql("SELECT count(*) FROM tallies a JOIN " + table_ + " b ON a.n > b.id")[0]
                        .get<std::int64_t>(0)
                        .value_or(0);
        }
        if (n == 903) return rowhook::fail("BLK0001");
        call.emit("seen", {{"change_number", turn}, {"point", static_cast<int>(call.point())}, {"rows_then", found}});
        return rowhook::ok();
    }

    std::string use_;
    std::string table_;
    rowhook::LookupHandle by_id_;
    rowhook::LookupHandle last_by_n_;
    rowhook::LookupHandle tally_;
};
ROWHOOK_EXIT(Reader)
