#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include "exit_host/loader/descriptor.hpp"

namespace rh::exits {

/// Answers have a lane of their own, so that one can pass the requests that wait behind a call which asked for it.
enum class Lane { Requests, Answers, Replies };

/// The descriptors that the host is started with.
constexpr int host_socket = 3;
constexpr int host_memory = 4;

/// What the two processes share. All zero is its start.
struct SharedMemory {
    struct Ring {
        static constexpr std::size_t capacity = std::size_t{512} * 1024;

        alignas(64) std::atomic<std::uint64_t> written;
        alignas(64) std::atomic<std::uint64_t> taken;
        alignas(64) std::array<char, capacity> bytes;
    };

    alignas(64) std::array<std::atomic<bool>, 2> asleep;  ///< The runtime, and the host.
    std::atomic<bool> previews_dropped;
    std::atomic<bool> over_memory;
    std::array<Ring, 3> rings;
};

/// One end of the rings. A message that has been sent can be read even after its sender has died, which is how a crash
/// is placed. Neither end spins: one that must wait sleeps on a socket, and the other wakes it with a byte.
class Channel {
public:
    enum class End { Runtime, Host };

    Channel(End end, Descriptor socket, const Descriptor& memory);
    virtual ~Channel();
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;

    /// These wait as long as they must, and throw `Loss`. A message can be larger than a ring. `send` wakes the other
    /// end only if it has to wait itself, so that many messages share one system call.
    void send(Lane lane, std::string_view message);
    /// The result lasts until the next message of that lane.
    std::string_view receive(Lane lane);

    /// Whether `send` would not wait.
    bool has_room(Lane lane, std::size_t message_size);
    void wake_other();

    [[nodiscard]] SharedMemory& shared() const { return *shared_; }

protected:
    /// Sleeps until woken or for at most this long, -1 being for ever. False where the other end has gone.
    bool sleep(int milliseconds);

private:
    /// This end's place in a ring, and the other's as last seen: reading that for each message would be slow.
    struct Cursor {
        std::uint64_t own = 0;
        std::uint64_t other = 0;
        std::vector<char> message;
    };

    /// One spell of waiting. It throws `Loss` to give up.
    virtual void pause() = 0;

    template <class Ready>
    void wait_until(Ready ready);
    std::size_t room(Lane lane, std::size_t wanted);
    std::size_t backlog(Lane lane);
    void write(Lane lane, const char* data, std::size_t size);
    void read(Lane lane, char* data, std::size_t size);

    SharedMemory::Ring& ring(Lane lane) { return shared_->rings[static_cast<std::size_t>(lane)]; }
    Cursor& cursor(Lane lane) { return cursors_[static_cast<std::size_t>(lane)]; }

    std::size_t end_;
    Descriptor socket_;
    SharedMemory* shared_;
    std::array<Cursor, 3> cursors_;
};

}  // namespace rh::exits
