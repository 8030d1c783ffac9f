#include "exit_host/isolation/channel.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>

#include "exit_host/isolation/wire.hpp"

namespace rh::exits {
namespace {

constexpr std::size_t capacity = SharedMemory::Ring::capacity;
using Length = std::uint32_t;

}  // namespace

const std::string_view protocol = "rowhook " ROWHOOK_VERSION " host 4";

Channel::Channel(End end, Descriptor socket, const Descriptor& memory)
    : end_(static_cast<std::size_t>(end)), socket_(std::move(socket)) {
    void* place = ::mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
    if (place == MAP_FAILED) fail_system("share memory with an isolated exit");
    shared_ = static_cast<SharedMemory*>(place);
}

Channel::~Channel() {
    ::munmap(shared_, sizeof(SharedMemory));
}

void Channel::wake_other() {
    // An exchange, so that either this end sees the other asleep, or the other sees all that was sent before.
    if (shared_->asleep[1 - end_].exchange(false)) ::send(socket_.get(), "!", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool Channel::sleep(int milliseconds) {
    pollfd wanted = {.fd = socket_.get(), .events = POLLIN, .revents = 0};
    if (::poll(&wanted, 1, milliseconds) <= 0) return true;
    std::array<char, 64> rings;
    const ssize_t got = ::recv(socket_.get(), rings.data(), rings.size(), MSG_DONTWAIT);
    return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

template <class Ready>
void Channel::wait_until(Ready ready) {
    wake_other();
    while (true) {
        shared_->asleep[end_].exchange(true);
        if (ready()) break;
        try {
            pause();
        } catch (Loss) {
            if (!ready()) throw;
        }
    }
    shared_->asleep[end_].store(false);
}

std::size_t Channel::room(Lane lane, std::size_t wanted) {
    Cursor& at = cursor(lane);
    if (capacity - (at.own - at.other) < wanted) {
        const std::uint64_t taken = ring(lane).taken.load(std::memory_order_acquire);
        if (at.own - taken > capacity) throw Loss::Garbled;
        at.other = taken;
    }
    return capacity - (at.own - at.other);
}

std::size_t Channel::backlog(Lane lane) {
    Cursor& at = cursor(lane);
    if (at.other == at.own) {
        const std::uint64_t written = ring(lane).written.load(std::memory_order_acquire);
        if (written - at.own > capacity) throw Loss::Garbled;
        at.other = written;
    }
    return at.other - at.own;
}

bool Channel::has_room(Lane lane, std::size_t message_size) {
    return room(lane, sizeof(Length) + message_size) >= sizeof(Length) + message_size;
}

void Channel::write(Lane lane, const char* data, std::size_t size) {
    Cursor& at = cursor(lane);
    while (size > 0) {
        if (room(lane, size) == 0) {
            ring(lane).written.store(at.own, std::memory_order_release);
            wait_until([&] { return room(lane, size) > 0; });
        }
        const std::size_t piece = std::min({size, room(lane, 0), capacity - at.own % capacity});
        std::memcpy(ring(lane).bytes.data() + at.own % capacity, data, piece);
        at.own += piece;
        data += piece;
        size -= piece;
    }
}

void Channel::read(Lane lane, char* data, std::size_t size) {
    Cursor& at = cursor(lane);
    while (size > 0) {
        if (backlog(lane) == 0) {
            ring(lane).taken.store(at.own, std::memory_order_release);
            wait_until([&] { return backlog(lane) > 0; });
        }
        const std::size_t piece = std::min({size, backlog(lane), capacity - at.own % capacity});
        std::memcpy(data, ring(lane).bytes.data() + at.own % capacity, piece);
        at.own += piece;
        data += piece;
        size -= piece;
    }
}

void Channel::send(Lane lane, std::string_view message) {
    if (message.size() > std::numeric_limits<Length>::max()) throw Loss::Garbled;
    const auto length = static_cast<Length>(message.size());
    write(lane, reinterpret_cast<const char*>(&length), sizeof length);
    write(lane, message.data(), message.size());
    ring(lane).written.store(cursor(lane).own, std::memory_order_release);
}

std::string_view Channel::receive(Lane lane) {
    Length length = 0;
    read(lane, reinterpret_cast<char*>(&length), sizeof length);
    if (length == 0) throw Loss::Garbled;
    // The buffer grows with what comes, so a length that a wild write has spoilt costs no memory.
    std::vector<char>& message = cursor(lane).message;
    for (std::size_t got = 0; got < length;) {
        const std::size_t piece = std::min(length - got, capacity);
        if (message.size() < got + piece) message.resize(got + piece);
        read(lane, message.data() + got, piece);
        got += piece;
    }
    ring(lane).taken.store(cursor(lane).own, std::memory_order_release);
    return {message.data(), length};
}

}  // namespace rh::exits
