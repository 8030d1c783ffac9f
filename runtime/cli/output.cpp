#include "cli/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "support/error.hpp"
#include "support/process/children.hpp"

namespace rh::cli {
namespace {

std::FILE* result_stream = stdout;

}  // namespace

void reserve_output_for_json() {
    std::FILE* const reserved = ::fdopen(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    if (reserved == nullptr) return;
    result_stream = reserved;
    process::keep_from_children(::fileno(reserved));
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
}

void print_as_json(std::string_view json) {
    fmt::print(result_stream, "{}\n", json);
}

void flush_results() {
    if (std::fflush(result_stream) != 0)
        fail(Fault::Fatal, {}, "the result could not be written to standard output", "see where it is redirected");
}

}  // namespace rh::cli
