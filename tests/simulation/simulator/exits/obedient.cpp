// The simulation's exit, native and classic. Its params say which services it uses, and each change says how the call
// is to end.

#include "obedient.hpp"

#include <csignal>
#include <set>

namespace sim {
namespace {

using rowhook::Call;
using rowhook::Result;

bool is_failing(std::string_view order) {
    return order.substr(0, 4) == "fail" || order == "throw" || order == "crash";
}

/// Leaves a trace of each call, and of what the call has seen in the target.
class Services {
public:
    explicit Services(const rowhook::Param& params)
        : entry_(params.get("entry", "")),
          table_(params.get("table", "")),
          looked_up_column_(params.get("looks_up", "")),
          emits_(params.get("emits", false)),
          counts_rows_(params.get("counts_rows", false)),
          executes_(params.get("executes", false)),
          adds_(params.get("adds", false)),
          reads_totals_(params.get("reads_totals", false)),
          puts_(params.get("puts", false)),
          runs_map_(params.get("runs_map", false)) {}

    void declare(rowhook::Setup& setup) {
        if (emits_) setup.add_table("emitted", {{"call", "text"}});
        if (counts_rows_ || executes_ || reads_totals_ || !looked_up_column_.empty())
            setup.add_table("counted", {{"call", "text"}, {"n", "bigint"}});
        if (adds_ || reads_totals_) setup.add_table("totals", {{"bucket", "bigint"}, {"calls", "bigint"}}, {"bucket"});
        if (reads_totals_) totals_ = setup.lookup("totals", {"bucket"}, {"calls"});
        if (!looked_up_column_.empty()) own_rows_ = setup.lookup(table_, {"id"}, {looked_up_column_});
    }

    void expect(const Call& call) const {
        if (reads_totals_) call.expect(totals_, bucket_of(call));
        if (!looked_up_column_.empty()) call.expect(own_rows_, id_of(call));
    }

    Result use(Call& call, const char* point) const {
        const std::string name = name_of_change(entry_, call) + " " + point;
        if (emits_) call.emit("emitted", {{"call", name}});
        if (counts_rows_) {
            std::int64_t rows = 0;
            for (const rowhook::Image row : call.sql("SELECT count(*) FROM " + table_))
                rows = *row.get<std::int64_t>(0);
            call.sql("INSERT INTO counted VALUES (?, ?)", name, rows);
        }
        if (executes_) call.execute("INSERT INTO counted SELECT ?, count(*) FROM " + table_, name + " executed");
        if (adds_) call.add("totals", {{"bucket", bucket_of(call)}, {"calls", 1}});
        if (reads_totals_) note(call, name + " total", call.lookup(totals_, bucket_of(call)));
        if (!looked_up_column_.empty()) note(call, name + " row", call.lookup(own_rows_, id_of(call)));
        if (puts_) call.put("puts.txt", name + "\n");
        return runs_map_ ? call.run("m0", {{"call", name}}) : rowhook::ok();
    }

private:
    static std::int64_t bucket_of(const Call& call) { return static_cast<std::int64_t>(call.journal().sequence % 3); }
    static std::int64_t id_of(const Call& call) { return static_cast<std::int64_t>(call.journal().sequence % 4 + 1); }

    static void note(Call& call, const std::string& name, const std::optional<rowhook::Image>& found) {
        call.emit("counted", {{"call", name}, {"n", found ? found->get<std::int64_t>(0).value_or(0) : -1}});
    }

    std::string entry_;
    std::string table_;
    std::string looked_up_column_;
    bool emits_;
    bool counts_rows_;
    bool executes_;
    bool adds_;
    bool reads_totals_;
    bool puts_;
    bool runs_map_;
    rowhook::LookupHandle totals_;
    rowhook::LookupHandle own_rows_;
};

class Obedient : public rowhook::Exit {
public:
    explicit Obedient(rowhook::Setup& setup)
        : services_(setup.params()),
          signed_column_(setup.params().get("signs", "")),
          relays_(setup.params().get("relays", false)),
          may_crash_(setup.params().get("may_crash", false)),
          is_mended_(setup.params().get("mended", false)) {
        services_.declare(setup);
    }

