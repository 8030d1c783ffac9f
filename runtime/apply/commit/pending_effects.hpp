#pragma once

#include <string>
#include <vector>

namespace rh {

/// Bytes that an exit wants appended to a file once its burst has succeeded.
struct Put {
    std::string path;
    std::string bytes;
};

/// Appends them and waits for the disk. It comes before the commit: after it, a crash would lose them.
void write_puts(const std::vector<Put>& puts);

}  // namespace rh
