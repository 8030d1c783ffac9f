#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exit_host/isolation/service_relay.hpp"

namespace rh::exits {

/// The definitions that a call's images follow.
struct Versions {
    const Table* source = nullptr;
    const Table* target = nullptr;
    std::size_t columns = 0;

    static Versions of(const Call& call) {
        return {call.change->table, call.target, call.change->table->columns.size() + call.target->columns.size()};
    }
    bool operator==(const Versions&) const = default;
};

/// One exit in the host, with all that is needed to make it again in the next.
struct RemoteExit {
    std::uint32_t id = 0;
    std::string create;  ///< The request.
    ExitFacts facts;
    bool works_ahead = false;
    std::uint64_t generation = 0;  ///< Of the host that has it.

    Versions sent;
};

struct ConflictCall {
    ConflictKind kind;
    Row current;
};

/// The runtime's side of one isolated library. Its exits share one host, which works through their calls in order.
class RemoteLibrary {
public:
    RemoteLibrary(const ExitConfig& config, const LibraryFile& file);

    [[nodiscard]] bool is_shared() const { return is_shared_; }
    RemoteExit create(const ExitSetup& setup);
    Verdict call(RemoteExit& exit, Call& call, const ConflictCall* conflict);
    /// Being a hint, it is not tried again in a fresh host.
    void show_upcoming(RemoteExit& exit, std::span<Call> calls);
    /// Commit, Rollback, Destroy, or else one whose request goes on with `news`. A failure is logged.
    void tell(RemoteExit& exit, Tag what, const char* when, std::string_view news = {}) noexcept;
    /// Goes up with each host that is lost.
    std::uint64_t generation();

    void preview(RemoteExit& exit, const Call& call);
    void drop_previews() noexcept;

private:
    struct Preview {
        RemoteExit* exit;
        const Change* change;
        Point point;
        Versions versions;
        std::size_t start;  ///< Of its message in `preview_messages_`.
        std::size_t finals;
        std::size_t end;
    };

    ExitFacts ask_create(const std::string& request, Listener& listener);
    void revive(RemoteExit& exit);
    Failure bury(Loss loss);
    void refuse_reentry() const;

    bool send_versions(RemoteExit& exit, const Versions& versions, bool may_wait);
    bool reach_preview(RemoteExit& exit, const Call& call);
    void send_previews();
    void pass_over_previews(std::size_t end) noexcept;
    void recall_previews() noexcept;
    Verdict try_call(RemoteExit& exit, Call& call, const ConflictCall* conflict, bool is_sent, ServiceRelay& relay);
    Reader converse(bool is_sent, ServiceRelay& relay);

    const ExitConfig& config_;
    std::string load_;
    std::unique_ptr<Child> child_;
    std::uint64_t generation_ = 1;
    std::uint32_t next_id_ = 0;
    bool is_shared_ = false;
    bool is_in_call_ = false;
    Writer message_;

    /// Those before `oldest_` are over, those up to `unsent_` are with the host, and the rest wait. They are sent only
    /// when the real call of one arrives, which shows that no change without a preview comes before them.
    std::vector<Preview> previews_;
    std::size_t oldest_ = 0;
    std::size_t unsent_ = 0;
    Writer preview_messages_;
};

}  // namespace rh::exits
