#include "apply/put/pending_puts.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "apply/put/append.hpp"

namespace rh {
namespace {

/// Each chunk costs a sync of the files that it names.
constexpr std::size_t chunk_bytes = std::size_t{4} << 20;

void add_field(std::string& chunk, std::string_view field) {
    const std::size_t size = field.size();
    chunk.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
}

std::string_view take_field(std::string_view& chunk) {
    std::size_t size = 0;
    std::memcpy(&size, chunk.data(), sizeof size);
    const std::string_view field = chunk.substr(sizeof size, size);
    chunk.remove_prefix(sizeof size + size);
    return field;
}

void append_chunk(std::string_view chunk) {
    std::map<std::string_view, std::string> by_path;
    while (!chunk.empty()) {
        std::string& bytes = by_path[take_field(chunk)];
        bytes += take_field(chunk);
    }
    for (const auto& [path, bytes] : by_path) append_whole(std::string(path), bytes);
}

}  // namespace

void PendingPuts::add(const Put& put) {
    if (latest_.size() >= chunk_bytes) spill();
    add_field(latest_, put.path);
    add_field(latest_, put.bytes);
}

void PendingPuts::spill() {
    if (!file_) file_ = std::make_unique<TemporaryFile>();
    // A copy is encrypted, so that the puts are still here if the write fails and the target commits what came before.
    std::string bytes = latest_;
    chunks_.push_back({latest_mark_, file_->append(bytes.data(), bytes.size()), bytes.size()});
    latest_mark_ += bytes.size();
    latest_.clear();
}

void PendingPuts::drop_after(std::uint64_t mark) {
    latest_.resize(std::min<std::uint64_t>(latest_.size(), mark - std::min(mark, latest_mark_)));
    while (!chunks_.empty() && latest_mark_ > mark) {
        Chunk& last = chunks_.back();
        latest_mark_ = std::max(mark, last.mark);
        last.size = latest_mark_ - last.mark;
        if (last.size == 0) chunks_.pop_back();
    }
}

void PendingPuts::flush() {
    std::string bytes;
    for (const Chunk& chunk : chunks_) {
        bytes.resize(chunk.size);
        file_->read(chunk.place, bytes.data(), bytes.size());
        append_chunk(bytes);
    }
    append_chunk(latest_);
    latest_mark_ += latest_.size();
    latest_.clear();
    chunks_.clear();
    file_.reset();
}

}  // namespace rh
