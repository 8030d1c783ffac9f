#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "harness/files.hpp"

namespace harness {

struct Finished {
    int status = 0;  ///< 128 plus the signal where one ended it.
    std::string out;
    std::string err;
};

struct Launch {
    std::string folder;  ///< Empty for the present one.
    std::string input;
    std::vector<std::string> environment;  ///< `NAME=value`, added to the present one.
};

/// A child process, killed with this object if it still runs.
class Process {
public:
    explicit Process(const std::vector<std::string>& command, const Launch& launch = {});
    ~Process();
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    [[nodiscard]] pid_t id() const { return id_; }
    void signal(int number) const;
    [[nodiscard]] bool is_running() const;
    [[nodiscard]] std::string err_so_far() const { return streams_.read("err"); }
    Finished wait();

private:
    Scratch streams_;
    pid_t id_ = 0;
};

Finished run(const std::vector<std::string>& command, const Launch& launch = {});

/// Polls until `condition` holds, and is false if it still does not after a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace harness
