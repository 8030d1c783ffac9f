// A native exit that keeps each account's balance in the transaction of its entries. See config/ledger.yaml.
#include <rowhook/exit.hpp>

class Ledger : public rowhook::Exit {
public:
    explicit Ledger(rowhook::Setup& setup) {
        setup.add_table("balances", {{"account", "varchar(20)"}, {"balance", "decimal(24,2)"}, {"entries", "bigint"}},
                        {"account"});
    }

    rowhook::Result before_insert(rowhook::Call& call) override {
        // A snapshot overwrites entries that were posted before.
        if (call.is_refresh()) take_back(call, call.final());
        post(call, call.final(), 1);
        return rowhook::ok();
    }

    rowhook::Result before_update(rowhook::Call& call) override {
        take_back(call, call.old_final());
        post(call, call.final(), 1);
        return rowhook::ok();
    }

    rowhook::Result before_delete(rowhook::Call& call) override {
        take_back(call, call.final());
        return rowhook::ok();
    }

    rowhook::Result before_clear(rowhook::Call& call) override {
        call.sql("DELETE FROM balances");
        return rowhook::ok();
    }

private:
    /// The target still has the old amount, which many sources leave out of a before image.
    static void take_back(rowhook::Call& call, const rowhook::Image& entry) {
        const rowhook::Rows stored = call.sql("SELECT account, amount FROM entries WHERE id = ?", entry.value("id"));
        if (!stored.empty()) post(call, stored[0], -1);
    }

    static void post(rowhook::Call& call, const rowhook::Image& entry, int sign) {
        const rowhook::Value account = entry.value("account");
        const rowhook::Decimal amount = entry.get<rowhook::Decimal>("amount").value_or(0) * sign;
        // SQLite's own + would add through a double.
        const rowhook::Rows updated =
            call.sql("UPDATE balances SET balance = rh_add(balance, ?), entries = entries + ? WHERE account = ?",
                     amount, sign, account);
        if (updated.affected() == 0)
            call.emit("balances", {{"account", account}, {"balance", amount}, {"entries", sign}});
    }
};

ROWHOOK_EXIT(Ledger)
