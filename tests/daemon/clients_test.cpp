// Clients of `--listen` that are idle, slow or send too much. Each connects only to the test's own daemon.

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <deque>
#include <filesystem>
#include <thread>

#include "project.hpp"

namespace {

class RawClient {
public:
    explicit RawClient(const std::string& url) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        sockaddr_in address{};
        address.sin_family = AF_INET;
        address.sin_port = htons(static_cast<std::uint16_t>(std::stoi(url.substr(url.rfind(':') + 1))));
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        const timeval patience{30, 0};
        for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
            setsockopt(socket_, SOL_SOCKET, option, &patience, sizeof patience);
        REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    }
    ~RawClient() { close(socket_); }
    RawClient(const RawClient&) = delete;
    RawClient& operator=(const RawClient&) = delete;

    /// False once the server has closed.
    [[nodiscard]] bool say(std::string_view text) const {
        return send(socket_, text.data(), text.size(), MSG_NOSIGNAL) == std::ssize(text);
    }

    [[nodiscard]] std::string answer() const {
        std::string text;
        std::array<char, 4096> piece{};
        for (ssize_t size = 0; (size = recv(socket_, piece.data(), piece.size(), 0)) > 0;)
            text.append(piece.data(), static_cast<std::size_t>(size));
        return text;
    }

private:
    int socket_;
};

std::string answer_to(const std::string& url, const std::string& request) {
    const RawClient client(url);
    REQUIRE(client.say(request));
    return client.answer();
}

int sockets_of(const harness::Process& process) {
    int sockets = 0;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/" + std::to_string(process.id()) + "/fd")) {
        std::error_code closed_meanwhile;
        sockets += std::filesystem::read_symlink(entry, closed_meanwhile).string().starts_with("socket:") ? 1 : 0;
    }
    return sockets;
}

}  // namespace

TEST_CASE_FIXTURE(DaemonProject, "idle clients take neither the daemon's files nor a probe's turn") {
    daemon = std::make_unique<harness::Process>(
        std::vector<std::string>{"prlimit", "--nofile=256", harness::build_path("bin/rowhook"), "daemon",
                                 "rowhook.yaml", "--listen", "127.0.0.1:0"},
        harness::Launch{folder()});
    REQUIRE(logs("listening on"));
    REQUIRE(has_rows("1:1"));
    std::deque<RawClient> idle;
    for (int count = 0; count < 250; ++count) idle.emplace_back(url());
    CHECK(ask("/healthz").status == 200);
    // The listening socket, and a connection that is just taking another's place.
    CHECK(sockets_of(*daemon) <= 32 + 2);
    install(2);
    reload();
    more_changes(row(2));
    CHECK(has_rows("1:1 2:2"));
    CHECK_CONTAINS(idle.front().answer(), "HTTP/1.1 503 ");
    CHECK_CONTAINS(idle.back().answer(), "HTTP/1.1 408 ");
    stop();
}

TEST_CASE_FIXTURE(DaemonProject, "slow clients hold up no probe, and are cut off however they trickle") {
    launch();
    std::deque<RawClient> slow;
    for (int count = 0; count < 8; ++count) REQUIRE(slow.emplace_back(url()).say("GET / HTTP/1.1\r\nX: "));
    CHECK(ask("/healthz").status == 200);
    int bytes = 0;
    for (bool any_is_open = true; any_is_open && bytes < 200; ++bytes) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        any_is_open = false;
        for (const RawClient& client : slow) any_is_open = client.say("x") || any_is_open;
    }
    CHECK(bytes < 200);
    const RawClient open_at_the_stop(url());
    stop();
}

TEST_CASE_FIXTURE(DaemonProject, "a request that is too large or malformed is refused") {
    launch();
    const std::string start = "GET /healthz?probe HTTP/1.1\r\nX: ";
    CHECK_CONTAINS(answer_to(url(), start + std::string(15'000, 'x') + "\r\n\r\n"), "HTTP/1.1 200 ");
    CHECK_CONTAINS(answer_to(url(), start + std::string(17'000, 'x') + "\r\n\r\n"), "HTTP/1.1 431 ");
    CHECK_CONTAINS(answer_to(url(), "GET /" + std::string(17'000, 'x')), "HTTP/1.1 431 ");
    CHECK_CONTAINS(answer_to(url(), "hello\r\n\r\n"), "HTTP/1.1 400 ");
    CHECK(answer_to(url(), "HEAD /healthz HTTP/1.1\r\n\r\n").ends_with("\r\n\r\n"));

    const RawClient endless(url());
    const std::string header = "X: " + std::string(995, 'x') + "\r\n";
    int headers = 0;
    for (bool is_open = endless.say("GET / HTTP/1.1\r\n"); is_open && headers < 24'000; ++headers)
        is_open = endless.say(header);
    CHECK(headers < 24'000);
    CHECK(ask("/healthz").status == 200);
    stop();
}
