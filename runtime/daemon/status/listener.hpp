#pragma once

#include <functional>
#include <string>

#include "daemon/http/http_server.hpp"
#include "daemon/status/status_view.hpp"

namespace rh::daemon {

/// Serves `/`, `/status`, `/metrics` and `/healthz`.
class Listener {
public:
    /// Takes the address `HOST:PORT`, or throws a usage error. `look` is called on the listener's thread.
    Listener(const std::string& address, std::function<Overview()> look);

    /// Requests wait until this is called.
    void serve();

private:
    HttpServer server_;
    std::string url_;
};

}  // namespace rh::daemon
