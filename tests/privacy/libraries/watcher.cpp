// Has only an after point, which nothing but its library tells.

#include <rowhook/exit.hpp>

class Watcher : public rowhook::Exit {
public:
    rowhook::Result after_insert(rowhook::Call& /*call*/) override { return rowhook::ok(); }
};

ROWHOOK_EXIT(Watcher)
