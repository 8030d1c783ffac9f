#include "exit_host/isolation/remote_library.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "exit_host/native/exit_setup_view.hpp"
#include "exit_host/native/views.hpp"
#include "model/types/conform.hpp"

namespace rh::exits {
namespace {

/// A final image is mostly the source's own, and is then not sent a second time.
void write_finals(Writer& out, const Call& call) {
    const auto unless_same = [](Row final, Row source) {
        return have_same_bits(final, source) ? std::nullopt : std::optional(final);
    };
    out.put(call.write_as, call.route, call.old_route, unless_same(call.final, call.change->after),
            unless_same(call.old_final, call.change->before));
}

/// Returns where the final images start.
std::size_t write_call(Writer& out, const CallHead& head, const Call& call) {
    const std::size_t finals = out.put(Tag::Call, head, *call.change).view().size();
    write_finals(out, call);
    return finals;
}

/// Reads the end of a call: the verdict, the write, and the columns that the exit set. Nothing is stored until all has
/// been read, so that a second try starts from the same images.
Verdict take_result(Reader result, Call& call) {
    struct Edit {
        MutableRow row;
        std::uint32_t index;
        Value value;
    };
    const auto verdict = result.take<Verdict>();
    const auto write_as = result.take<WriteKind>();
    const auto route = result.take<std::string_view>();
    const auto old_route = result.take<std::string_view>();
    if (write_as == WriteKind::Add) throw Loss::Garbled;
    const auto next_edit = [&](Reader& reader) {
        const Edit edit = {reader.take<bool>() ? call.old_final : call.final, reader.take<std::uint32_t>(),
                           reader.take<Value>()};
        if (edit.index >= edit.row.size()) throw Loss::Garbled;
        return edit;
    };
    for (Reader trial = result; !trial.at_end();) next_edit(trial);
    while (!result.at_end()) {
        const Edit edit = next_edit(result);
        edit.row[edit.index] =
            conform(copy_into(*call.arena, edit.value), call.target->columns[edit.index], *call.arena);
    }
    call.write_as = write_as;
    if (route != call.route) call.route = call.arena->copy(route);
    if (old_route != call.old_route) call.old_route = call.arena->copy(old_route);
    return verdict;
}

class Raised {
public:
    explicit Raised(bool& flag) : flag_(flag) { flag_ = true; }
    ~Raised() { flag_ = false; }
    Raised(const Raised&) = delete;
    Raised& operator=(const Raised&) = delete;

private:
    bool& flag_;
};

}  // namespace

RemoteLibrary::RemoteLibrary(const ExitConfig& config, const LibraryFile& file)
    : config_(config),
      load_(Writer().start(Tag::Load, config, file).view()),
      child_(Child::start(config.isolation, config.place, load_, log_listener(), config.implemented.get())) {
    try {
        is_shared_ = child_->ask_patiently(message_.start(Tag::IsShared).view(), log_listener()).take<bool>();
    } catch (const Loss loss) {
        fail_usage(config.place, bury(loss).cause + " while its library was loaded", "mend the exit");
    }
}

void RemoteLibrary::refuse_reentry() const {
    if (is_in_call_) fail_misuse("an isolated exit cannot run a map that calls it again");
}

ExitFacts RemoteLibrary::ask_create(const std::string& request, Listener& listener) {
    Dismisser quiet;
    if (!child_) child_ = Child::start(config_.isolation, config_.place, load_, quiet);
    try {
        return child_->ask_patiently(request, listener).take<ExitFacts>();
    } catch (const Loss loss) {
        Failure failure = bury(loss);
        failure.fault = Fault::Usage;
        failure.place = config_.place;
        failure.cause += " in its constructor";
        throw Error(failure);
    }
}

RemoteExit RemoteLibrary::create(const ExitSetup& setup) {
    refuse_reentry();
    drop_previews();
    if (child_ && child_->has_ended()) bury(Loss::Ended);
    RemoteExit exit{.id = next_id_++};
    exit.create = message_
                      .start(Tag::Create, exit.id, setup.pipeline, setup.rule, setup.source, setup.target,
                             setup.classic, setup.unique_indexes, setup.exit != nullptr ? *setup.exit : config_)
                      .view();
    exit.facts = ask_create(exit.create, log_listener());
    exit.generation = generation_;
    setup.target.columns = exit.facts.target_columns;

    // An exit that could tell, by an after call or by a commit, is not shown changes ahead of their turn.
    const ExitTraits& traits = exit.facts.traits;
    exit.works_ahead = (traits.points & ~before_points) == 0 && !traits.takes_messages && !traits.settles_conflicts &&
                       !traits.hears_commits && !traits.hears_rollbacks && !traits.sees_upcoming &&
                       !traits.shares_state;
    return exit;
}

void RemoteLibrary::revive(RemoteExit& exit) {
    if (exit.generation == generation_) return;
    try {
        Dismisser quiet;
        ask_create(exit.create, quiet);
    } catch (const Error& error) {
        Failure failure = error.failure();
        failure.fault = Fault::Fatal;
        failure.cause = "an isolated exit cannot be started again: " + failure.cause;
        throw Error(failure);
    }
    exit.generation = generation_;
    exit.sent = {};
}

Failure RemoteLibrary::bury(Loss loss) {
    Failure failure = child_->autopsy(loss);
    child_.reset();
    ++generation_;
    oldest_ = unsent_;
    return failure;
}

bool RemoteLibrary::send_versions(RemoteExit& exit, const Versions& versions, bool may_wait) {
    if (exit.sent == versions) return true;
    message_.start(Tag::Define, exit.id, *versions.source, *versions.target);
    if (!may_wait && !child_->has_room(Lane::Requests, message_.view().size())) return false;
    child_->tell(message_.view());
    exit.sent = versions;
    return true;
}

void RemoteLibrary::preview(RemoteExit& exit, const Call& call) {
    if (!exit.works_ahead || is_in_call_) return;
    if (oldest_ == previews_.size()) drop_previews();
    const std::size_t start = preview_messages_.view().size();
    const std::size_t finals = write_call(preview_messages_, {exit.id, call.point, true}, call);
    previews_.push_back(
        {&exit, call.change, call.point, Versions::of(call), start, finals, preview_messages_.view().size()});
}

/// Sends what fits. Waiting for room could wait for ever, as the host may itself be waiting for a real call.
void RemoteLibrary::send_previews() {
    try {
        for (; unsent_ < previews_.size(); ++unsent_) {
            const Preview& next = previews_[unsent_];
            if (next.exit->generation != generation_ || !send_versions(*next.exit, next.versions, false)) break;
            if (!child_->has_room(Lane::Requests, next.end - next.start)) break;
            child_->send(Lane::Requests, preview_messages_.view().substr(next.start, next.end - next.start));
        }
        if (child_) child_->wake_other();
    } catch (const Loss loss) {
        bury(loss);
    }
}

/// Nobody is blamed for what happens in a call that is not made.
void RemoteLibrary::pass_over_previews(std::size_t end) noexcept {
    while (oldest_ < std::min(end, unsent_)) {
        ++oldest_;
        try {
            Dismisser dismisser(child_.get());
            child_->await(dismisser);
        } catch (const Loss loss) {
            bury(loss);
        } catch (const Error&) {
        }
    }
    oldest_ = std::max(oldest_, end);
    unsent_ = std::max(unsent_, end);
}

/// Leaves the host with no open request. What it was sent is not sent again, so no change is shown more than once.
void RemoteLibrary::recall_previews() noexcept {
    if (oldest_ == unsent_) return;
    child_->shared().previews_dropped = true;
    pass_over_previews(unsent_);
    if (child_) child_->shared().previews_dropped = false;
}

void RemoteLibrary::drop_previews() noexcept {
    if (is_in_call_) return;
    recall_previews();
    previews_.clear();
    preview_messages_.clear();
    oldest_ = unsent_ = 0;
}

/// True where the next result of the host is that of `call`.
bool RemoteLibrary::reach_preview(RemoteExit& exit, const Call& call) {
    std::size_t at = oldest_;
    const auto is_it = [&](const Preview& shown) {
        return shown.change == call.change && shown.exit == &exit && shown.point == call.point;
    };
    while (at < previews_.size() && !is_it(previews_[at])) ++at;
    if (at == previews_.size()) return false;

    const Preview& shown = previews_[at];
    message_.clear();
    write_finals(message_, call);
    if (message_.view() != preview_messages_.view().substr(shown.finals, shown.end - shown.finals)) {
        // Something changes the final images after the preview, and will go on doing so.
        exit.works_ahead = false;
        drop_previews();
        return false;
    }
    if (oldest_ < at) pass_over_previews(at);
    if (oldest_ == at && unsent_ < previews_.size()) send_previews();
    if (oldest_ != at) return false;
    const bool is_sent = unsent_ > at;
    oldest_ = at + 1;
    unsent_ = std::max(unsent_, oldest_);
    return is_sent;
}

Verdict RemoteLibrary::try_call(RemoteExit& exit, Call& call, const ConflictCall* conflict, bool is_sent,
                                ServiceRelay& relay) {
    if (!is_sent) {
        recall_previews();
        revive(exit);
        send_versions(exit, Versions::of(call), true);
        message_.clear();
        write_call(message_, {exit.id, call.point, false, conflict != nullptr}, call);
        if (call.change->occasion != nullptr) message_.put(*call.change->occasion);
        if (conflict != nullptr) message_.put(conflict->kind, conflict->current);
    }
    return take_result(converse(is_sent, relay), call);
}

/// Sends `message_` unless the host has it already, and serves the host until it has the result.
Reader RemoteLibrary::converse(bool is_sent, ServiceRelay& relay) {
    relay.begin_try(*child_);
    const Raised in_call(is_in_call_);
    std::optional<Reader> result;
    try {
        result = is_sent ? child_->await(relay) : child_->ask(message_.view(), relay);
    } catch (const Error&) {
        relay.finish();
        throw;
    }
    relay.finish();
    return *result;
}

void RemoteLibrary::show_upcoming(RemoteExit& exit, std::span<Call> calls) {
    if (!exit.facts.traits.sees_upcoming || is_in_call_) return;
    drop_previews();
    while (!calls.empty()) {
        const Versions versions = Versions::of(calls.front());
        ServiceRelay relay(calls.front().services, exit.facts.traits.lookups);
        try {
            revive(exit);
            send_versions(exit, versions, true);
            message_.start(Tag::Upcoming, exit.id);
            for (; !calls.empty() && Versions::of(calls.front()) == versions; calls = calls.subspan(1))
                write_finals(message_.put(calls.front().point, *calls.front().change), calls.front());
            converse(false, relay);
        } catch (const Loss loss) {
            const Failure failure = bury(loss);
            relay.throw_failure();
            throw Error(failure);
        }
    }
}

Verdict RemoteLibrary::call(RemoteExit& exit, Call& call, const ConflictCall* conflict) {
    refuse_reentry();
    const bool is_sent = reach_preview(exit, call);
    ServiceRelay relay(call.services, exit.facts.traits.lookups);
    Loss first_loss = Loss::Ended;
    try {
        return try_call(exit, call, conflict, is_sent, relay);
    } catch (const Loss loss) {
        first_loss = loss;
    }

    // The cause may lie in an earlier call, or outside the exit. This change is blamed only if it fails alone as well.
    const Failure first = bury(first_loss);
    relay.throw_failure();
    try {
        const Verdict verdict = try_call(exit, call, conflict, false, relay);
        const std::string_view position = call.change->origin.position;
        log_sink(RH_LOG_WARNING,
                 fmt::format("exit {}, {}{}{}: {}, but the call succeeded in a fresh process", config_.name,
                             name_of(call.point), position.empty() ? "" : ", at ", position, first.cause));
        return verdict;
    } catch (const Loss loss) {
        const Failure second = bury(loss);
        relay.throw_failure();
        throw Error(second);
    } catch (ServiceRelay::Diverged) {
        bury(Loss::Ended);
        throw Error(first);
    }
}

std::uint64_t RemoteLibrary::generation() {
    if (child_ && !is_in_call_ && child_->has_ended()) {
        log_sink(RH_LOG_WARNING, fmt::format("exit {}, between two calls: {}", config_.name, bury(Loss::Ended).cause));
    }
    return generation_;
}

void RemoteLibrary::tell(RemoteExit& exit, Tag what, const char* when, std::string_view news) noexcept {
    drop_previews();
    // An exit whose host has ended has nothing to commit or to free, but may still act on a migration or a message.
    if ((exit.generation != generation_ && news.empty()) || is_in_call_) return;
    std::string cause;
    try {
        revive(exit);
        message_.start(what, exit.id);
        if (!news.empty()) message_.append(news.data(), news.size());
        child_->ask(message_.view(), log_listener());
        return;
    } catch (const Loss loss) {
        cause = describe(bury(loss));
    } catch (const Error& error) {
        cause = error.what();
    }
    log_sink(RH_LOG_ERROR, fmt::format("exit {}, {}: {}", config_.name, when, cause));
}

}  // namespace rh::exits
