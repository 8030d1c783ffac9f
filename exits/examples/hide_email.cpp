// A native exit in C++: ann@example.com becomes a***@example.com. See config/shop.yaml.
#include <rowhook/exit.hpp>
#include <string>

class HideEmail : public rowhook::Exit {
public:
    explicit HideEmail(rowhook::Setup& setup) : email_(setup.final().column(setup.params().get("column", "email"))) {
        setup.params().allow_only({"column"});
        if (email_.in_key()) setup.refuse("hiding a key would merge rows; use the stock exit mask with hash");
    }

    rowhook::Result before_insert(rowhook::Call& call) override { return hide_all(call); }
    rowhook::Result before_update(rowhook::Call& call) override { return hide_all(call); }
    rowhook::Result before_delete(rowhook::Call& call) override { return hide_all(call); }

private:
    /// Audit rows and an outbox store the old image too.
    rowhook::Result hide_all(const rowhook::Call& call) const {
        hide(call.final());
        hide(call.old_final());
        return rowhook::ok();
    }

    void hide(const rowhook::Image& row) const {
        if (!row.value(email_).has_value()) return;
        const std::string_view address = *row.get<std::string_view>(email_);
        const std::size_t at = address.rfind('@');
        if (at == std::string_view::npos) return row.set(email_, "***");
        const bool has_initial = at > 1 && address[0] >= 'A' && address[0] <= 'z';
        row.set(email_, std::string(address.substr(0, has_initial ? 1 : 0)) + "***" + std::string(address.substr(at)));
    }

    rowhook::Column email_;
};

ROWHOOK_EXIT(HideEmail)
