#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace rh {

/// Memory that is given out piece by piece and taken back at once. Pieces never move.
class Arena {
public:
    char* allocate(std::size_t bytes) {
        bytes = (bytes + alignment - 1) & ~(alignment - 1);
        if (bytes >= left_) grow(bytes);
        left_ -= bytes;
        return std::exchange(next_, next_ + bytes);
    }

    /// A copy with a NUL after its end, so that `data()` is also a C string.
    std::string_view copy(std::string_view text) {
        char* place = allocate(text.size() + 1);
        if (!text.empty()) std::memcpy(place, text.data(), text.size());
        place[text.size()] = '\0';
        return {place, text.size()};
    }

    template <class T>
    T* make_array(std::size_t count) {
        static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignment);
        T* first = reinterpret_cast<T*>(allocate(count * sizeof(T)));
        std::uninitialized_value_construct_n(first, count);
        return first;
    }

    /// Forgets every piece, and keeps the blocks of ordinary size for reuse.
    void clear() {
        if (used_bytes_ != 0) release();
    }

    /// Bytes in the blocks that are in use.
    [[nodiscard]] std::size_t size() const { return used_bytes_; }

private:
    static constexpr std::size_t alignment = 8;

    struct Block {
        std::unique_ptr<char[]> bytes;
        std::size_t size = 0;
    };

    void grow(std::size_t bytes);
    void release();

    std::vector<Block> used_;
    std::vector<Block> spare_;
    std::size_t used_bytes_ = 0;
    char* next_ = nullptr;
    std::size_t left_ = 0;
};

}  // namespace rh
