#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "sources/postgres/server/canceller.hpp"
#include "sources/postgres/server/server.hpp"
#include "sources/postgres/stream/transport.hpp"

namespace rh::postgres {

/// Reads a temporary copy of the slot through SQL, on a thread of its own, until it has caught up with the server.
///
/// The replication protocol makes the server pay for a packet with each message, and a COPY does not. What is read
/// from the copy is gone from it at once, which is safe because the real slot still has it.
class SlotDrain {
public:
    /// Throws where the slot cannot be copied, as when the server has no slot to spare.
    SlotDrain(Connection connection, const SourceSettings& config, Lsn position, std::uint64_t most_bytes);
    ~SlotDrain();

    /// The last frame has no message, and says how far the drain has come.
    std::optional<Frame> next();
    void wait(Duration longest);

private:
    void run(Lsn position) noexcept;
    Lsn copy_position();
    std::optional<std::uint64_t> read_chunk(std::uint64_t messages);
    void read_rows(std::uint64_t& count);
    void keep(Lsn position, std::string_view message);
    void hand_over();

    Connection connection_;
    std::string copy_name_;
    Canceller canceller_{connection_};
    std::string publication_;
    std::uint64_t most_bytes_;
    std::string filling_;

    std::string reading_;
    std::string_view unread_;

    std::mutex mutex_;  ///< Guards what follows.
    std::condition_variable changed_;
    std::deque<std::string> blocks_;
    std::uint64_t bytes_ = 0;
    std::exception_ptr failure_;
    bool is_closing_ = false;
    bool has_ended_ = false;
    std::thread thread_;
};

}  // namespace rh::postgres
