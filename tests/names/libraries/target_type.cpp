#include <rowhook/exit.hpp>
#include <string>

/// Writes the type of its target into the column `v`.
struct TargetType : rowhook::Exit {
    explicit TargetType(rowhook::Setup& setup) : type(setup.target_type()) {}

    rowhook::Result before_insert(rowhook::Call& call) override {
        call.final().set("v", type);
        return rowhook::ok();
    }

    std::string type;
};
ROWHOOK_EXIT(TargetType)
