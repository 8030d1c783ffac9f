#pragma once

#include <atomic>
#include <string>
#include <thread>

class ApplyProject;

/// Stands on loopback before a test's server, and cuts its connections at some of the commits.
class CuttingProxy {
public:
    enum class Loses { Request, Reply };

    /// It cuts the `nth` commit of each connection.
    CuttingProxy(int server_port, int nth, Loses loses);
    ~CuttingProxy();

    [[nodiscard]] int port() const { return port_; }
    /// The key `target` of a subscription that reaches the project's database through this.
    [[nodiscard]] std::string target_of(ApplyProject& site) const;
    [[nodiscard]] int cuts() const { return cuts_; }

private:
    void relay(int client, int server);

    int nth_;
    Loses loses_;
    int listener_;
    int port_ = 0;
    std::atomic<int> cuts_ = 0;
    std::thread thread_;
};
