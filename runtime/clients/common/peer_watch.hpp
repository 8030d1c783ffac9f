#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <string>

#include "support/descriptor.hpp"
#include "support/error.hpp"

/// Tells a dead connection from a slow server. TCP cannot: a proxy that has lost the server still answers keepalives.
///
/// A connection marks its blocking calls, and one thread looks at the marks of all. With T for `peer_timeout`:
///
/// 1. When a call has waited for T/4 and no bytes have moved, a second connection asks the server about the session.
/// 2. If the session works or waits for a lock, the call goes on waiting, and the question is repeated every T/4.
/// 3. If the session is gone, the socket is shut down, which fails the call. So it is if twice in a row the session
///    waits for us, or no answer comes within T/4.
/// 4. The server can still have that session, with its locks and its slot. The next connection to the server ends it.
///
/// After a request to end the process, a call that is overdue is failed in the same way, however the server fares.
namespace rh::clients {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

enum class Verdict {
    Working,
    Idle,  ///< It waits for the client.
    Gone,
    Unreachable,
};

/// Enough to find a session again, and not to take another for it after a restart or a failover.
struct SessionId {
    std::string server;
    std::string number;
    std::string known_at;  ///< By the server's clock, where it tells that.
    Clock::time_point began = Clock::now();
};

class PeerWatch {
public:
    /// Opens a second connection, and gives up after T/4. It runs on a thread of its own.
    using Ask = std::function<Verdict(const SessionId&)>;

    /// Marks a blocking call. It reads no clock and takes no lock.
    class Waiting {
    public:
        explicit Waiting(PeerWatch& watch) : watch_(watch) {
            if (watch_.depth_++ == 0) watch_.next_turn();
        }
        ~Waiting() {
            if (--watch_.depth_ == 0) watch_.next_turn();
        }
        Waiting(const Waiting&) = delete;
        Waiting& operator=(const Waiting&) = delete;

    private:
        PeerWatch& watch_;
    };

    /// Until `identify` nobody can be asked, so a silence of T/4 counts as death.
    PeerWatch(int socket, std::string url, milliseconds timeout);
    ~PeerWatch();
    PeerWatch(const PeerWatch&) = delete;
    PeerWatch& operator=(const PeerWatch&) = delete;

    void identify(SessionId session, Ask ask);
    /// For a reader that polls: it waits from a poll that finds nothing until one that finds something.
    void set_polling(bool is_polling) {
        if (is_polling == is_polling_) return;
        is_polling_ = is_polling;
        depth_ += is_polling ? 1 : -1;
        next_turn();
    }

    /// To be called with the failure of a connection that is lost. If the watch has cut it, this says why.
    void explain_loss(Failure& failure);

    /// Step 4: calls `end` for each session that was lost at this URL. What `end` throws leaves the rest for next time.
    static void end_lost_sessions(const std::string& url, const std::function<void(const SessionId&)>& end);
    /// When a server last said that it is working on a call that has long been waiting.
    static Clock::time_point last_seen_working();

private:
    struct Registry;
    static Registry& registry();

    /// The count of marks is doubled, and 1 is added during a call.
    void next_turn() {
        turn_.store((turn_.load(std::memory_order_relaxed) | 1) + 1 + (depth_ > 0 ? 1 : 0), std::memory_order_relaxed);
    }
    void look(Clock::time_point now);
    bool has_moved();
    void weigh(Verdict verdict, Clock::time_point now);
    void ask(Clock::time_point now);
    void cut(std::string why);
    void note_lost();

    /// These belong to whoever uses the connection.
    int depth_ = 0;
    bool is_polling_ = false;
    std::atomic<std::uint64_t> turn_ = 0;

    const Descriptor socket_;  ///< A duplicate, since the library can close its own at any time.
    const std::string url_;
    const milliseconds timeout_;

    /// The rest is under the registry's lock.
    std::optional<SessionId> session_;
    Ask ask_;
    std::uint64_t seen_turn_ = 0;
    std::uint64_t bytes_received_ = 0;
    std::uint64_t bytes_sent_ = 0;
    Clock::time_point silent_since_;
    Clock::time_point asked_at_;
    int bad_answers_ = 0;
    std::string why_cut_;
    std::future<Verdict> answer_;
};

}  // namespace rh::clients
