#include "harness/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <thread>

namespace harness {

Process::Process(const std::vector<std::string>& command, const Launch& launch) {
    const std::string streams[] = {streams_.write("in", launch.input), streams_.write("out", ""),
                                   streams_.write("err", "")};
    std::vector<char*> arguments;
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    std::vector<char*> environment;
    for (const std::string& setting : launch.environment) environment.push_back(const_cast<char*>(setting.c_str()));
    for (char** setting = environ; *setting != nullptr; ++setting) environment.push_back(*setting);
    environment.push_back(nullptr);

    id_ = fork();
    if (id_ < 0) throw std::runtime_error("cannot fork");
    if (id_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int stream = 0; stream < 3; ++stream) dup2(open(streams[stream].c_str(), O_RDWR | O_CLOEXEC), stream);
    if (launch.folder.empty() || chdir(launch.folder.c_str()) == 0) {
        execvpe(arguments[0], arguments.data(), environment.data());
    }
    _exit(127);
}

Process::~Process() {
    if (id_ == 0) return;
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
    if (id_ != 0) kill(id_, number);
}

bool Process::is_running() const {
    siginfo_t info{};
    return id_ != 0 && waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
}

Finished Process::wait() {
    int status = 0;
    if (id_ == 0 || waitpid(id_, &status, 0) < 0) throw std::runtime_error("no process to wait for");
    id_ = 0;
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams_.read("out"),
            streams_.read("err")};
}

Finished run(const std::vector<std::string>& command, const Launch& launch) {
    return Process(command, launch).wait();
}

bool eventually(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

}  // namespace harness
