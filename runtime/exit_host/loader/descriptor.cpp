#include "exit_host/loader/descriptor.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "support/error.hpp"

namespace rh::exits {

void fail_system(std::string_view action) {
    fail(Fault::Fatal, code::limit, fmt::format("cannot {}: {}", action, std::generic_category().message(errno)),
         "check this machine's limits on memory, processes and open files");
}

Descriptor memory_file(const char* label, std::string_view content) {
    Descriptor file(::memfd_create(label, MFD_CLOEXEC));
    if (file.get() < 0) fail_system("make a file in memory for an exit");
    while (!content.empty()) {
        const ssize_t written = ::write(file.get(), content.data(), content.size());
        if (written < 0 && errno != EINTR) fail_system("copy an exit's library");
        if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
    }
    return file;
}

}  // namespace rh::exits
