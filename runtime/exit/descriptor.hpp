#pragma once

#include <unistd.h>

#include <string_view>
#include <utility>

namespace rh::exits {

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

private:
    int number_;
};

/// A fatal error for the system call that has just set `errno`: "cannot <action>: <reason>".
[[noreturn]] void fail_system(std::string_view action);

/// A file with no name in any folder, so nothing is left of it however the process ends.
Descriptor memory_file(const char* label, std::string_view content);

}  // namespace rh::exits
