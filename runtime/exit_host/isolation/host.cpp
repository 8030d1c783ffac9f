#include <fcntl.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <list>
#include <map>

#include "exit_host/isolation/isolated.hpp"
#include "exit_host/isolation/watchdog.hpp"
#include "exit_host/loader/adapters.hpp"
#include "exit_host/loader/crash.hpp"
#include "exit_host/native/exit_setup_view.hpp"
#include "model/types/conform.hpp"
#include "support/process/children.hpp"
#include "support/process/signals.hpp"

/// The child's side of `isolation: process`. It runs the same adapters as the runtime does, one request at a time.
namespace rh::exits {
namespace {

/// The runtime starts on results while more are made.
constexpr std::uint64_t results_per_wake = 256;

class HostChannel final : public Channel {
public:
    HostChannel() : Channel(End::Host, Descriptor(host_socket), Descriptor(host_memory)) {}

private:
    void pause() override {
        if (!sleep(-1)) throw Loss::Ended;
    }
};

/// Sends each request to the runtime, which reads it when the real call is made.
class RelayedServices final : public Services {
public:
    explicit RelayedServices(Channel& channel) : channel_(channel) {}

    void emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) override {
        send(Tag::Emit, table, row, kind);
    }
    void execute(std::string_view statement, Row parameters) override { send(Tag::Execute, statement, parameters); }
    void expect(std::size_t lookup, Row key) override { send(Tag::Expect, lookup, key); }
    void put(std::string_view path, std::string_view bytes) override { send(Tag::Put, path, bytes); }
    void count(std::string_view counter, std::int64_t amount) override { send(Tag::Count, counter, amount); }
    void after_commit(std::string_view message) override { send(Tag::AfterCommit, message); }
    void stop() override { send(Tag::Stop); }
    void log(std::int32_t level, std::string_view line) { send(Tag::Log, level, line); }

    std::uint64_t sql(std::string_view statement, Row parameters, RowSink* rows) override {
        send(Tag::Sql, statement, parameters);
        Reader result = answer();
        for (char mark = 0; (mark = result.take<char>()) != 'A';) {
            if (mark == 'C') rows->columns(result.take<std::vector<std::string>>());
            if (mark == 'R') rows->row(result.take<Row>());
        }
        return result.take<std::uint64_t>();
    }

    std::optional<Row> look_up(std::size_t lookup, Row key) override {
        send(Tag::LookUp, lookup, key);
        return answer().take<std::optional<Row>>();
    }

    std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) override {
        send(Tag::Run, pipeline, row);
        return answer().take<std::optional<Failure>>();
    }

private:
    template <class... Items>
    void send(Tag tag, const Items&... items) {
        channel_.send(Lane::Replies, message_.start(tag, items...).view());
    }

    Reader answer() {
        arena_.clear();
        Reader reader(channel_.receive(Lane::Answers), arena_);
        if (reader.take<Tag>() == Tag::Failed) throw Error(reader.take<Failure>());
        return reader;
    }

    Channel& channel_;
    Writer message_;
    Arena arena_;
};

struct HostedExit {
    SetupCopy setup;
    std::list<SourceTable> versions;  ///< The adapters know a version by its address, so none is freed.
    const SourceTable* source = nullptr;
    const Table* target = nullptr;
    std::unique_ptr<Exit> exit;

    const SourceTable* keep(const Table& table) {
        for (const SourceTable& version : versions) {
            if (table == version) return &version;
        }
        return &versions.emplace_back(SourceTable{table});
    }
};

class Host {
public:
    Host(Channel& channel, const Watchdog& watchdog, RelayedServices& services)
        : channel_(channel), watchdog_(watchdog), services_(services) {}

    void serve() {
        while (true) {
            arena_.clear();
            Reader request(channel_.receive(Lane::Requests), arena_);
            const auto tag = request.take<Tag>();
            if (tag == Tag::Quit) return;
            if (tag == Tag::Define) {
                define(request);
                continue;
            }
            is_preview_ = false;
            try {
                result_.start(Tag::Done);
                carry_out(tag, request);
            } catch (const Error& error) {
                result_.start(Tag::Failed, error.failure());
            }
            if (!is_preview_) watchdog_.check_memory();
            channel_.send(Lane::Replies, result_.view());
            if (++served_ % results_per_wake == 0) channel_.wake_other();
        }
    }

private:
    void carry_out(Tag tag, Reader& request) {
        switch (tag) {
            case Tag::Load:
                request.get(config_);
                library_ = load_here(config_, request.take<LibraryFile>());
                result_.put(config_.implemented->load());
                return;
            case Tag::IsShared: result_.put(library_->is_shared()); return;
            case Tag::Create: return create(request);
            case Tag::Call: return call(request);
            case Tag::Upcoming: return show_upcoming(request);
            case Tag::Commit: return exits_.at(request.take<std::uint32_t>()).exit->on_commit();
            case Tag::Rollback: return exits_.at(request.take<std::uint32_t>()).exit->on_rollback();
            case Tag::Committed: {
                Exit& exit = *exits_.at(request.take<std::uint32_t>()).exit;
                return exit.on_committed(request.take<std::string_view>());
            }
            case Tag::SchemaChange: {
                Exit& exit = *exits_.at(request.take<std::uint32_t>()).exit;
                return exit.on_schema_change(request.take<SchemaChange>());
            }
            case Tag::Destroy: exits_.erase(request.take<std::uint32_t>()); return;
            case Tag::LoadNotify: {
                const auto function = request.take<std::string>();
                notify_ = load_notify_here(function, request.take<LibraryFile>());
                return;
            }
            case Tag::Notify: return notify(request);
            default: throw Loss::Garbled;
        }
    }

