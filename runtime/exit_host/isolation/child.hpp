#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>

#include "exit_host/isolation/channel.hpp"
#include "exit_host/isolation/wire.hpp"

namespace rh::exits {

/// Takes what the host sends while it works on a request: log lines, and what it asks of the services.
class Listener {
public:
    virtual void hear(Tag tag, std::string_view message) = 0;

protected:
    ~Listener() = default;
};

/// Writes the exit's log lines, and takes anything else for a garbled message.
Listener& log_listener();

/// A running host of isolated exits. It ends with this object, and by itself when this process dies.
class Child final : public Channel {
public:
    /// Starts a host and has it carry out `load`. A crash or a hang on the way is a usage error at `place`.
    static std::unique_ptr<Child> start(const IsolationConfig& limits, const std::string& place, std::string_view load,
                                        Listener& listener, std::atomic<PointSet>* implemented = nullptr);
    ~Child() override;

    /// Sends a request, waiting at most `timeout` for room.
    void tell(std::string_view request);
    /// Sends a request, and waits for it as `await` does.
    Reader ask(std::string_view request, Listener& listener);
    /// As `ask`, for a library's constructors, which may take longer than a call.
    Reader ask_patiently(std::string_view request, Listener& listener);

    /// Waits for the end of the oldest open request. The result reads what came with Done, until the next wait. Failed
    /// is thrown as an `Error`, and the host goes on; after a `Loss` only `autopsy` may be called.
    Reader await(Listener& listener);

    /// Ends the host, and says what became of it: a row failure, RHCRASH or RHTIME.
    Failure autopsy(Loss loss);

    [[nodiscard]] bool has_ended() const;

private:
    Child(const IsolationConfig& limits, Descriptor socket, const Descriptor& memory);

    void pause() override;
    Reader listen(Listener& listener);
    int kill();

    IsolationConfig limits_;
    pid_t id_ = 0;
    /// What is left of `timeout`. Only waiting uses it up, so a slow statement is not held against the exit.
    std::chrono::steady_clock::duration patience_{};
    Arena arena_;
};

}  // namespace rh::exits
