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

/// The exit `publisher`, or `whole_publisher`, which sends its messages at the end of a source transaction; else null.
const rh_exit* publisher_named(const std::string& name);

}  // namespace sim
