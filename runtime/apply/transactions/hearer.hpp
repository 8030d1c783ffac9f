#pragma once

#include <memory>
#include <span>
#include <string>

#include "apply/report/exit_tracer.hpp"
#include "apply/transactions/undo_log.hpp"

namespace rh {

/// An exit that is told exactly what has committed. A copy keeps it alive after its session.
struct Hearer {
    std::shared_ptr<Exit> exit;
    const ExitConfig* config = nullptr;
    ExitTracer* tracer = nullptr;
    std::string table;  ///< For the tracer.

    /// It keeps something of its calls for the commit, and drops all of that at a rollback.
    [[nodiscard]] static bool gathers(const ExitTraits& traits) {
        return traits.hears_rollbacks && (traits.hears_commits || (traits.points & bit_of(Point::BeforeCommit)) != 0);
    }
    [[nodiscard]] bool gathers() const { return gathers(exit->traits()); }
    void trace(std::string_view callback) const;
    /// Does nothing to an exit that does not gather, which hears of rollbacks as any other does.
    void tell_of_rollback() const noexcept;
};

/// Hands back each message, whose number is an index into `hearers`, and then calls each `on_commit`.
void tell_of_commit(std::span<const Hearer> hearers, const UndoLog& messages) noexcept;

}  // namespace rh
