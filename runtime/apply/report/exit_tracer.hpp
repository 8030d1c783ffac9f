#pragma once

#include "ports/exit.hpp"

namespace rh {

/// Watches changes go through the pipeline: for `--trace` and for exit tests.
class ExitTracer {
public:
    virtual ~ExitTracer() = default;

    virtual void exit_called(const ExitConfig& /*exit*/, const Call& /*call*/) {}
    /// `result` is `ok`, `skip`, `handled` or a message ID.
    virtual void exit_returned(const ExitConfig& /*exit*/, const Call& /*call*/, std::string_view /*result*/) {}
    /// `result` is `ok` or a message ID.
    virtual void upcoming_returned(const ExitConfig& /*exit*/, std::span<const Call> /*calls*/,
                                   std::string_view /*result*/) {}
    /// `callback` is `on_commit`, `on_rollback` or `on_committed`, of an exit that has a `Listener`. It is a literal.
    virtual void exit_told(const ExitConfig& /*exit*/, std::string_view /*table*/, std::string_view /*callback*/) {}
    /// `failure` is null for a change that waits.
    virtual void set_aside(const Change& /*change*/, const Failure* /*failure*/, bool /*is_held*/) {}
    /// An emitted row has been written. A failure of its change still takes it back.
    virtual void emitted(const Table& /*table*/, Row /*row*/, WriteKind /*kind*/) {}
    /// A change has gone through without a failure; `call` has its final images.
    virtual void finished(const Call& /*call*/, Verdict /*verdict*/) {}
};

}  // namespace rh