    Result before_clear(Call& call) override { return before(call); }
    Result before_insert(Call& call) override { return before(call); }
    Result before_update(Call& call) override { return before(call); }
    Result before_delete(Call& call) override { return before(call); }
    Result after_clear(Call& call) override { return after(call); }
    Result after_insert(Call& call) override { return after(call); }
    Result after_update(Call& call) override { return after(call); }
    Result after_delete(Call& call) override { return after(call); }
    Result before_refresh(Call& call) override { return services_.use(call, "begin"); }
    Result after_refresh(Call& call) override { return services_.use(call, "end"); }

protected:
    [[nodiscard]] const Services& services() const { return services_; }

private:
    Result before(Call& call) {
        if (Result served = services_.use(call, "before"); !served) return served;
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
        if (Result served = services_.use(call, "after"); !served) return served;
        return obey(call);
    }

    Result obey(Call& call) {
        const std::string_view order = call.journal().user;
        // A crash at a change that is shown ahead would wipe `met_` between two tries, at a moment that no model knows.
        if (order == "flaky" && !may_crash_ && met_.insert(call.journal().sequence).second)
            return rowhook::retry("not yet");
        if (is_mended_) return rowhook::ok();
        if (order == "crash" && may_crash_) std::raise(SIGKILL);
        if (order == "throw") throw std::runtime_error("as told");
        return is_failing(order) ? rowhook::fail("SIM0001", "as told") : rowhook::ok();
    }

    Services services_;
    std::string signed_column_;
    bool relays_;
    bool may_crash_;
    bool is_mended_;
    std::set<std::uint64_t> met_;
};

class LookingAhead : public Obedient {
public:
    using Obedient::Obedient;

    void on_upcoming(rowhook::Upcoming& upcoming) override {
        for (const Call call : upcoming) services().expect(call);
    }
};

/// The classic image under `columns: [note]`. A note that is NULL or absent has no length.
struct Note {
    std::uint32_t length;
    char data[4097];
};

void sign(void* image) {
    auto* const note = static_cast<Note*>(image);
    if (note != nullptr && note->length > 0) note->data[note->length++] = '!';
}

}  // namespace

const rh_exit& exit_that_looks_ahead() {
    static const rh_exit described = rowhook::describe<LookingAhead>();
    return described;
}

}  // namespace sim

ROWHOOK_EXIT(sim::Obedient)

RH_CLASSIC_EXIT(obey_classically) {
    rowhook::Call call(pAfterJournalHeader->call);
    const bool is_before = entryPointCode % 2 == 1;
    const bool is_mark = entryPointCode >= RH_BEFORE_REFRESH;
    try {
        const char* const point = is_mark ? (is_before ? "begin" : "end") : (is_before ? "before" : "after");
        if (!sim::Services(call.params()).use(call, point)) return rh_return(pReturnCode, "SIM0002");
    } catch (const rowhook::Error&) {
        // The service has failed the change.
        return;
    }
    if (is_mark) return;
    if (is_before && internalDataLength > 0 && rh_param(pAfterJournalHeader, "signs") != nullptr) {
        sim::sign(pTSInternalBuffer);
        sim::sign(rh_old_final(pAfterJournalHeader, nullptr));
    }
    const std::string_view order = pAfterJournalHeader->user;
    if (is_before && order == "skip") rh_return(pReturnCode, RH_SKIP);
    if (is_before && order == "handled") rh_return(pReturnCode, RH_HANDLED);
    if (sim::is_failing(order) && !(is_before && order == "fail_after") && !call.params().get("mended", false))
        rh_return(pReturnCode, "SIM0001");
}
