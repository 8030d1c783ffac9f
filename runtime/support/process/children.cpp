#include "support/process/children.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <utility>

namespace rh::process {
namespace {

/// A number can since have been closed and given to an exit, so each is noted with what it was.
using Identity = std::pair<dev_t, ino_t>;

struct KeptDescriptors {
    std::mutex mutex;
    std::map<int, Identity> identities;
};

/// Never destroyed, since an exit's thread can fork while the process ends.
KeptDescriptors& kept_descriptors() {
    static auto& kept = *new KeptDescriptors;
    return kept;
}

Identity identity_of(int descriptor) {
    struct stat facts {};
    return fstat(descriptor, &facts) == 0 ? Identity(facts.st_dev, facts.st_ino) : Identity();
}

void close_in_child() {
    for (const auto& [descriptor, identity] : kept_descriptors().identities) {
        if (identity_of(descriptor) == identity) close(descriptor);
    }
    kept_descriptors().mutex.unlock();
}

}  // namespace

void keep_from_children(int descriptor) {
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0) return;
    KeptDescriptors& kept = kept_descriptors();
    [[maybe_unused]] static const int watching = pthread_atfork(
        [] { kept_descriptors().mutex.lock(); }, [] { kept_descriptors().mutex.unlock(); }, close_in_child);
    const std::lock_guard lock(kept.mutex);
    kept.identities[descriptor] = identity_of(descriptor);
}

}  // namespace rh::process
