#include "apply/transactions/hearer.hpp"

#include <fmt/core.h>

#include "support/log.hpp"

namespace rh {

void Hearer::trace(std::string_view callback) const {
    if (tracer != nullptr) tracer->exit_told(*config, table, callback);
}

void Hearer::tell_of_rollback() const noexcept {
    if (!gathers()) return;
    exit->on_rollback();
    trace("on_rollback");
}

void tell_of_commit(std::span<const Hearer> hearers, const UndoLog& messages) noexcept {
    try {
        messages.read(0, [&](Row message, std::uint64_t index) {
            hearers[index].exit->on_committed(message[0].as_string());
            hearers[index].trace("on_committed");
        });
    } catch (const Error& error) {
        log::error(fmt::format("the messages of a commit are lost: {}", error.what()));
    }
    for (const Hearer& hearer : hearers) {
        if (!hearer.exit->traits().hears_commits) continue;
        hearer.exit->on_commit();
        hearer.trace("on_commit");
    }
}

}  // namespace rh
