#pragma once

#include <exception>
#include <string>
#include <vector>

#include "exit_host/isolation/child.hpp"

namespace rh::exits {

/// Carries out what one call of an isolated exit asks of the services, just once over both of its tries.
///
/// Writes that need no answer are held until the call ends or asks something. Those that a first try has had carried
/// out cannot be taken back here, so a second try must ask for the same again, and gets the answers of the first.
class ServiceRelay final : public Listener {
public:
    /// The second try has not asked for what the first did.
    struct Diverged {};

    ServiceRelay(Services* services, std::span<const Lookup> lookups) : services_(services), lookups_(lookups) {}

    void begin_try(Child& child);
    void hear(Tag tag, std::string_view message) override;
    /// The call has returned: carries out what is held, and throws what a service failed with.
    void finish() {
        if (!held_.empty() || !done_.empty()) settle();
    }
    void throw_failure() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    struct Request {
        Tag tag;
        std::string message;
    };
    struct Done {
        std::size_t hash;
        std::string answer;
    };

    void settle();
    void flush();
    const std::string& serve(Tag tag, std::string_view message);
    void carry_out(Tag tag, Reader request, Writer& answer);

    Services* services_;
    std::span<const Lookup> lookups_;
    Child* child_ = nullptr;
    std::vector<Request> held_;
    std::size_t held_bytes_ = 0;
    std::vector<Done> done_;
    std::size_t next_ = 0;  ///< How many of `done_` this try has asked for.
    std::exception_ptr failure_;
};

/// For a call whose result is not wanted: carries nothing out, and fails what waits for an answer.
class Dismisser final : public Listener {
public:
    explicit Dismisser(Child* child = nullptr) : child_(child) {}
    void hear(Tag tag, std::string_view message) override;

private:
    Child* child_;
};

}  // namespace rh::exits
