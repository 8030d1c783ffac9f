#include "exit_host/isolation/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "exit_host/loader/adapters.hpp"
#include "exit_host/loader/crash.hpp"
#include "exit_host/native/exit_setup_view.hpp"
#include "support/process/children.hpp"

namespace rh::exits {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A `timeout` is chosen for calls. Starting and ending a process on a busy machine can take longer.
constexpr Duration least_time_to_start = 5s;

/// The host does not wake the runtime for each result, and a process that it forked can keep its socket open.
constexpr Duration longest_sleep = 20ms;

/// A copy whose number is clear of those that the host is given.
Descriptor out_of_the_way(const Descriptor& file) {
    Descriptor copy(::fcntl(file.get(), F_DUPFD_CLOEXEC, host_memory + 1));
    if (copy.get() < 0) fail_system("start an isolated exit");
    return copy;
}

pid_t spawn_host(const Descriptor& socket, const Descriptor& memory, std::uint64_t memory_limit) {
    const Descriptor given_socket = out_of_the_way(socket);
    const Descriptor given_memory = out_of_the_way(memory);
    posix_spawn_file_actions_t files;
    ::posix_spawn_file_actions_init(&files);
    ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_adddup2(&files, given_socket.get(), host_socket);
    ::posix_spawn_file_actions_adddup2(&files, given_memory.get(), host_memory);
    ::posix_spawn_file_actions_addclosefrom_np(&files, host_memory + 1);

    std::string program = support_folder() + "/rowhook-exit-host";
    std::string version(protocol);
    std::string limit = std::to_string(memory_limit);
    const std::array<char*, 4> arguments = {program.data(), version.data(), limit.data(), nullptr};
    pid_t id = 0;
    const int error = ::posix_spawn(&id, program.c_str(), &files, nullptr, arguments.data(), environ);
    ::posix_spawn_file_actions_destroy(&files);
    if (error != 0) {
        fail(Fault::Fatal, code::config,
             fmt::format("cannot start {}: {}", program, std::generic_category().message(error)),
             "`isolation: process` needs this program: install rowhook whole");
    }
    return id;
}

std::string how_it_ended(int status) {
    if (WIFEXITED(status)) return fmt::format("ended its process with status {}", WEXITSTATUS(status));
    if (const char* name = crash_signal_name(WTERMSIG(status))) return fmt::format("crashed with {}", name);
    const char* name = ::sigabbrev_np(WTERMSIG(status));
    return name != nullptr ? fmt::format("was ended by SIG{}", name)
                           : fmt::format("was ended by signal {}", WTERMSIG(status));
}

class LogListener final : public Listener {
    void hear(Tag tag, std::string_view message) override {
        if (tag != Tag::Log) throw Loss::Garbled;
        Arena unused;
        Reader reader(message, unused);
        const auto level = reader.take<std::int32_t>();
        log_sink(level, reader.take<std::string_view>());
    }
};

}  // namespace

Listener& log_listener() {
    static LogListener listener;
    return listener;
}

Child::Child(const IsolationConfig& limits, Descriptor socket, const Descriptor& memory)
    : Channel(End::Runtime, std::move(socket), memory), limits_(limits) {}

std::unique_ptr<Child> Child::start(const IsolationConfig& limits, const std::string& place, std::string_view load,
                                    Listener& listener, std::atomic<PointSet>* implemented) {
    std::unique_ptr<Child> child;
    {
        std::array<int, 2> ends = {};
        if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
            fail_system("start an isolated exit");
        Descriptor ours(ends[0]);
        const Descriptor theirs(ends[1]);
        for (const int end : ends) process::keep_from_children(end);
        const Descriptor memory = memory_file("rowhook-channel", {});
        if (::ftruncate(memory.get(), sizeof(SharedMemory)) != 0) fail_system("share memory with an isolated exit");
        child.reset(new Child(limits, std::move(ours), memory));
        child->id_ = spawn_host(theirs, memory, limits.memory);
    }
    try {
        Reader loaded = child->ask_patiently(load, listener);
        if (implemented != nullptr) *implemented = loaded.take<PointSet>();
    } catch (const Loss loss) {
        Failure failure = child->autopsy(loss);
        failure.fault = Fault::Usage;
        failure.place = place;
        failure.cause += " while its library was loaded";
        throw Error(failure);
    }
    return child;
}

Child::~Child() {
    if (id_ == 0) return;
    // It gets the time to run the library's destructors and to flush its output.
    patience_ = least_time_to_start;
    try {
        send(Lane::Requests, Writer().start(Tag::Quit).view());
        while (true) receive(Lane::Replies);
    } catch (Loss) {
        kill();
    }
}

bool Child::has_ended() const {
    siginfo_t info = {};
    return ::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void Child::pause() {
    if (patience_ <= 0s) throw Loss::Late;
    const Clock::time_point start = Clock::now();
    const Duration spell = std::min(longest_sleep, std::chrono::ceil<Duration>(patience_));
    if (!sleep(static_cast<int>(spell.count()))) throw Loss::Ended;
    const Clock::duration slept = Clock::now() - start;
    // Far more than was asked for means that this process was stopped too, as by Ctrl-Z.
    patience_ -= std::min<Clock::duration>(slept, 5 * longest_sleep);
    if (slept >= spell && has_ended()) throw Loss::Ended;
}

void Child::tell(std::string_view request) {
    patience_ = limits_.timeout;
    send(Lane::Requests, request);
}

Reader Child::ask(std::string_view request, Listener& listener) {
    tell(request);
    return await(listener);
}

Reader Child::ask_patiently(std::string_view request, Listener& listener) {
    patience_ = std::max(limits_.timeout, least_time_to_start);
    send(Lane::Requests, request);
    return listen(listener);
}

Reader Child::await(Listener& listener) {
    patience_ = limits_.timeout;
    return listen(listener);
}

Reader Child::listen(Listener& listener) {
    while (true) {
        const std::string_view message = receive(Lane::Replies);
        const auto tag = static_cast<Tag>(message.front());
        if (tag != Tag::Done && tag != Tag::Failed) {
            listener.hear(tag, message.substr(1));
            continue;
        }
        arena_.clear();
        Reader reader(message.substr(1), arena_);
        if (tag == Tag::Failed) throw Error(reader.take<Failure>());
        return reader;
    }
}

/// A process that is already ending keeps the status that it has.
int Child::kill() {
    const pid_t id = std::exchange(id_, 0);
    int status = 0;
    if (::waitpid(id, &status, WNOHANG) != 0) return status;
    ::kill(id, SIGKILL);
    while (::waitpid(id, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

Failure Child::autopsy(Loss loss) {
    const int status = kill();
    Failure failure{.fault = Fault::Row, .code = code::crash, .advice = "mend the exit"};
    if (shared().over_memory) {
        failure.cause = fmt::format("the exit used more than its `memory` of {} MiB", limits_.memory >> 20);
        failure.advice = "mend the exit, or raise `memory`";
    } else if (loss == Loss::Late) {
        failure.code = code::timeout;
        failure.cause = fmt::format("the exit did not return within its `timeout` of {} ms", limits_.timeout.count());
        failure.advice = "mend the exit, or raise `timeout`";
    } else if (loss == Loss::Garbled) {
        failure.cause = "the exit wrote over the memory that its process shares with the runtime";
    } else {
        failure.cause = "the exit " + how_it_ended(status);
    }
    return failure;
}

}  // namespace rh::exits
