#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rh::daemon {

struct HttpAnswer {
    unsigned status = 200;
    std::string body;
    std::string content_type = "text/plain; charset=utf-8";
};

/// A read-only HTTP server whose clients cannot take what replication needs.
///
/// One thread serves all connections and never waits for one. Each carries one request, of bounded size and time.
/// When there are too many, the one that has been open longest makes room, so idle clients cannot keep a probe out.
class HttpServer {
public:
    using Headers = std::vector<std::pair<std::string, std::string>>;
    /// Answers a GET of a path, on the server's thread.
    using Route = std::function<HttpAnswer(std::string_view)>;

    /// Throws `std::runtime_error` where it cannot listen there. Every answer has `headers`.
    HttpServer(const std::string& host, std::uint16_t port, Headers headers, Route route);
    ~HttpServer();

    [[nodiscard]] std::uint16_t port() const;
    /// Requests wait until this is called.
    void serve();

private:
    class Loop;

    std::unique_ptr<Loop> loop_;
};

}  // namespace rh::daemon
