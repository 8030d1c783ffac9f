// A native exit that refuses a source transaction whose debits and credits differ. See config/double_entry.yaml.
#include <rowhook/exit.hpp>

class Balanced : public rowhook::Exit {
public:
    explicit Balanced(rowhook::Setup& setup) {
        setup.add_table("vouchers", {{"commit_id", "text"}, {"source_position", "text"}, {"entries", "bigint"}});
    }

    rowhook::Result on_transaction_begin(rowhook::Call&) override {
        sum_ = 0;
        entries_ = 0;
        return rowhook::ok();
    }

    rowhook::Result before_insert(rowhook::Call& call) override { return add(amount_of(call.final())); }
    rowhook::Result before_update(rowhook::Call& call) override {
        if (!call.final().has("amount")) return add(0);
        return add(amount_of(call.final()) - stored_amount(call, call.old_final()));
    }
    rowhook::Result before_delete(rowhook::Call& call) override { return add(stored_amount(call, call.final()) * -1); }

    rowhook::Result on_transaction_end(rowhook::Call& call) override {
        // A load brings rows by their keys, and not as they were booked.
        if (call.is_partial()) return rowhook::ok();
        if (sum_ != 0) return rowhook::fail("LDG0001", "debits and credits differ");
        const rh_journal_header& journal = call.journal();
        call.emit(
            "vouchers",
            {{"commit_id", journal.commit_id}, {"source_position", journal.source_position}, {"entries", entries_}});
        return rowhook::ok();
    }

private:
    rowhook::Result add(const rowhook::Decimal& amount) {
        sum_ = sum_ + amount;
        ++entries_;
        return rowhook::ok();
    }

    static rowhook::Decimal amount_of(const rowhook::Image& entry) {
        return entry.get<rowhook::Decimal>("amount").value_or(0);
    }

    /// The target still has the old amount, which many sources leave out of a before image.
    static rowhook::Decimal stored_amount(rowhook::Call& call, const rowhook::Image& entry) {
        const rowhook::Rows stored = call.sql("SELECT amount FROM entries WHERE id = ?", entry.value("id"));
        return stored.empty() ? rowhook::Decimal(0) : amount_of(stored[0]);
    }

    rowhook::Decimal sum_;
    std::int64_t entries_ = 0;
};

ROWHOOK_EXIT(Balanced)
