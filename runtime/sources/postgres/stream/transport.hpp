#pragma once

#include <optional>
#include <string_view>

#include "config/limits.hpp"
#include "sources/postgres/server/lsn.hpp"

namespace rh::postgres {

/// One message of pgoutput, or with no message the news that every commit before `position` has been sent.
struct Frame {
    Lsn position = 0;
    std::string_view message;
    bool wants_confirmation = false;  ///< The server waits to hear that `position` is safe, as at its shutdown.
};

/// Carries a slot's messages from the server, in commit order.
class Transport {
public:
    virtual ~Transport() = default;

    /// Nothing where none has arrived. A frame lasts until the next call.
    virtual std::optional<Frame> next() = 0;
    /// Gives more frames time to arrive, but no longer than `longest`.
    virtual void wait(Duration longest) = 0;
    /// Whether the server is known to have more to send.
    [[nodiscard]] virtual bool has_backlog() const = 0;

    /// Lets the server forget what lies before `position`. Any thread may call it, and it never throws.
    virtual void confirm(Lsn position) = 0;
};

}  // namespace rh::postgres
