#include "proxy.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <stdexcept>
#include <utility>
#include <vector>

namespace {

sockaddr_in loopback(int port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(static_cast<std::uint16_t>(port));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return address;
}

rh::Descriptor without_delay(int socket) {
    const int yes = 1;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    return rh::Descriptor(socket);
}

std::string kafka_address(int port) {
    return std::string("127.0.0.1\0\0", 11) + static_cast<char>(port >> 8) + static_cast<char>(port);
}

}  // namespace

rh::Descriptor listen_on_loopback(int& port) {
    rh::Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    auto* const general = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener.get(), general, size) != 0 || listen(listener.get(), 64) != 0 ||
        getsockname(listener.get(), general, &size) != 0) {
        throw std::runtime_error("cannot listen on loopback");
    }
    port = ntohs(address.sin_port);
    return listener;
}

Proxy::Proxy(int server_port)
    : listener_(listen_on_loopback(port_)), server_port_(server_port), thread_([this] { run(); }) {}

Proxy::~Proxy() {
    is_closing_ = true;
    thread_.join();
}

std::string Proxy::before(std::string url) const {
    const std::string server = ":" + std::to_string(server_port_);
    return url.replace(url.find(server), server.size(), ":" + std::to_string(port_));
}

void Proxy::lose(Loss loss) {
    const std::lock_guard lock(mutex_);
    for (Pair& pair : pairs_) {
        pair.is_lost = true;
        if (loss != Loss::Silence) (loss == Loss::ServerSide ? pair.server : pair.client) = rh::Descriptor();
    }
}

void Proxy::switch_to(int server_port) {
    const std::lock_guard lock(mutex_);
    server_port_ = server_port;
    pairs_.clear();
}

void Proxy::run() {
    while (!is_closing_) {
        std::vector<pollfd> watched{{listener_.get(), POLLIN, 0}};
        std::unique_lock lock(mutex_);
        for (const Pair& pair : pairs_)
            watched.insert(watched.end(), {{pair.client.get(), POLLIN, 0}, {pair.server.get(), POLLIN, 0}});
        lock.unlock();
        if (poll(watched.data(), watched.size(), 20) <= 0) continue;
        lock.lock();
        for (Pair& pair : pairs_) {
            pass_on(pair, pair.client, pair.server);
            pass_on(pair, pair.server, pair.client);
        }
        pairs_.remove_if([](const Pair& pair) { return pair.client.get() < 0 && pair.server.get() < 0; });
        if (watched.front().revents != 0) accept_one();
    }
}

void Proxy::accept_one() {
    rh::Descriptor client = without_delay(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client.get() < 0) return;
    ++connections_;
    if (is_mute_) return pairs_.push_back({std::move(client), rh::Descriptor(), true});
    rh::Descriptor server = without_delay(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address = loopback(server_port_);
    if (connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
        pairs_.push_back({std::move(client), std::move(server)});
}

void Proxy::pass_on(Pair& pair, rh::Descriptor& from, const rh::Descriptor& to) {
    if (from.get() < 0 || !from.is_readable({})) return;
    std::array<char, 65'536> buffer{};
    const ssize_t size = recv(from.get(), buffer.data(), buffer.size(), 0);
    if (pair.is_lost) {
        if (size <= 0) from = rh::Descriptor();
        return;
    }
    if (size <= 0 || (std::exchange(pair.speaker, &from) != &from && ++steps_ == cut_at_)) {
        pair = {rh::Descriptor(), rh::Descriptor()};
        return;
    }
    const std::string bytes = with_own_address({buffer.data(), static_cast<std::size_t>(size)});
    send(to.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

/// A broker tells its clients where it is, and they would go round the proxy.
std::string Proxy::with_own_address(std::string bytes) const {
    const std::string broker = kafka_address(server_port_);
    if (const std::size_t at = bytes.find(broker); at != std::string::npos)
        bytes.replace(at, broker.size(), kafka_address(port_));
    return bytes;
}
