#include "sources/postgres/stream/replication.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "model/types/time.hpp"
#include "sources/postgres/server/server.hpp"
#include "sources/postgres/stream/pgoutput.hpp"
#include "sources/postgres/stream/wire.hpp"

namespace rh::postgres {
namespace {

/// A message that is sent this long after its commit has a backlog behind it.
constexpr std::int64_t backlog_micros = 100'000;
constexpr Duration gulp_pause(25);
constexpr int gulp_window_bytes = 128 * 1024;
constexpr Duration longest_silence(1'000);
constexpr Duration shortest_silence(20);
constexpr Duration longest_goodbye(1'000);

bool is_loopback(const PGconn* connection) {
    const char* const address = PQhostaddr(connection);
    return address != nullptr && (std::string_view(address).starts_with("127.") || std::string_view(address) == "::1");
}

Duration status_interval(Connection& connection) {
    const Result timeout = connection.run("SELECT setting FROM pg_settings WHERE name = 'wal_sender_timeout'");
    const Duration limit(to_number<int>(timeout.text(0, 0)));
    return limit == Duration::zero() ? longest_silence : std::clamp(limit / 4, shortest_silence, longest_silence);
}

void append_number(std::string& out, std::uint64_t number) {
    for (int shift = 56; shift >= 0; shift -= 8) out += static_cast<char>(number >> shift);
}

class Replication final : public Transport {
public:
    Replication(Connection connection, Duration interval)
        : connection_(std::move(connection)),
          socket_(PQsocket(connection_.handle())),
          gulps_(is_loopback(connection_.handle())),
          interval_(interval) {
        if (gulps_) setsockopt(socket_, SOL_SOCKET, SO_RCVBUF, &gulp_window_bytes, sizeof gulp_window_bytes);
        pacemaker_ = std::thread([this] { keep_alive(); });
    }

    ~Replication() override {
        {
            const std::lock_guard lock(mutex_);
            is_closing_ = true;
        }
        closing_.notify_one();
        pacemaker_.join();
        if (is_open_) say_goodbye();
    }

    std::optional<Frame> next() override {
        const std::lock_guard lock(mutex_);
        is_open_ = false;
        const CopyReader::Got got = copy_.next();
        if (got == CopyReader::Got::End) {
            fail(Fault::Transient, code::connection, "the source has ended the stream", "check that the server runs");
        }
        is_open_ = true;
        is_dry_ = got == CopyReader::Got::Nothing;
        if (is_dry_) return std::nullopt;
        WireReader in({copy_.message().data(), copy_.message().size()});
        return in.byte() == 'w' ? read_data(in) : read_keepalive(in);
    }

    /// A reader that wakes for every message makes the server pay for a packet each. While this one pauses with its
    /// window full, they pile up in the server's socket and cross together. Over a network the small window would
    /// cost more than it saves, and a Unix socket holds too little.
    void wait(Duration longest) override {
        if (gulps_ && has_backlog_) {
            std::this_thread::sleep_for(std::min(longest, gulp_pause));
        } else {
            await_input(socket_, longest);
        }
        has_backlog_ = false;
    }

    [[nodiscard]] bool has_backlog() const override { return has_backlog_; }

    void confirm(Lsn position) override {
        const std::lock_guard lock(mutex_);
        confirmed_ = std::max(confirmed_, position);
        send_status();
    }

private:
    Frame read_data(WireReader& in) {
        const auto position = in.number<Lsn>();
        in.number<Lsn>();
        const std::int64_t sent = in.time();
        if (const auto begin = pgoutput::as_begin(in.rest())) committed_ = begin->time;
        has_backlog_ = sent - committed_ > backlog_micros;
        return {position, in.rest()};
    }

    Frame read_keepalive(WireReader& in) {
        const auto position = in.number<Lsn>();
        in.time();
        const bool wants_reply = in.byte() != 0;
        // A server that is shutting down asks again at once after each reply that falls short.
        if (wants_reply && Clock::now() - last_status_ >= shortest_silence) send_status();
        has_backlog_ = false;
        return {position, {}, wants_reply};
    }

    void keep_alive() {
        std::unique_lock lock(mutex_);
        while (!closing_.wait_for(lock, interval_, [&] { return is_closing_; })) send_status(is_dry_);
    }

    /// A failure is left for the next read to find. Only a reply tells an idle stream from a dead one.
    void send_status(bool wants_reply = false) {
        if (!is_open_) return;
        std::string status = "r";
        for (int written_flushed_applied = 0; written_flushed_applied < 3; ++written_flushed_applied) {
            append_number(status, confirmed_);
        }
        append_number(status, static_cast<std::uint64_t>(time::now_micros() - WireReader::micros_to_2000));
        status += static_cast<char>(wants_reply);
        PQputCopyData(connection_.handle(), status.data(), static_cast<int>(status.size()));
        PQflush(connection_.handle());
        last_status_ = Clock::now();
    }

    /// Closing a socket with unread bytes resets it, and the server could miss the last confirmation.
    void say_goodbye() noexcept {
        if (PQputCopyEnd(connection_.handle(), nullptr) != 1) return;
        PGconn* const handle = connection_.handle();
        const Clock::time_point deadline = Clock::now() + longest_goodbye;
        for (int size = 0; size >= 0 && Clock::now() < deadline;) {
            char* bytes = nullptr;
            size = PQgetCopyData(handle, &bytes, 1);
            PQfreemem(bytes);
            if (size != 0) continue;
            await_input(socket_, shortest_silence);
            if (PQconsumeInput(handle) == 0) return;
        }
    }

    Connection connection_;
    CopyReader copy_{connection_};
    const int socket_;
    const bool gulps_;
    const Duration interval_;
    std::int64_t committed_ = 0;
    bool has_backlog_ = false;

    std::mutex mutex_;  ///< Guards the connection and what follows.
    std::condition_variable closing_;
    bool is_closing_ = false;
    bool is_open_ = true;
    bool is_dry_ = false;
    Lsn confirmed_ = 0;
    Clock::time_point last_status_;
    std::thread pacemaker_;
};

}  // namespace

std::unique_ptr<Transport> start_replication(Connection& connection, const SourceSettings& config, Lsn position) {
    const Duration interval = status_interval(connection);
    try {
        connection.run(fmt::format("START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names {})",
                                   quote_name(config.slot), format_lsn(position),
                                   quote_text(quote_name(config.publication))));
    } catch (const Error& error) {
        if (error.failure().driver_code == state_number("55006")) return nullptr;
        throw;
    }
    return std::make_unique<Replication>(std::move(connection), interval);
}

}  // namespace rh::postgres
