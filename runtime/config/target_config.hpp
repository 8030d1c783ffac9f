#pragma once

#include <memory>
#include <string>

#include "config/limits.hpp"
#include "config/name_case.hpp"
#include "config/quiet_tables.hpp"

namespace rh {

struct TargetDriver;

enum class Scope { Map, Burst, Card };
enum class Triggers { Auto, Fire, Skip };

struct TargetConfig {
    std::string place;
    std::string name = "main";
    const TargetDriver* driver = nullptr;
    std::string type;  ///< The driver's family, which is all that an exit learns of it, even in another process.
    std::string path;  ///< `:memory:` is kept as it is.
    std::string url;
    Scope scope = Scope::Burst;
    bool commit_on_failure = false;
    Duration lock_timeout{5'000};  ///< How long one try waits for another writer.
    Duration peer_timeout = usual_peer_timeout;
    NameCase name_case = NameCase::Keep;
    Triggers triggers = Triggers::Auto;
    /// What `triggers` came to when the pipeline last started, so that all of its connections write alike.
    std::shared_ptr<SharedQuietTables> quiet_tables = std::make_shared<SharedQuietTables>();
};

}  // namespace rh
