#include "daemon/status/listener.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <charconv>

#include "support/log_setup.hpp"
#include "support/process/children.hpp"
#include "support/text.hpp"

namespace rh::daemon {
namespace {

constexpr const char* page =
#include "page.inc"
    ;

constexpr const char* plain_text = "text/plain; charset=utf-8";
constexpr std::size_t threads = 8;
constexpr std::time_t seconds_for_a_request = 2;

struct Address {
    std::string host;
    std::uint16_t port = 0;
};

Address parse_address(const std::string& text) {
    const std::size_t colon = text.rfind(':');
    Address address{text.substr(0, colon)};
    const char* const end = text.data() + text.size();
    const auto read = std::from_chars(text.data() + (colon + 1), end, address.port);
    if (address.host.starts_with('[') && address.host.ends_with(']'))
        address.host = address.host.substr(1, address.host.size() - 2);
    if (colon == std::string::npos || address.host.empty() || read.ec != std::errc{} || read.ptr != end) {
        fail_usage("--listen", fmt::format("`{}` is not a host and a port", text),
                   "write 127.0.0.1:9187 for this machine alone, or 0.0.0.0:9187 for every network");
    }
    return address;
}

void answer(const httplib::Request& request, httplib::Response& response, const std::function<Overview()>& look) {
    if (request.method != "GET" && request.method != "HEAD") {
        response.status = 405;
        response.set_header("Allow", "GET, HEAD");
        return response.set_content("nothing can be changed here\n", plain_text);
    }
    response.status = 200;
    if (request.path == "/") return response.set_content(page, "text/html; charset=utf-8");
    if (request.path == "/status") return response.set_content(as_json(look()), "application/json; charset=utf-8");
    if (request.path == "/metrics")
        return response.set_content(as_metrics(look()), "text/plain; version=0.0.4; charset=utf-8");
    if (request.path == "/healthz") {
        const Overview overview = look();
        response.status = overview.is_healthy() ? 200 : 503;
        return response.set_content(as_health(overview), plain_text);
    }
    response.status = 404;
    response.set_content("there are /, /status, /metrics and /healthz\n", plain_text);
}

}  // namespace

struct Listener::Server {
    httplib::Server http;
    std::string url;
    std::atomic<bool> has_returned = false;
    std::thread thread;
};

Listener::Listener(const std::string& address, std::function<Overview()> look) : server_(std::make_unique<Server>()) {
    const Address wanted = parse_address(address);
    httplib::Server& http = server_->http;
    http.new_task_queue = [] { return new httplib::ThreadPool(threads); };
    // The library's default, SO_REUSEPORT, would let two daemons share a port and answer in turns.
    http.set_socket_options([](socket_t socket) {
        const int yes = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
        process::keep_from_children(socket);
    });
    // An open connection holds a thread.
    http.set_keep_alive_max_count(1);
    http.set_keep_alive_timeout(seconds_for_a_request);
    http.set_read_timeout(seconds_for_a_request);
    http.set_default_headers({{"Cache-Control", "no-store"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Content-Security-Policy",
                               "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
                               "connect-src 'self'; img-src data:"}});
    http.set_pre_routing_handler(
        [look = std::move(look)](const httplib::Request& request, httplib::Response& response) {
            // Whole and uncompressed answers are cheapest: the library's Brotli takes longer than all the rest.
            auto& adjustable = const_cast<httplib::Request&>(request);
            adjustable.headers.erase("Accept-Encoding");
            adjustable.ranges.clear();
            answer(request, response, look);
            return httplib::Server::HandlerResponse::Handled;
        });

    int port = wanted.port;
    if (port == 0) {
        port = http.bind_to_any_port(wanted.host);
    } else if (!http.bind_to_port(wanted.host, port)) {
        port = -1;
    }
    if (port < 0) {
        fail_usage("--listen", fmt::format("cannot listen on {}", address),
                   "name an address of this machine, and a port that is free and open to this user");
    }
    server_->url = fmt::format("http://{}:{}/", address.substr(0, address.rfind(':')), port);
}

Listener::~Listener() {
    if (!server_->thread.joinable()) return;
    // A stop that comes before the server runs is lost.
    while (!server_->http.is_running() && !server_->has_returned) std::this_thread::yield();
    server_->http.stop();
    server_->thread.join();
}

void Listener::serve() {
    server_->thread = std::thread([this] {
        if (!server_->http.listen_after_bind())
            log::milestone("the listener has failed; restart the daemon to get it back", log::Level::Error);
        server_->has_returned = true;
    });
    log::milestone("listening on " + server_->url);
}

}  // namespace rh::daemon
