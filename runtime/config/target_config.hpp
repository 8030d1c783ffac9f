#pragma once

#include <string>

#include "config/limits.hpp"

namespace rh {

struct TargetDriver;

enum class Scope { Map, Burst, Card };

struct TargetConfig {
    std::string place;
    std::string name = "main";
    const TargetDriver* driver = nullptr;
    std::string type;  ///< The driver's name, which is all that an exit learns of it, even in another process.
    std::string path;  ///< `:memory:` is kept as it is.
    std::string url;
    Scope scope = Scope::Burst;
    bool commit_on_failure = false;
    Duration lock_timeout{5'000};  ///< How long one try waits for another writer.
};

}  // namespace rh
