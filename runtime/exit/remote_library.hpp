#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exit/service_relay.hpp"

namespace rh::exits {

/// One exit in the host, with all that is needed to make it again in the next.
struct RemoteExit {
    std::uint32_t id = 0;
    std::string create;  ///< The request.
    ExitFacts facts;
    bool works_ahead = false;
    std::uint64_t generation = 0;  ///< Of the host that has it.

    /// The table versions that the host was sent last.
    struct Sent {
        const Table* table = nullptr;
        std::size_t width = 0;

        bool update(const Table& now) {
            if (&now == table && now.columns.size() == width) return false;
            *this = {&now, now.columns.size()};
            return true;
        }
    } source, target;
};

struct ConflictCall {
    ConflictKind kind;
    Row current;
};

/// The runtime's side of one isolated library. Its exits share one host, which works through their calls in order.
class RemoteLibrary {
public:
    RemoteLibrary(const ExitConfig& config, const LibraryFile& file);

    RemoteExit create(const ExitSetup& setup);
    Verdict call(RemoteExit& exit, Call& call, const ConflictCall* conflict);
    /// Commit, Rollback or Destroy. A failure is logged.
    void tell(const RemoteExit& exit, Tag what, const char* when) noexcept;

    void preview(RemoteExit& exit, const Call& call);
    void drop_previews() noexcept;

private:
    /// A call that has been sent, and whose result has not been read.
    struct Preview {
        const RemoteExit* exit;
        const Change* change;
        Point point;
        std::size_t finals_at;  ///< In `previewed_finals_`.
        std::size_t finals_size;
    };

    Reader ask_create(const std::string& request, Listener& listener);
    void revive(RemoteExit& exit);
    Failure bury(Loss loss);
    void refuse_reentry() const;

    std::size_t write_call(RemoteExit& exit, const Call& call, CallHead head);
    bool reach_preview(RemoteExit& exit, const Call& call);
    void pass_over_preview();
    void forget_oldest_preview();
    Verdict try_call(RemoteExit& exit, Call& call, const ConflictCall* conflict, bool is_sent, ServiceRelay& relay);

    const ExitConfig& config_;
    std::string load_;
    std::unique_ptr<Child> child_;
    std::uint64_t generation_ = 1;
    std::uint32_t next_id_ = 0;
    bool is_in_call_ = false;
    Writer message_;

    std::vector<Preview> previews_;
    std::size_t oldest_ = 0;
    Writer previewed_finals_;
    bool previews_are_full_ = false;
};

}  // namespace rh::exits
