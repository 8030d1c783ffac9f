#include "model/arena.hpp"

#include <algorithm>

namespace rh {
namespace {

constexpr std::size_t ordinary_block = std::size_t{32} * 1024;

}  // namespace

void Arena::grow(std::size_t bytes) {
    if (bytes < ordinary_block && !spare_.empty()) {
        used_.push_back(std::move(spare_.back()));
        spare_.pop_back();
    } else {
        const std::size_t size = std::max(bytes + alignment, ordinary_block);
        used_.push_back({std::make_unique_for_overwrite<char[]>(size), size});
    }
    next_ = used_.back().bytes.get();
    left_ = used_.back().size;
    used_bytes_ += left_;
}

void Arena::release() {
    for (Block& block : used_) {
        if (block.size == ordinary_block) spare_.push_back(std::move(block));
    }
    used_.clear();
    used_bytes_ = 0;
    next_ = nullptr;
    left_ = 0;
}

}  // namespace rh
