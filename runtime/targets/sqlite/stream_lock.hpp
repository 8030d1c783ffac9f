#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rh::sqlite {

/// Locks on bytes of a file beside the database. They are POSIX record locks, which a forked child does not inherit
/// and which end with the process. The database itself is never opened, since closing it would drop SQLite's locks.
class StreamLocks {
public:
    StreamLocks() = default;
    ~StreamLocks();
    StreamLocks(const StreamLocks&) = delete;
    StreamLocks& operator=(const StreamLocks&) = delete;

    bool try_lock(const std::string& database_path, std::string_view subscription);

private:
    std::string path_;
    std::vector<long> bytes_;
};

}  // namespace rh::sqlite
