// A loopback proxy that delays each direction, as a network does: any amount can be under way at once.
//
// It prints its port. When its standard input ends, it prints the number of round trips and exits.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <list>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

/// How much one direction holds before its sender has to wait.
constexpr std::size_t window = 4 << 20;
/// A stream of small packets is read this often, since waking for each would take a core from the contenders.
constexpr std::chrono::microseconds stream_pause{100};

int checked(int result, const char* what) {
    if (result >= 0) return result;
    std::perror(what);
    std::exit(1);
}

/// One direction of a connection.
class Lane {
public:
    Lane(int from, int to, Clock::duration delay) : from_(from), to_(to), delay_(delay) {}

    [[nodiscard]] bool is_empty() const { return packets_.empty(); }
    [[nodiscard]] bool has_ended() const { return is_closed_ && is_empty(); }

    /// Adds an entry for the sender and one for the receiver, and brings `wake` forward to what is next due.
    void watch(Time now, std::vector<pollfd>& entries, Time& wake) const {
        const bool reads = !is_closed_ && held_ < window && now >= next_read_;
        const bool is_blocked = !is_empty() && packets_.front().due <= now;
        entries.push_back({reads ? from_ : -1, POLLIN, 0});
        entries.push_back({is_blocked ? to_ : -1, POLLOUT, 0});
        if (now < next_read_) wake = std::min(wake, next_read_);
        if (!is_empty() && !is_blocked) wake = std::min(wake, packets_.front().due);
    }

    /// Whether anything came.
    bool receive(Time now) {
        static char buffer[256 << 10];
        const ssize_t size = recv(from_, buffer, sizeof buffer, MSG_DONTWAIT);
        if (size <= 0) {
            is_closed_ = size == 0 || errno != EAGAIN;
            return false;
        }
        if (!is_empty() && size < static_cast<ssize_t>(sizeof buffer)) next_read_ = now + stream_pause;
        packets_.push_back({now + delay_, std::string(buffer, size)});
        held_ += size;
        return true;
    }

    void deliver(Time now) {
        while (!is_empty() && packets_.front().due <= now) {
            std::string& bytes = packets_.front().bytes;
            const ssize_t size = send(to_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
            if (size < 0 && errno != EAGAIN) {
                is_closed_ = true;
                packets_.clear();
            }
            if (size < 0) break;
            held_ -= size;
            if (!bytes.erase(0, size).empty()) break;
            packets_.pop_front();
        }
        if (has_ended()) shutdown(to_, SHUT_WR);
    }

private:
    struct Packet {
        Time due;
        std::string bytes;
    };

    int from_, to_;
    Clock::duration delay_;
    std::deque<Packet> packets_;
    std::size_t held_ = 0;
    Time next_read_;
    bool is_closed_ = false;
};

class Link {
public:
    static constexpr std::size_t entries = 4;

    Link(int client, int server, Clock::duration delay)
        : client_(client), server_(server), requests_(client, server, delay), answers_(server, client, delay) {
        const int on = 1;
        for (const int end : {client, server}) setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    }
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link() {
        close(client_);
        close(server_);
    }

    [[nodiscard]] bool has_ended() const { return requests_.has_ended() && answers_.has_ended(); }

    void watch(Time now, std::vector<pollfd>& all, Time& wake) const {
        requests_.watch(now, all, wake);
        answers_.watch(now, all, wake);
    }

    /// Whether a round trip has ended: the client speaks again after an answer, with nothing under way either way.
    bool advance(Time now, const pollfd* own) {
        bool has_waited = false;
        if (own[0].revents != 0) {
            const bool is_quiet = requests_.is_empty() && answers_.is_empty();
            if (requests_.receive(now)) {
                has_waited = is_quiet && is_answered_;
                is_answered_ = false;
            }
        }
        if (own[2].revents != 0 && answers_.receive(now)) is_answered_ = true;
        requests_.deliver(now);
        answers_.deliver(now);
        return has_waited;
    }

private:
    int client_, server_;
    Lane requests_, answers_;
    bool is_answered_ = false;
};

sockaddr_in loopback(int port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(static_cast<std::uint16_t>(port));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return address;
}

int listen_and_print_port() {
    const int listener = checked(socket(AF_INET, SOCK_STREAM, 0), "delay: socket");
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    checked(bind(listener, reinterpret_cast<sockaddr*>(&address), size), "delay: bind");
    checked(listen(listener, SOMAXCONN), "delay: listen");
    checked(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size), "delay: getsockname");
    std::printf("%d\n", ntohs(address.sin_port));
    std::fflush(stdout);
    return listener;
}

int connect_to(int port) {
    const int server = checked(socket(AF_INET, SOCK_STREAM, 0), "delay: socket");
    const sockaddr_in address = loopback(port);
    checked(connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address), "delay: connect");
    return server;
}

void await(std::vector<pollfd>& entries, Clock::duration longest) {
    const std::int64_t nanoseconds = std::chrono::nanoseconds(longest).count();
    const timespec timeout{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    if (ppoll(entries.data(), entries.size(), &timeout, nullptr) < 0 && errno != EINTR) checked(-1, "delay: ppoll");
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::fputs("usage: delay SERVER_PORT MICROSECONDS_EACH_WAY\n", stderr);
        return 2;
    }
    const std::chrono::microseconds delay(std::atoi(argv[2]));
    // The default slack would add up to 50 µs to each direction.
    prctl(PR_SET_TIMERSLACK, 1UL);
    const int listener = listen_and_print_port();
    std::list<Link> links;
    std::vector<pollfd> entries;
    long round_trips = 0;
    do {
        entries = {{STDIN_FILENO, POLLIN, 0}, {listener, POLLIN, 0}};
        Time now = Clock::now();
        Time wake = now + std::chrono::hours(1);
        for (const Link& link : links) link.watch(now, entries, wake);
        await(entries, wake - now);

        now = Clock::now();
        const pollfd* own = entries.data() + 2;
        for (Link& link : links) {
            if (link.advance(now, own)) ++round_trips;
            own += Link::entries;
        }
        links.remove_if([](const Link& link) { return link.has_ended(); });
        if (entries[1].revents != 0) {
            const int client = checked(accept(listener, nullptr, nullptr), "delay: accept");
            links.emplace_back(client, connect_to(std::atoi(argv[1])), delay);
        }
    } while (entries[0].revents == 0);
    std::printf("%ld\n", round_trips);
    return 0;
}
