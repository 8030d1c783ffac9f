#pragma once

#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <utility>

namespace rh {

/// An open file descriptor, closed with this object.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0) ::close(number_);
    }

    [[nodiscard]] int get() const { return number_; }
    int release() { return std::exchange(number_, -1); }

    /// Whether a read would return at once, by the end of `wait`.
    [[nodiscard]] bool is_readable(std::chrono::milliseconds wait) const {
        pollfd watched{number_, POLLIN, 0};
        return ::poll(&watched, 1, static_cast<int>(wait.count())) > 0;
    }

private:
    int number_;
};

}  // namespace rh
