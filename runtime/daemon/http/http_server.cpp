#include "daemon/http/http_server.hpp"

// Beast is slow to compile, so it stays in this file. The thread sanitizer refuses Asio's fences, and its locks
// suffice.
#define BOOST_ASIO_DISABLE_FENCED_BLOCK
#define BOOST_ASIO_DISABLE_CO_AWAIT

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <thread>

#include "support/log.hpp"
#include "support/process/children.hpp"

namespace rh::daemon {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::uint32_t most_header_bytes = 16 * 1024;
constexpr std::chrono::seconds time_for_request(2);
constexpr std::chrono::seconds time_for_answer(10);
constexpr std::chrono::milliseconds pause_after_failure(100);

std::size_t most_connections() {
    constexpr rlim_t usual = 32;
    constexpr rlim_t files_for_each = 8;
    rlimit files{};
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return usual;
    return std::clamp<rlim_t>(files.rlim_cur / files_for_each, 1, usual);
}

/// Its pending operations own it, so it ends when its socket is closed.
class Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(tcp::socket socket, const HttpServer::Headers& headers, const HttpServer::Route& route)
        : socket_(std::move(socket)), deadline_(socket_.get_executor()), route_(route) {
        process::keep_from_children(socket_.native_handle());
        parser_.header_limit(most_header_bytes);
        for (const auto& header : headers) response_.set(header.first, header.second);
        response_.keep_alive(false);
    }

    void start() {
        allow(time_for_request);
        http::async_read_header(socket_, buffer_, parser_,
                                [self = shared_from_this()](error_code error, std::size_t) { self->take(error); });
    }

    [[nodiscard]] bool is_open() const { return socket_.is_open(); }
    [[nodiscard]] bool is_being_answered() const { return stage_ == Stage::Answer; }

    /// Closes at once. A client that has had no answer gets this one, which fits into the socket's empty buffer.
    void refuse(std::string_view status) {
        error_code gone;
        socket_.non_blocking(true, gone);
        if (!gone && stage_ == Stage::Request) {
            const std::string text =
                fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", status);
            socket_.write_some(asio::buffer(text), gone);
        }
        close();
    }

private:
    enum class Stage { Request, Answer, Closing };

    void allow(std::chrono::seconds time) {
        deadline_.expires_after(time);
        deadline_.async_wait([self = shared_from_this()](error_code cancelled) {
            if (!cancelled && self->deadline_.expiry() <= std::chrono::steady_clock::now())
                self->refuse("408 Request Timeout");
        });
    }

    void take(error_code error) {
        if (!is_open() || error == http::error::end_of_stream) return close();
        if (error == http::error::header_limit || error == http::error::buffer_overflow)
            return answer({431, fmt::format("a request may have {} bytes\n", most_header_bytes)});
        if (error) return answer({400, "this is not a request that can be answered\n"});
        const http::verb method = parser_.get().method();
        if (method != http::verb::get && method != http::verb::head) {
            response_.set(http::field::allow, "GET, HEAD");
            return answer({405, "nothing can be changed here\n"});
        }
        const std::string_view target(parser_.get().target().data(), parser_.get().target().size());
        answer(route_(target.substr(0, target.find('?'))), method == http::verb::get);
    }

    void answer(HttpAnswer content, bool has_body = true) {
        stage_ = Stage::Answer;
        response_.result(content.status);
        response_.set(http::field::content_type, content.content_type);
        response_.content_length(content.body.size());
        if (has_body) response_.body() = std::move(content.body);
        allow(time_for_answer);
        http::async_write(socket_, response_, [self = shared_from_this()](error_code error, std::size_t) {
            if (!error) self->socket_.shutdown(tcp::socket::shutdown_send, error);
            if (error) return self->close();
            self->stage_ = Stage::Closing;
            self->allow(time_for_request);
            self->await_close();
        });
    }

