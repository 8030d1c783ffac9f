#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/target_config.hpp"
#include "model/load_progress.hpp"
#include "ports/target.hpp"

namespace rh::state {

struct Refresh {
    std::string target_table;
    LoadProgress progress;
};

/// `rowhook_refreshes`: the tables that a refresh is reloading, for a stream to leave alone and for `status` to show.
///
/// The refresh's own transaction shows nothing until it ends, so it writes these rows on a second connection. They
/// count only while its first connection holds the refresh lock, so those that a kill leaves behind mean nothing.
class RefreshTable {
public:
    /// Takes the subscription's refresh lock without waiting. It lasts as long as the connection.
    static bool try_lock(Target& connection, const std::string& subscription);
    /// The database that has the table. A local file has one writer at a time, so there it is a file of its own.
    static TargetConfig home_of(const TargetConfig& target);
    /// The refreshes of `target` that are under way, as a connection to its home shows them.
    static std::vector<Refresh> under_way(Target& home, const TargetConfig& target, const std::string& subscription);

    RefreshTable(const TargetConfig& target, std::string subscription);

    /// Replaces the subscription's rows, and commits that.
    void save(const std::vector<Refresh>& refreshes);

private:
    std::unique_ptr<Target> home_;
    std::string subscription_;
};

}  // namespace rh::state
