// The simulation's exit. Its params say which services it uses, and each change says how the call is to end.

#include <csignal>
#include <rowhook/exit.hpp>
#include <set>

namespace {

using rowhook::Call;
using rowhook::Result;

class Obedient : public rowhook::Exit {
public:
    explicit Obedient(rowhook::Setup& setup)
        : entry_(setup.params().get("entry", "")),
          table_(setup.params().get("table", "")),
          signed_column_(setup.params().get("signs", "")),
          emits_(setup.params().get("emits", false)),
          counts_rows_(setup.params().get("counts_rows", false)),
          puts_(setup.params().get("puts", false)),
          runs_map_(setup.params().get("runs_map", false)),
          relays_(setup.params().get("relays", false)),
          may_crash_(setup.params().get("may_crash", false)),
          is_mended_(setup.params().get("mended", false)) {
        if (emits_) setup.add_table("emitted", {{"call", "text"}});
        if (counts_rows_) setup.add_table("counted", {{"call", "text"}, {"n", "bigint"}});
    }

    Result before_clear(Call& call) override { return before(call); }
    Result before_insert(Call& call) override { return before(call); }
    Result before_update(Call& call) override { return before(call); }
    Result before_delete(Call& call) override { return before(call); }
    Result after_clear(Call& call) override { return after(call); }
    Result after_insert(Call& call) override { return after(call); }
    Result after_update(Call& call) override { return after(call); }
    Result after_delete(Call& call) override { return after(call); }

private:
    Result before(Call& call) {
        if (Result served = use_services(call, "before"); !served) return served;
        for (rowhook::Image image : {call.final(), call.old_final()}) {
            if (!image.exists() || !image.has(signed_column_) || image.is_null(signed_column_)) continue;
            image.set(signed_column_, *image.get<std::string>(signed_column_) + "!");
        }
        const std::string_view order = call.journal().user;
        if (order == "skip") return rowhook::skip();
        if (order == "handled") return rowhook::handled();
        return order == "fail_after" ? rowhook::ok() : obey(call);
    }

    Result after(Call& call) {
        if (relays_) return call.run("m1", {{"call", call.after().value("call")}});
        if (Result served = use_services(call, "after"); !served) return served;
        return obey(call);
    }

    Result use_services(Call& call, const char* point) const {
        const std::string name = entry_ + " " + std::to_string(call.journal().sequence) + " " + point;
        if (emits_) call.emit("emitted", {{"call", name}});
        if (counts_rows_) {
            std::int64_t rows = 0;
            for (const rowhook::Image row : call.sql("SELECT count(*) FROM " + table_))
                rows = *row.get<std::int64_t>(0);
            call.sql("INSERT INTO counted VALUES (?, ?)", name, rows);
        }
        if (puts_) call.put("puts.txt", name + "\n");
        return runs_map_ ? call.run("m0", {{"call", name}}) : rowhook::ok();
    }

    Result obey(Call& call) {
        const std::string_view order = call.journal().user;
        // A crash at a change that is shown ahead would wipe `met_` between two tries, at a moment that no model knows.
        if (order == "flaky" && !may_crash_ && met_.insert(call.journal().sequence).second)
            return rowhook::retry("not yet");
        if (is_mended_) return rowhook::ok();
        if (order == "crash" && may_crash_) std::raise(SIGKILL);
        if (order == "throw") throw std::runtime_error("as told");
        return order.substr(0, 4) == "fail" || order == "crash" ? rowhook::fail("SIM0001", "as told") : rowhook::ok();
    }

    std::string entry_;
    std::string table_;
    std::string signed_column_;
    bool emits_;
    bool counts_rows_;
    bool puts_;
    bool runs_map_;
    bool relays_;
    bool may_crash_;
    bool is_mended_;
    std::set<std::uint64_t> met_;
};

}  // namespace

ROWHOOK_EXIT(Obedient)
