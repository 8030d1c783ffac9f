#include "exit_test/report/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "support/error.hpp"

namespace rh::exit_test {

OutputAside::OutputAside() : out_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
    std::fflush(stdout);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

OutputAside::~OutputAside() {
    std::fflush(stdout);
    ::dup2(out_.get(), STDOUT_FILENO);
}

OutputCopy::OutputCopy()
    : copy_(std::tmpfile(), std::fclose),
      tee_(nullptr, ::pclose),
      out_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)),
      err_(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) {
    std::fflush(nullptr);
    // Another process does the copying, so that the last words of an exit that crashes this one still show.
    if (copy_) tee_.reset(::popen(fmt::format("exec tee /dev/fd/{} >&2", ::fileno(copy_.get())).c_str(), "we"));
    if (!tee_) fail(Fault::Fatal, {}, "the exit's output cannot be kept", "see that /tmp can be written");
    resume();
}

void OutputCopy::resume() {
    std::fflush(nullptr);
    ::dup2(::fileno(tee_.get()), STDOUT_FILENO);
    ::dup2(::fileno(tee_.get()), STDERR_FILENO);
}

void OutputCopy::pause() {
    std::fflush(nullptr);
    ::dup2(out_.get(), STDOUT_FILENO);
    ::dup2(err_.get(), STDERR_FILENO);
}

void OutputCopy::restore() {
    if (tee_) pause();
    tee_.reset();
}

std::string OutputCopy::finish() {
    restore();
    std::string text;
    std::array<char, 4096> piece;
    while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), copy_.get()))
        text.append(piece.data(), size);
    return text;
}

}  // namespace rh::exit_test