    void create(Reader& request) {
        HostedExit& hosted = exits_[request.take<std::uint32_t>()];
        SetupCopy& setup = hosted.setup = request.take<SetupCopy>();
        hosted.exit = library_->create(
            {setup.pipeline, setup.rule, setup.source, setup.target, setup.classic, setup.unique_indexes, &setup.exit});
        result_.put(ExitFacts{hosted.exit->traits(), setup.target.columns});
    }

    void define(Reader& request) {
        HostedExit& hosted = exits_.at(request.take<std::uint32_t>());
        hosted.source = hosted.keep(request.take<Table>());
        hosted.target = hosted.keep(request.take<Table>());
    }

    void call(Reader& request) {
        const auto head = request.take<CallHead>();
        HostedExit& hosted = exits_.at(head.exit);
        is_preview_ = head.is_preview;
        if (is_preview_ && channel_.shared().previews_dropped) return;

        Change change;
        Call call = take_call(request, hosted, head.point, change);
        Occasion occasion;
        if (head.point > Point::AfterRefresh) change.occasion = &(occasion = request.take<Occasion>());
        given_.assign(call.final.begin(), call.final.end());
        given_.insert(given_.end(), call.old_final.begin(), call.old_final.end());

        Verdict verdict = Verdict::Ok;
        if (head.is_conflict) {
            const auto kind = request.take<ConflictKind>();
            verdict = hosted.exit->on_conflict(call, kind, request.take<Row>());
        } else {
            verdict = hosted.exit->call(call);
        }
        result_.put(verdict, call.write_as, call.route, call.old_route);
        put_edits(false, call.final, given_.data());
        put_edits(true, call.old_final, given_.data() + call.final.size());
    }

    void show_upcoming(Reader& request) {
        HostedExit& hosted = exits_.at(request.take<std::uint32_t>());
        std::deque<Change> changes;
        std::vector<Call> calls;
        while (!request.at_end())
            calls.push_back(take_call(request, hosted, request.take<Point>(), changes.emplace_back()));
        hosted.exit->on_upcoming(calls);
    }

    Call take_call(Reader& request, const HostedExit& hosted, Point point, Change& change) {
        change.table = hosted.source;
        Call call{.point = point,
                  .change = &change,
                  .target = hosted.target,
                  .pass = served_,
                  .arena = &arena_,
                  .services = &services_};
        request.get(change, call.write_as, call.route, call.old_route);
        call.final = take_final(request, change.after);
        call.old_final = take_final(request, change.before);
        return call;
    }

    MutableRow take_final(Reader& request, Row source) {
        const auto sent = request.take<std::optional<MutableRow>>();
        return sent ? *sent : copy_row(source, arena_);
    }

    void put_edits(bool is_old, Row row, const Value* given) {
        for (std::uint32_t i = 0; i < row.size(); ++i) {
            if (std::memcmp(&row[i], &given[i], sizeof(Value)) != 0) result_.put(is_old, i, row[i]);
        }
    }

    void notify(Reader& request) {
        std::uint32_t feedback = 0;
        rh_notify event = read_event(request, feedback);
        const std::int32_t result = notify_(event);
        std::fflush(nullptr);
        result_.put(feedback, result);
    }

    Channel& channel_;
    const Watchdog& watchdog_;
    RelayedServices& services_;
    ExitConfig config_;
    std::unique_ptr<ExitLibrary> library_;
    std::map<std::uint32_t, HostedExit> exits_;
    NotifyFunction notify_;
    Arena arena_;
    Writer result_;
    std::vector<Value> given_;
    std::uint64_t served_ = 0;
    bool is_preview_ = false;
};

/// A terminal or a service manager signals the whole group. The runtime then finishes its burst, and needs the exit for
/// it.
void leave_stopping_to_the_runtime() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP})
        process::take_signal(
            number, [](int) {}, SA_RESTART);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

int run_host(int argc, char** argv) {
    if (argc != 3 || argv[1] != protocol) {
        std::fputs("rowhook-exit-host is started by the rowhook of its own version, for `isolation: process`\n",
                   stderr);
        return 8;
    }
    leave_stopping_to_the_runtime();
    InExit::stay_silent();
    process::keep_from_children(host_socket);

    // These are never destroyed: the watchdog's thread uses them to the end, also during an exit's own `exit()`.
    static auto& channel = *new HostChannel;
    static const auto& watchdog = *new Watchdog(channel.shared(), std::strtoull(argv[2], nullptr, 10));
    static auto& services = *new RelayedServices(channel);
    log_sink = [](std::int32_t level, std::string_view line) { services.log(level, line); };
    try {
        Host(channel, watchdog, services).serve();
    } catch (Loss) {
        return 12;
    }
    return 0;
}

}  // namespace rh::exits
