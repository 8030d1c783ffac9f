#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "support/descriptor.hpp"

/// A socket that listens on a free port of loopback.
rh::Descriptor listen_on_loopback(int& port);

/// Passes connections on to a port of loopback, and fails as networks and proxies do.
class Proxy {
public:
    enum class Loss {
        ServerSide,  ///< The server sees the connection end, and the client does not.
        ClientSide,  ///< The other way round.
        Silence,     ///< Neither does, and nothing gets through.
    };

    explicit Proxy(int server_port);
    ~Proxy();

    [[nodiscard]] int port() const { return port_; }
    /// A URL or an address of the server, with the proxy in its place.
    [[nodiscard]] std::string before(std::string url) const;

    /// A step is what one side of a connection says before the other speaks. This one is dropped, with its connection.
    void cut_at(int step) { cut_at_ = step; }
    [[nodiscard]] int steps() const { return steps_; }
    [[nodiscard]] int connections() const { return connections_; }

    /// Happens to the connections that are open now.
    void lose(Loss loss);
    /// While it is mute, it takes new connections and never answers them.
    void set_mute(bool is_mute) { is_mute_ = is_mute; }
    /// Ends the open connections, and sends new ones to another server.
    void switch_to(int server_port);

private:
    struct Pair {
        rh::Descriptor client;
        rh::Descriptor server;
        bool is_lost = false;
        const rh::Descriptor* speaker = nullptr;
    };

    void run();
    void accept_one();
    void pass_on(Pair& pair, rh::Descriptor& from, const rh::Descriptor& to);
    [[nodiscard]] std::string with_own_address(std::string bytes) const;

    int port_ = 0;
    const rh::Descriptor listener_;
    std::atomic<int> server_port_;
    std::atomic<int> cut_at_ = 0;
    std::atomic<int> steps_ = 0;
    std::atomic<int> connections_ = 0;
    std::atomic<bool> is_mute_ = false;
    std::atomic<bool> is_closing_ = false;
    std::mutex mutex_;
    std::list<Pair> pairs_;
    std::thread thread_;
};
