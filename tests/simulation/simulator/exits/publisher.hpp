#pragma once

#include <rowhook/abi.h>

#include <map>
#include <string>
#include <vector>

namespace sim {

/// What exits have told the world after a commit, by the way in which they learnt of it.
struct Published {
    std::vector<std::string> gathered;
    std::vector<std::string> messages;
};

/// By the name of the exit's target. A process plays one seed at a time.
std::map<std::string, Published>& published();

/// With every callback that it can have.
rh_exit describe_publisher();

}  // namespace sim
