#include "clients/common/peer_watch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include "support/process/children.hpp"
#include "support/process/ending.hpp"

namespace rh::clients {
namespace {

constexpr milliseconds between_looks(200);
/// Less than this is the reports of a replication stream, which a proxy takes whether or not it passes them on.
constexpr std::uint64_t bytes_of_an_upload = 16'384;
/// What is closed so soon after a loss may have gone the same way, and then the server does not hear of it.
constexpr std::chrono::seconds wake_of_a_loss(10);
constexpr std::size_t most_lost_sessions = 256;

int duplicate(int socket) {
    const int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        fail(Fault::Transient, code::connection, "cannot watch a connection: " + std::generic_category().message(errno),
             "raise the limit on open files");
    }
    process::keep_from_children(copy);
    return copy;
}

}  // namespace

struct PeerWatch::Registry {
    std::mutex mutex;
    std::condition_variable has_watches;
    std::set<PeerWatch*> watches;
    std::deque<std::pair<std::string, SessionId>> lost;
    std::optional<Clock::time_point> last_loss;
    std::atomic<Clock::time_point> last_seen_working{};

    Registry() {
        std::thread([this] { run(); }).detach();
    }

    [[noreturn]] void run() {
        while (true) {
            std::this_thread::sleep_for(between_looks);
            std::unique_lock lock(mutex);
            has_watches.wait(lock, [&] { return !watches.empty(); });
            for (PeerWatch* const watch : watches) watch->look(Clock::now());
        }
    }
};

/// Never destroyed, since its thread runs until the process ends.
PeerWatch::Registry& PeerWatch::registry() {
    static auto& all = *new Registry;
    return all;
}

PeerWatch::PeerWatch(int socket, std::string url, milliseconds timeout)
    : socket_(duplicate(socket)), url_(std::move(url)), timeout_(timeout) {
    const std::lock_guard lock(registry().mutex);
    registry().watches.insert(this);
    registry().has_watches.notify_one();
}

PeerWatch::~PeerWatch() {
    Registry& all = registry();
    const std::lock_guard lock(all.mutex);
    all.watches.erase(this);
    if (all.last_loss && Clock::now() - *all.last_loss < wake_of_a_loss) note_lost();
}

void PeerWatch::identify(SessionId session, Ask ask) {
    const std::lock_guard lock(registry().mutex);
    session_ = std::move(session);
    ask_ = std::move(ask);
}

void PeerWatch::explain_loss(Failure& failure) {
    const std::lock_guard lock(registry().mutex);
    registry().last_loss = Clock::now();
    if (why_cut_.empty()) return;
    failure.cause = why_cut_;
    failure.advice = "check the server, and any proxy on the way to it";
}

void PeerWatch::end_lost_sessions(const std::string& url, const std::function<void(const SessionId&)>& end) {
    Registry& all = registry();
    std::unique_lock lock(all.mutex);
    const auto lost = all.lost;
    lock.unlock();
    for (const auto& each : lost) {
        if (each.first != url) continue;
        end(each.second);
        const std::lock_guard again(all.mutex);
        std::erase_if(all.lost, [&](const auto& other) { return other.second.began == each.second.began; });
    }
}

Clock::time_point PeerWatch::last_seen_working() {
    return registry().last_seen_working;
}

void PeerWatch::look(Clock::time_point now) {
    if (!why_cut_.empty()) return;
    const std::uint64_t turn = turn_.load(std::memory_order_relaxed);
    const bool is_same_call = std::exchange(seen_turn_, turn) == turn && turn % 2 == 1;
    if (!is_same_call || has_moved()) {
        silent_since_ = now;
        bad_answers_ = 0;
    }
    if (process::is_overdue(silent_since_)) {
        cut("the server had not answered when rowhook was told to stop");
        // A second connection ends the session, which would else work on and keep its locks.
        if (session_) {
            note_lost();
            if (!answer_.valid()) ask(now);
        }
        return;
    }
    if (answer_.valid()) {
        if (answer_.wait_for(milliseconds(0)) != std::future_status::ready) return;
        const Verdict verdict = answer_.get();
        if (asked_at_ > silent_since_) weigh(verdict, now);
    } else if (now - std::max(silent_since_, asked_at_) >= timeout_ / 4) {
        ask_ ? ask(now) : weigh(Verdict::Unreachable, now);
    }
}

bool PeerWatch::has_moved() {
    int unread = 0;
    if (ioctl(socket_.get(), FIONREAD, &unread) == 0 && unread > 0) return true;
    tcp_info facts{};
    socklen_t size = sizeof facts;
    if (getsockopt(socket_.get(), IPPROTO_TCP, TCP_INFO, &facts, &size) != 0) return false;
    if (facts.tcpi_bytes_received == bytes_received_ && facts.tcpi_bytes_acked < bytes_sent_ + bytes_of_an_upload)
        return false;
    bytes_received_ = facts.tcpi_bytes_received;
    bytes_sent_ = facts.tcpi_bytes_acked;
    return true;
}

void PeerWatch::ask(Clock::time_point now) {
    asked_at_ = now;
    try {
        answer_ = std::async(std::launch::async, [question = ask_, session = *session_] {
            try {
                return question(session);
            } catch (const Error& error) {
                // A server that turns the question down is alive, and nothing is known against the session.
                const Failure& failure = error.failure();
                const bool is_silent = failure.code == code::connection && failure.driver_code == 0;
                return is_silent ? Verdict::Unreachable : Verdict::Working;
            } catch (const std::exception&) {
                return Verdict::Working;
            }
        });
    } catch (const std::system_error&) {
        // There is no thread to be had just now, so it asks at its next turn.
    }
}

void PeerWatch::weigh(Verdict verdict, Clock::time_point now) {
    if (verdict == Verdict::Working) {
        bad_answers_ = 0;
        registry().last_seen_working = now;
        return;
    }
    if (verdict != Verdict::Gone && ask_ && ++bad_answers_ < 2) return;
    const char* const finding = verdict == Verdict::Gone   ? "no longer has the session"
                                : verdict == Verdict::Idle ? "says that it is waiting for rowhook"
                                                           : "cannot be asked why";
    cut(fmt::format("the connection has been silent for {} s, and the server {}",
                    std::chrono::ceil<std::chrono::seconds>(now - silent_since_).count(), finding));
}

void PeerWatch::cut(std::string why) {
    why_cut_ = std::move(why);
    registry().last_loss = Clock::now();
    shutdown(socket_.get(), SHUT_RDWR);
}

void PeerWatch::note_lost() {
    if (!session_) return;
    auto& lost = registry().lost;
    lost.emplace_back(url_, *session_);
    if (lost.size() > most_lost_sessions) lost.pop_front();
}

}  // namespace rh::clients
