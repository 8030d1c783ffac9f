#include "apply/commit/pending_effects.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>

#include "support/error.hpp"

namespace rh {

void PendingEffects::tell_of_rollback() noexcept {
    for (Exit* exit : exits_) exit->on_rollback();
}

void PendingEffects::tell_of_commit(Summary& summary) {
    for (std::size_t table = 0; table < counts_.size(); ++table) summary.tables[table].counts += counts_[table];
    for (Exit* exit : exits_) exit->on_commit();
}

void PendingEffects::flush_puts() {
    std::map<std::string_view, std::string> by_path;
    for (const Put& put : puts_) by_path[put.path] += put.bytes;
    for (const auto& [path, bytes] : by_path) {
        const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(std::string(path).c_str(), "ae"),
                                                                   std::fclose);
        // A pipe or a terminal has no disk to wait for, and says so with EINVAL.
        const bool written = file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                             std::fflush(file.get()) == 0 && (fdatasync(fileno(file.get())) == 0 || errno == EINVAL);
        if (written) continue;
        fail(Fault::Fatal, errno == ENOSPC ? code::full : code::target,
             fmt::format("an exit's put cannot append to {}: {}", path, std::strerror(errno)),
             "see that the folder exists, can be written and has room");
    }
    puts_flushed_ += puts_.size();
    puts_.clear();
}

}  // namespace rh
