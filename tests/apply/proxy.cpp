#include "proxy.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <string>
#include <vector>

#include "project.hpp"

namespace {

sockaddr_in loopback(int port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

std::string receive(int socket) {
    std::array<char, 65536> bytes;
    const ssize_t size = recv(socket, bytes.data(), bytes.size(), 0);
    return {bytes.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

bool pass(const std::string& bytes, int socket) {
    return !bytes.empty() && send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) > 0;
}

bool is_commit(const std::string& request) {
    const std::size_t at = request.find("COMMIT");
    return at != std::string::npos && request.compare(at, 9, "COMMITTED") != 0;
}

}  // namespace

CuttingProxy::CuttingProxy(int server_port, int nth, Loses loses)
    : nth_(nth), loses_(loses), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in own = loopback(0);
    socklen_t size = sizeof own;
    auto* address = reinterpret_cast<sockaddr*>(&own);
    if (bind(listener_, address, size) != 0 || listen(listener_, 4) != 0 || getsockname(listener_, address, &size) != 0)
        throw std::runtime_error("the proxy cannot listen");
    port_ = ntohs(own.sin_port);
    thread_ = std::thread([this, behind = loopback(server_port)] {
        std::vector<std::jthread> relays;
        for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
            relays.emplace_back([this, behind, client] {
                const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
                if (server >= 0) {
                    if (connect(server, reinterpret_cast<const sockaddr*>(&behind), sizeof behind) == 0)
                        relay(client, server);
                    close(server);
                }
                close(client);
            });
        }
    });
}

CuttingProxy::~CuttingProxy() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
}

void CuttingProxy::relay(int client, int server) {
    std::array<pollfd, 2> ends = {{{client, POLLIN, 0}, {server, POLLIN, 0}}};
    const int on = 1;
    for (const pollfd& end : ends) setsockopt(end.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    for (int commits = 0; poll(ends.data(), ends.size(), -1) > 0;) {
        if (ends[1].revents != 0 && !pass(receive(server), client)) return;
        if (ends[0].revents == 0) continue;
        const std::string request = receive(client);
        if (is_commit(request) && ++commits == nth_) {
            if (loses_ == Loses::Reply && pass(request, server)) receive(server);
            ++cuts_;
            return;
        }
        if (!pass(request, server)) return;
    }
}

std::string CuttingProxy::target_of(ApplyProject& site) const {
    std::string target = site.target();
    const std::string port = fmt::format(":{}/", site.server->port());
    return "target: " + target.replace(target.find(port), port.size(), fmt::format(":{}/", port_));
}