    /// A socket that is closed with unread bytes is reset, and the client can then lose the answer.
    void await_close() {
        socket_.async_read_some(asio::buffer(unread_), [self = shared_from_this()](error_code error, std::size_t size) {
            self->dropped_bytes_ += size;
            if (error || self->dropped_bytes_ > std::size_t{4} * most_header_bytes) return self->close();
            self->await_close();
        });
    }

    void close() {
        error_code gone;
        socket_.close(gone);
        deadline_.cancel();
    }

    tcp::socket socket_;
    asio::steady_timer deadline_;
    const HttpServer::Route& route_;
    Stage stage_ = Stage::Request;
    boost::beast::flat_buffer buffer_{most_header_bytes};
    http::request_parser<http::empty_body> parser_;
    http::response<http::string_body> response_;
    std::array<char, 4096> unread_{};
    std::size_t dropped_bytes_ = 0;
};

}  // namespace

class HttpServer::Loop {
public:
    Loop(const std::string& host, std::uint16_t port, Headers headers, Route route)
        : headers_(std::move(headers)), route_(std::move(route)) {
        error_code error = asio::error::host_not_found;
        for (const auto& found : tcp::resolver(context_).resolve(host, std::to_string(port), tcp::resolver::passive)) {
            error = listen_at(found.endpoint());
            if (!error) return;
        }
        throw boost::system::system_error(error);
    }

    ~Loop() {
        context_.stop();
        if (thread_.joinable()) thread_.join();
    }

    [[nodiscard]] std::uint16_t port() const { return port_; }

    void start() {
        accept();
        thread_ = std::thread([this] { run(); });
    }

private:
    error_code listen_at(const tcp::endpoint& endpoint) {
        error_code error;
        acceptor_.close(error);
        acceptor_.open(endpoint.protocol(), error);
        if (error) return error;
        process::keep_from_children(acceptor_.native_handle());
        acceptor_.set_option(tcp::acceptor::reuse_address(true));
        if (endpoint.address().is_v6()) acceptor_.set_option(asio::ip::v6_only(false), error);
        acceptor_.bind(endpoint, error);
        if (!error) acceptor_.listen(tcp::acceptor::max_listen_connections, error);
        if (!error) port_ = acceptor_.local_endpoint().port();
        return error;
    }

    void run() {
        while (!context_.stopped()) {
            try {
                context_.run();
            } catch (const std::exception& error) {
                // Its connection ends at its deadline.
                log::warning(fmt::format("the listener could not answer a request: {}", error.what()));
            }
        }
    }

    void accept() {
        acceptor_.async_accept([this](error_code error, tcp::socket socket) {
            if (error) {
                // The process may be out of files for a while.
                pause_.expires_after(pause_after_failure);
                return pause_.async_wait([this](error_code) { accept(); });
            }
            accept();
            make_room();
            connections_.emplace_back(std::make_shared<Connection>(std::move(socket), headers_, route_))->start();
        });
    }

    void make_room() {
        std::erase_if(connections_, [](const auto& connection) { return !connection->is_open(); });
        if (connections_.size() < most_connections_) return;
        auto oldest = std::ranges::find(connections_, false, &Connection::is_being_answered);
        if (oldest == connections_.end()) oldest = connections_.begin();
        (*oldest)->refuse("503 Service Unavailable");
        connections_.erase(oldest);
    }

    Headers headers_;
    Route route_;
    std::size_t most_connections_ = most_connections();
    std::uint16_t port_ = 0;
    asio::io_context context_{1};
    tcp::acceptor acceptor_{context_};
    asio::steady_timer pause_{context_};
    std::vector<std::shared_ptr<Connection>> connections_;  ///< The oldest first.
    std::thread thread_;
};

HttpServer::HttpServer(const std::string& host, std::uint16_t port, Headers headers, Route route)
    : loop_(std::make_unique<Loop>(host, port, std::move(headers), std::move(route))) {}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const {
    return loop_->port();
}

void HttpServer::serve() {
    loop_->start();
}

}  // namespace rh::daemon
