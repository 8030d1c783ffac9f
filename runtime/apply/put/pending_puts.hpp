#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/files/temporary_file.hpp"

namespace rh {

/// Bytes that an exit wants appended to a file once its burst has succeeded.
struct Put {
    std::string path;
    std::string bytes;
};

/// The puts of an open transaction, in order. Only the latest few megabytes are in memory, since a load can be one
/// transaction. The others lie in a temporary file, in chunks of whole puts.
class PendingPuts {
public:
    void add(const Put& put);
    /// Appends the puts to their files, and waits for the disk.
    void flush();

    /// A number that grows with each put.
    [[nodiscard]] std::uint64_t mark() const { return latest_mark_ + latest_.size(); }
    /// Takes back the puts since `mark`, but for those that have been flushed.
    void drop_after(std::uint64_t mark);

private:
    struct Chunk {
        std::uint64_t mark;
        std::uint64_t place;
        std::size_t size;
    };

    void spill();

    std::unique_ptr<TemporaryFile> file_;
    std::vector<Chunk> chunks_;
    std::string latest_;
    std::uint64_t latest_mark_ = 0;
};

}  // namespace rh
