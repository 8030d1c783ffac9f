#pragma once

#include <string>

#include "config/limits.hpp"

namespace rh {

enum class Scope { Map, Burst, Card };
enum class TargetKind { Sqlite, Postgres, Mariadb };

struct TargetConfig {
    std::string place;
    std::string name = "main";
    TargetKind kind = TargetKind::Sqlite;
    std::string path;  ///< `:memory:` is kept as it is.
    std::string url;
    Scope scope = Scope::Burst;
    bool commit_on_failure = false;
    Duration lock_timeout{5'000};  ///< How long one try waits for another writer.
};

}  // namespace rh
