#pragma once

#include <rowhook/abi.h>

#include <functional>
#include <map>
#include <string>

#include "exit_host/toolkit/json_editor.hpp"
#include "exit_host/toolkit/keyed_hash.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct rh_hash_key : rh::exits::KeyedHash {
    using KeyedHash::KeyedHash;
};

struct rh_json_path : rh::exits::JsonPath {
    using JsonPath::JsonPath;
};
// NOLINTEND(readability-identifier-naming)

namespace rh::exits {

/// What one exit keeps for the services that only compute. They run in its own process, also when it is isolated.
struct Toolkit {
    std::map<std::string, rh_hash_key, std::less<>> keys;
    std::map<std::string, rh_json_path, std::less<>> paths;
    JsonEditor json;
};

}  // namespace rh::exits
