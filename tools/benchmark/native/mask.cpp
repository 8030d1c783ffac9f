// The hook of the benchmark, written as a user would: the first four characters of `email` become ****.
#include <rowhook/exit.hpp>
#include <string>

class Mask : public rowhook::Exit {
public:
    explicit Mask(rowhook::Setup& setup) : email_(setup.final().column("email")) {}

    rowhook::Result before_insert(rowhook::Call& call) override { return mask(call.final()); }
    rowhook::Result before_update(rowhook::Call& call) override { return mask(call.final()); }

private:
    rowhook::Result mask(const rowhook::Image& row) {
        if (const auto address = row.get<std::string_view>(email_)) {
            row.set(email_, masked_.assign(*address).replace(0, 4, "****"));
        }
        return rowhook::ok();
    }

    rowhook::Column email_;
    std::string masked_;
};

ROWHOOK_EXIT(Mask)
