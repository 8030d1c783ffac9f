#pragma once

#include <functional>
#include <memory>
#include <string>

#include "daemon/status/status_view.hpp"

namespace rh::daemon {

/// Serves `/`, `/status`, `/metrics` and `/healthz`.
class Listener {
public:
    /// Takes the address `HOST:PORT`, or throws a usage error. `look` is called on the listener's threads.
    Listener(const std::string& address, std::function<Overview()> look);
    ~Listener();

    /// Requests wait until this is called.
    void serve();

private:
    struct Server;

    std::unique_ptr<Server> server_;
};

}  // namespace rh::daemon
